"""What the LiDAR has shown of the surroundings, and whether that is enough to walk on."""

from __future__ import annotations

import math

import numpy as np

from faith.deploy import g1, geometry, lidar
from faith.deploy.faults import Fault, numbers, planar_position, unit_quaternion
from faith.deploy.obstacles import ObstacleMemory
from faith.deploy.odometry import Odometry
from faith.deploy.robot import Scan, State

STALE_SCANS, BLIND_SCANS = 2.5, 3.5
"""In scan periods: the age at which the last usable sweep, or one direction's, is too old."""
EVIDENCE_RANGE = 2.5
"""A direction is seen if it has a return this near. A farther one may have passed over a box."""
HEADING_TOLERANCE = 0.5
"""Between a sweep's pose and the state at its time, in radians."""


class Perception:
    def __init__(self, beams: int, scan_period: float, odometry: Odometry) -> None:
        self._scan_period, self._odometry = scan_period, odometry
        self.obstacles, self._freezes = ObstacleMemory(beams), lidar.FreezeDetector()
        self._scanned, self._seen = -math.inf, np.full(beams, -math.inf)
        self._refusal: Fault | None = None

    def update(self, scan: Scan, state: State) -> None:
        """An unusable sweep changes nothing. It is a fault only if no better one follows."""
        try:
            sweep = self._read(scan, state)
        except Fault as refusal:
            self._refusal = refusal
            return
        if sweep is None:
            return
        self._scanned, self._refusal = sweep.pose.time, None
        self.obstacles.update(sweep)
        offsets = sweep.floor.joined(sweep.obstacles).places - sweep.lidar_place
        evidence = offsets[np.abs(offsets) < EVIDENCE_RANGE]
        self._seen[geometry.beam_of(evidence, sweep.pose.heading, len(self._seen))] = self._scanned

    def _read(self, scan: Scan, state: State) -> lidar.Sweep | None:
        """None for a sweep that is no newer than the last."""
        if not isinstance(scan, Scan):
            raise Fault("bad scan", f"scan() gave a {type(scan).__name__}, not a Scan")
        time = float(numbers(scan.time, (), "Scan.time", "bad scan"))
        if not -1 < (state.time - time) / self._scan_period < STALE_SCANS:
            raise Fault("stale scan", f"Scan.time is {time - state.time:+.3g} s from State.time")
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
        sweep = lidar.read_sweep(points, orientation, height, pose, g1.lidar_position(state.angles))
        self._freezes.check(points, pose)
        return sweep

    def fault(self, now: float) -> Fault | None:
        """Why the robot must not walk, if it must not."""
        if now - self._scanned >= STALE_SCANS * self._scan_period:
            return self._refusal or Fault("stale scan", "no new sweep has come")
        unseen = now - self._seen >= BLIND_SCANS * self._scan_period
        # A limb's shadow or a sparse pattern leaves gaps of a beam or two.
        if (blind := geometry.with_neighbours(unseen).all(0)).any():
            bearing = math.degrees(np.angle(np.exp(1j * math.tau / len(blind) * blind.argmax())))
            share = f"{unseen.mean():.0%} of directions"
            return Fault(
                "blind", f"no returns nearby in {share}, such as {bearing:.0f}° to the left"
            )
        return None
