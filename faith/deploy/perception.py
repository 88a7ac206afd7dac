"""What the LiDAR has shown of the surroundings, and whether that is enough to walk on."""

from __future__ import annotations

import math

import numpy as np

from faith.deploy import g1, geometry, lidar
from faith.deploy.coverage import Coverage
from faith.deploy.faults import Fault, numbers, planar_position, unit_quaternion
from faith.deploy.freezes import FreezeDetector
from faith.deploy.obstacles import ObstacleMemory
from faith.deploy.odometry import Odometry
from faith.deploy.robot import Scan, State

STALE_SCANS = 2.5
"""A sweep is stale at this many scan periods."""
HEADING_TOLERANCE = 0.5
"""Between a sweep's pose and the state at its time, in radians."""


class Perception:
    """A sweep is taken in two parts, `receive` and `absorb`, so that each fits in one tick."""

    def __init__(self, beams: int, scan_period: float, odometry: Odometry) -> None:
        self._scan_period, self._odometry = scan_period, odometry
        self._obstacles, self._freezes = ObstacleMemory(beams), FreezeDetector()
        self.coverage = Coverage(beams)
        self._scanned = -math.inf
        self._received: lidar.Sweep | None = None
        self._refusal: Fault | None = None

    @property
    def is_busy(self) -> bool:
        return self._received is not None

    def receive(self, scan: Scan, state: State, now: float) -> None:
        """An unusable sweep changes nothing. It is a fault only if no better one follows."""
        try:
            self._received = self._read(scan, state, now)
        except Fault as refusal:
            self._refusal = refusal

    def absorb(self) -> None:
        if self._received is None:
            return
        sweep, self._received = self._received, None
        try:
            sweep = self._freezes.live_part(sweep)
        except Fault as refusal:
            self._refusal = refusal
            return
        self._scanned, self._refusal = sweep.pose.time, None
        self._obstacles.update(sweep)
        self.coverage.update(sweep, self._obstacles.ranges(sweep.lidar_place, sweep.pose.heading))

    def ranges(self) -> np.ndarray:
        """Of each beam from where the robot is now, infinite if it meets nothing."""
        pose = self._odometry.pose
        return self._obstacles.ranges(pose.place, pose.heading)

    def _read(self, scan: Scan, state: State, now: float) -> lidar.Sweep | None:
        """None for a sweep that is no newer than the last."""
        if not isinstance(scan, Scan):
            raise Fault("bad scan", f"scan() gave a {type(scan).__name__}, not a Scan")
        time = float(numbers(scan.time, (), "Scan.time", "bad scan"))
        if not -1 < (now - time) / self._scan_period < STALE_SCANS:
            raise Fault("stale scan", f"Scan.time is {time - now:+.3g} s from State.time")
        if time <= self._scanned:
            return None
        orientation = unit_quaternion(scan.orientation, "Scan.orientation", "bad scan")
        height = float(numbers(scan.height, (), "Scan.height", "bad scan"))
        position = None
        if scan.position is not None:
            position = planar_position(scan.position, "Scan.position", "bad scan")
        pose, points = self._odometry.at(time, position), lidar.cloud(scan.points)
        turned = geometry.wrapped(geometry.heading(orientation) + pose.world_turn - pose.heading)
        if abs(turned) > HEADING_TOLERANCE:
            raise Fault("bad scan", f"Scan.orientation is {turned:.2f} rad from the state's")
        return lidar.read_sweep(points, orientation, height, pose, g1.lidar_position(state.angles))

    def fault(self, now: float) -> Fault | None:
        """Why the robot must not walk, if it must not."""
        if now - self._scanned >= STALE_SCANS * self._scan_period:
            return self._refusal or Fault("stale scan", "no new sweep has come")
        return self.coverage.fault(now)
