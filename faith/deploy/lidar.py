"""From a driver's point cloud to returns from the floor and from obstacles, or to a `Fault`."""

from __future__ import annotations

import cmath
import math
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
"""Obstacles are kept as one point in each cell of this side."""
_CELLS_ACROSS = 256
"""Cells are numbered modulo this, which spans more than twice `FARTHEST`."""
PATCH = 0.2
"""The side of the coarser cells in which returns are counted."""
_PATCHES_ACROSS = round(2 * FARTHEST / PATCH) + 1
DENSE_FLOOR_RETURNS = 2000
"""In a sweep this dense any object gives several returns, so one alone in a patch is dust."""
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
    cloud: np.ndarray  # as the driver gave it
    floor_rows: np.ndarray  # of that cloud
    obstacle_rows: np.ndarray

    def keeping(self, floor: np.ndarray, obstacles: np.ndarray) -> Sweep:
        return self._replace(
            floor=self.floor.take(floor),
            obstacles=self.obstacles.take(obstacles),
            floor_rows=self.floor_rows[floor],
            obstacle_rows=self.obstacle_rows[obstacles],
        )


def _patches(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Of points within `FARTHEST` of the origin."""
    column, row = (((each + FARTHEST) / PATCH).astype(np.int32) for each in (x, y))
    return (row * _PATCHES_ACROSS + column).astype(np.intp)


def last_in_each_cell(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Indices of the points that no later one shares a cell with."""
    column, row = (np.floor(each / CELL).astype(np.int32) & _CELLS_ACROSS - 1 for each in (x, y))
    cells, index = (row * _CELLS_ACROSS + column).astype(np.intp), np.arange(len(x), dtype=np.int32)
    owner = np.empty(_CELLS_ACROSS**2, np.int32)
    owner[cells] = index
    return np.flatnonzero(owner[cells] == index)


def evenly(count: int) -> np.ndarray:
    """At most `FLOOR_SAMPLE` of `count` indices."""
    return np.arange(count) if count <= FLOOR_SAMPLE else (_SPREAD * count).astype(np.intp)


def cloud(points: object) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            array = np.asarray(points).astype(np.float32, "C", "same_kind")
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
        x, y, z = rotation.astype(np.float32) @ points.T
        near, z = x * x + y * y < FARTHEST**2, z + np.float32(height)
        raised, sunken = near & (z > LOWEST), near & (z < -LOWEST)
        floor = np.flatnonzero(near & ~raised & ~sunken)
        obstacles = np.flatnonzero(raised & (z < HIGHEST))
    obstacles, sample = obstacles[geometry.ascending(z[obstacles])], floor[evenly(len(floor))]
    their_x, their_y = x[obstacles], y[obstacles]
    patches = _patches(their_x, their_y)
    crowd = np.bincount(patches, minlength=_PATCHES_ACROSS**2)
    # The floor is the one thing whose place is known, so it checks the units, frame and pose.
    # A wall crosses the floor's height in any frame, so only floor with nothing above it counts.
    open_floor = sample[crowd[_patches(x[sample], y[sample])] == 0]
    under = np.count_nonzero(sunken)
    if len(open_floor) < max(FEWEST_FLOOR_RETURNS, len(sample) // 10) or 2 * under > len(floor):
        raise Fault(
            "bad scan",
            f"of {len(points)} points, {len(floor)} are at the floor's height nearby, {under} "
            f"under it and {len(obstacles)} above: the LiDAR is covered, or they are not in "
            "metres in the pelvis's frame",
        )
    highest = last_in_each_cell(their_x, their_y)
    if len(floor) >= DENSE_FLOOR_RETURNS:
        highest = highest[crowd[patches[highest]] > 1]
    obstacles = obstacles[highest]
    obstacles = obstacles[_outside_trunk(points.take(obstacles, 0), lidar)]
    turn = cmath.rect(1, pose.world_turn)

    def placed(which: np.ndarray) -> Points:
        return Points(pose.place + turn * (x[which] + 1j * y[which]).astype(complex), z[which])

    lidar_x, lidar_y, lidar_z = rotation @ lidar
    offset = turn * complex(lidar_x, lidar_y)
    lean = offset / math.sqrt(lidar @ lidar)
    return Sweep(
        pose,
        pose.place + offset,
        height + lidar_z,
        lean,
        placed(open_floor),
        placed(obstacles),
        points,
        open_floor,
        obstacles,
    )


def _outside_trunk(points: np.ndarray, lidar: np.ndarray) -> np.ndarray:
    along = np.clip(points @ lidar / (lidar @ lidar), 0, 1)
    aside = points - along[:, None] * lidar
    return np.einsum("ij,ij->i", aside, aside) > TRUNK_RADIUS**2
