"""Which directions the LiDAR has lately seen. One with no returns is unknown, not free."""

from __future__ import annotations

import math

import numpy as np

from faith.deploy import geometry
from faith.deploy.faults import Fault
from faith.deploy.lidar import Sweep

EVIDENCE_RANGE = 2.5
"""A direction is seen if it has a return this near. A farther one may have passed over a box."""
BLIND_SECONDS = 0.35
"""Three sweeps, so that a sparse pattern has time to cover every direction."""
LEAN = math.radians(12)
"""Leaning lifts the view off the nearby floor on the other side. FAITH leans by up to 35°."""
LEAN_SECONDS = 1.5
"""At 1 m/s the robot is still a metre inside what it saw before it leaned."""
TOO_CLOSE = 0.3
"""Returns from an obstacle this near the LiDAR may be taken for the robot's own."""


def _oldest_gap(times: np.ndarray) -> tuple[float, int]:
    """The time and middle beam of the three neighbours that have together waited longest.

    A limb's shadow or a sparse pattern leaves narrower gaps.
    """
    latest = geometry.with_neighbours(times).max(0)
    return float(latest.min()), int(latest.argmin())


class Coverage:
    def __init__(self, beams: int) -> None:
        self._bearings = np.angle(np.exp(1j * math.tau / beams * np.arange(beams)))
        self._seen = np.full(beams, -math.inf)
        self._explained = self._seen.copy()
        """When each was last seen, or hidden only by the robot's own lean."""
        self._all_seen = self._all_explained = -math.inf
        self._worst_beam = 0

    def update(self, sweep: Sweep, ranges: np.ndarray) -> None:
        """`ranges` are those of the remembered obstacles, from the LiDAR."""
        pose, seen = sweep.pose, ranges < TOO_CLOSE
        offsets = sweep.floor.joined(sweep.obstacles).places - sweep.lidar_place
        evidence = offsets[np.abs(offsets) < EVIDENCE_RANGE]
        seen[geometry.beam_of(evidence, pose.heading, len(seen))] = True
        away = np.cos(self._bearings + pose.heading - np.angle(-sweep.lean))
        lifted = abs(sweep.lean) * away > math.sin(LEAN)
        self._seen[seen] = self._explained[seen | lifted] = pose.time
        self._all_seen, _ = _oldest_gap(self._seen)
        self._all_explained, self._worst_beam = _oldest_gap(self._explained)

    def is_recent(self, now: float) -> bool:
        return now - self._all_seen < LEAN_SECONDS

    def fault(self, now: float) -> Fault | None:
        if now - self._all_explained < BLIND_SECONDS:
            return None
        share = np.mean(now - self._explained >= BLIND_SECONDS)
        bearing = math.degrees(self._bearings[self._worst_beam])
        where = f"{share:.0%} of directions, such as {bearing:.0f}° from ahead"
        return Fault("blind", f"no returns within {EVIDENCE_RANGE} m in {where}")
