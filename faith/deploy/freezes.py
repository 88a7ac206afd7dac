"""Old points under new timestamps, which would carry obstacles along with the robot.

A live cloud changes when the robot moves, even if it has no noise.
"""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from faith.deploy import geometry
from faith.deploy.faults import Fault
from faith.deploy.lidar import FARTHEST, Sweep, evenly
from faith.deploy.odometry import Pose

SWAY = math.radians(1)
"""Walking tilts the pelvis by more than this, and a live view of the floor tilts with it."""
SECTORS, REPEATED_SHARE = 32, 0.6
"""A sector is frozen if more than this share of its returns are old, to the last bit."""


def _moved(pose: Pose, earlier: Pose, metres: float = 0.01) -> bool:
    """Itself, or a point a metre ahead of it."""
    turned = geometry.wrapped(pose.heading - earlier.heading)
    return max(abs(pose.place - earlier.place), abs(turned)) > metres


def _frozen(pose: Pose, earlier: Pose) -> Fault:
    return Fault("frozen scan", f"the points are those of {pose.time - earlier.time:.1f} s ago")


class _Signature(NamedTuple):
    pose: Pose
    checksum: int  # the same for the same points in any order
    spans: np.ndarray  # distances between points: the same in any frame


class _FloorPlane(NamedTuple):
    pose: Pose
    slope: complex  # in the pelvis's frame


class FreezeDetector:
    def __init__(self) -> None:
        self._signatures: deque[_Signature] = deque(maxlen=100)
        self._hashes = np.zeros(2**16, np.uint32)
        self._frozen_sectors = np.zeros(SECTORS, bool)
        self._floor: _FloorPlane | None = None
        self._floor_is_frozen = False

    def live_part(self, sweep: Sweep) -> Sweep:
        """Without the sectors that repeat earlier returns. A `Fault` if the whole cloud is old."""
        bits = sweep.cloud.view(np.uint32)
        hashes = (bits[:, 0] * np.uint32(31) ^ bits[:, 1] ^ bits[:, 2] >> 1) * np.uint32(0x9E3779B1)
        moved = bool(self._signatures) and _moved(sweep.pose, self._signatures[-1].pose)
        self._check_copies(sweep, int(hashes.sum(dtype=np.uint32)))
        self._check_floor(sweep)
        used = hashes[np.concatenate([sweep.floor_rows, sweep.obstacle_rows])]
        repeated = self._hashes[used >> 16] == used
        self._hashes[(hashes >> 16).astype(np.intp)] = hashes
        if np.count_nonzero(repeated) < len(used) / SECTORS:
            self._frozen_sectors[:] = False
            return sweep
        offsets = sweep.floor.joined(sweep.obstacles).places - sweep.lidar_place
        sector = geometry.beam_of(offsets, sweep.pose.heading, SECTORS)
        mostly_old = np.bincount(sector, repeated - REPEATED_SHARE, SECTORS) > 0
        self._frozen_sectors = mostly_old & (self._frozen_sectors | moved)
        return sweep.keeping(*np.split(~self._frozen_sectors[sector], [len(sweep.floor_rows)]))

    def _check_copies(self, sweep: Sweep, checksum: int) -> None:
        with np.errstate(invalid="ignore", over="ignore"):
            steps = np.diff(sweep.cloud.take(evenly(len(sweep.cloud))[::4], 0), axis=0)
            spans = np.sqrt(np.einsum("ij,ij->i", steps, steps))
            spans[~(spans < 2 * FARTHEST)] = 0
        earlier = next((old for old in self._signatures if old.checksum == checksum), None)
        # A driver may move one old cloud into the pelvis's frame afresh each time.
        if earlier is None and self._signatures and spans.any():
            last = self._signatures[-1]
            if last.spans.shape == spans.shape and np.abs(last.spans - spans).max() < 1e-4:
                earlier = last
        if earlier is None:
            self._signatures.append(_Signature(sweep.pose, checksum, spans))
        elif _moved(sweep.pose, earlier.pose):
            raise _frozen(sweep.pose, earlier.pose)

    def _check_floor(self, sweep: Sweep) -> None:
        """Noise hides a copy, but not a floor that ignores the pelvis's sway."""
        points = sweep.cloud.take(sweep.floor_rows, 0).astype(float)
        points -= points.sum(0) / len(points)
        (xx, xy, xz), (_, yy, yz), (_, _, zz) = (points.T @ points).tolist()
        if (determinant := xx * yy - xy * xy) < 1e-6:
            return
        slope = complex(xz * yy - yz * xy, yz * xx - xz * xy) / determinant
        variance = max(zz - slope.real * xz - slope.imag * yz, 0) / len(points)
        tolerance = max(4 * math.sqrt(variance * (xx + yy) / determinant), SWAY / 10)
        pose, earlier = sweep.pose, self._floor
        if earlier is None or abs(slope - earlier.slope) > tolerance:
            self._floor, self._floor_is_frozen = _FloorPlane(pose, slope), False
            return
        swayed = abs(pose.tilt - earlier.pose.tilt) > max(SWAY, 3 * tolerance)
        self._floor_is_frozen |= swayed and _moved(pose, earlier.pose, 0.05)
        if self._floor_is_frozen:
            raise _frozen(pose, earlier.pose)
