"""From a driver's point cloud to returns from the floor and from obstacles, or to a `Fault`."""

from __future__ import annotations

import cmath
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from faith.deploy import geometry
from faith.deploy.faults import Fault
from faith.deploy.odometry import Pose

LOWEST, HIGHEST = 0.15, 2.0
"""Above the floor, in metres. Lower points are ground, and higher ones ceiling."""
FARTHEST = 5.0
"""Beyond the controller's range, and short of any value that stands for no return."""
FEWEST_FLOOR_RETURNS = 16
FLOOR_SAMPLE = 1024
"""Enough floor returns to show what is free. Obstacle returns are all used."""
TRUNK_RADIUS = 0.2
"""Around the line from the pelvis to the LiDAR. Zeros for no return land on it, in any frame."""
CELL = 0.05
_CELLS_ACROSS = 256
"""Cells are numbered modulo this, which spans more than twice `FARTHEST`."""
DENSE_FLOOR_RETURNS, DUST_CELL = 2000, 0.2
"""In a sweep this dense any object gives several returns, so one alone in such a cell is dust."""
# Golden-ratio steps cannot fall in time with a scan pattern, as a stride can.
_SPREAD = np.sort(np.arange(FLOOR_SAMPLE) * (math.sqrt(5) - 1) / 2 % 1)


class Points(NamedTuple):
    places: np.ndarray  # complex, in the odometry frame
    heights: np.ndarray  # above the floor

    def take(self, which: np.ndarray) -> Points:
        return Points(self.places[which], self.heights[which])

    def joined(self, other: Points) -> Points:
        places = np.concatenate([self.places, other.places])
        return Points(places, np.concatenate([self.heights, other.heights]))


class Sweep(NamedTuple):
    pose: Pose
    lidar_place: complex
    lidar_height: float
    lean: complex  # the level part of the unit vector from the pelvis to the LiDAR
    floor: Points
    obstacles: Points  # the highest return in each cell


def _cells(x: np.ndarray, y: np.ndarray, size: float) -> np.ndarray:
    column, row = (np.floor(each / size).astype(np.intp) & _CELLS_ACROSS - 1 for each in (x, y))
    return row * _CELLS_ACROSS + column


def last_in_each_cell(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Indices of the points that no later one shares a cell with."""
    cells, index = _cells(x, y, CELL), np.arange(len(x), dtype=np.int32)
    owner = np.empty(_CELLS_ACROSS**2, np.int32)
    owner[cells] = index
    return np.flatnonzero(owner[cells] == index)


def _evenly(count: int) -> np.ndarray:
    """At most `FLOOR_SAMPLE` of `count` indices."""
    return np.arange(count) if count <= FLOOR_SAMPLE else (_SPREAD * count).astype(np.intp)


def cloud(points: object) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            array = np.asarray(points).astype(np.float32, "C", "same_kind", copy=False)
    except (TypeError, ValueError):
        raise Fault("bad scan", "Scan.points is not an array of numbers") from None
    if not array.size:
        raise Fault("bad scan", "the sweep is empty")
    if array.ndim != 2 or array.shape[1] != 3:
        raise Fault("bad scan", f"Scan.points has shape {array.shape}, not (M, 3)")
    return array


def read_sweep(
    points: np.ndarray, orientation: np.ndarray, height: float, pose: Pose, lidar: np.ndarray
) -> Sweep:
    """`points` and the position of the `lidar` are in the pelvis's frame."""
    rotation = geometry.rotation(orientation)
    with np.errstate(invalid="ignore", over="ignore"):  # a NaN fails every comparison
        levelled = rotation.astype(np.float32) @ points.T
        x, y, z = levelled
        near, z = x * x + y * y < FARTHEST**2, z + np.float32(height)
        raised, sunken = near & (z > LOWEST), near & (z < -LOWEST)
        floor = np.flatnonzero(near & ~raised & ~sunken)
        obstacles = np.flatnonzero(raised & (z < HIGHEST))
    # The floor is the one thing whose place is known, so it checks the units, frame and pose.
    if len(floor) < max(FEWEST_FLOOR_RETURNS, 2 * (under := np.count_nonzero(sunken))):
        raise Fault(
            "bad scan",
            f"of {len(points)} points, {len(floor)} are on the floor nearby and {under} under it: "
            "the LiDAR is covered, or they are not in metres in the pelvis's frame",
        )
    obstacles = obstacles[geometry.ascending(z[obstacles])]
    their_x, their_y = x[obstacles], y[obstacles]
    highest = last_in_each_cell(their_x, their_y)
    if len(floor) >= DENSE_FLOOR_RETURNS:
        coarse = _cells(their_x + FARTHEST, their_y + FARTHEST, DUST_CELL)
        highest = highest[np.bincount(coarse)[coarse[highest]] > 1]
    obstacles = obstacles[highest]
    obstacles = obstacles[_outside_trunk(points[obstacles], lidar)]
    turn = cmath.rect(1, pose.world_turn)

    def placed(which: np.ndarray) -> Points:
        return Points(pose.place + turn * (x[which] + 1j * y[which]).astype(complex), z[which])

    lidar_x, lidar_y, lidar_z = rotation @ lidar
    offset, floor = turn * complex(lidar_x, lidar_y), floor[_evenly(len(floor))]
    lean = offset / math.sqrt(lidar @ lidar)
    return Sweep(
        pose, pose.place + offset, height + lidar_z, lean, placed(floor), placed(obstacles)
    )


def _outside_trunk(points: np.ndarray, lidar: np.ndarray) -> np.ndarray:
    along = np.clip(points @ lidar / (lidar @ lidar), 0, 1)
    aside = points - along[:, None] * lidar
    return np.einsum("ij,ij->i", aside, aside) > TRUNK_RADIUS**2


class _Signature(NamedTuple):
    pose: Pose
    checksum: int  # the same for the same points in any order
    spans: np.ndarray  # distances between points: the same in any frame


class FreezeDetector:
    """A live cloud changes when the robot moves, even if it has no noise."""

    def __init__(self) -> None:
        self._seen: deque[_Signature] = deque(maxlen=100)

    def check(self, points: np.ndarray, pose: Pose) -> None:
        with np.errstate(invalid="ignore", over="ignore"):
            steps = np.diff(points[_evenly(len(points))[::4]], axis=0)
            spans = np.sqrt(np.einsum("ij,ij->i", steps, steps))
            spans[~(spans < 2 * FARTHEST)] = 0
        new = _Signature(pose, int(points.view(np.uint32).sum(dtype=np.uint32)), spans)
        earlier = next((old for old in self._seen if old.checksum == new.checksum), None)
        # A driver may move one old cloud into the pelvis's frame afresh each time.
        if earlier is None and self._seen and spans.any():
            last = self._seen[-1]
            if last.spans.shape == spans.shape and np.abs(last.spans - spans).max() < 1e-4:
                earlier = last
        if earlier is None:
            self._seen.append(new)
            return
        turned = abs(geometry.wrapped(pose.heading - earlier.pose.heading))
        if abs(pose.place - earlier.pose.place) > 0.01 or turned > 0.01:
            age = pose.time - earlier.pose.time
            raise Fault("frozen scan", f"the points are those of {age:.1f} s ago")
