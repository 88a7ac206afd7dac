"""Whether the robot's clock and state can be balanced on. A `Fault` from here ends in damping."""

from __future__ import annotations

import math
import time

import numpy as np

from faith.deploy import g1, geometry
from faith.deploy.faults import Fault, numbers, unit_quaternion
from faith.deploy.robot import State

LOST_SECONDS = 0.1
"""After this long with no news of the robot, balance is given up."""
FASTEST_TICK = 0.001
JOINT_MARGIN = 0.5
"""Radians past a stop. Impacts and calibration account for less."""
LIMITS = {"height": 1.5, "velocity": 10.0, "spin": 35.0, "speeds": 100.0}
"""Far beyond what the robot can do: a greater reading is garbage, or in other units."""
FALLEN_TILT, FALLEN_HEIGHT = math.radians(70), 0.3
STUCK_SECONDS, STUCK_TRAVEL = 0.25, 0.2
"""A joint is stuck if it reads the same for this long while its target moves this far."""


class Clock:
    def __init__(self) -> None:
        self.now = self._advanced = -math.inf
        self._host_time, self._repeats = 0.0, 0

    def advance(self, now: float) -> float:
        """Seconds since the last tick."""
        try:
            gap = 0.0 if self.now == -math.inf else float(now) - self.now
            known = math.isfinite(now)
        except (TypeError, ValueError):
            known = False
        if not known:
            raise Fault("lost time", f"the time is {now!r:.60}")
        if not 0 <= gap <= LOST_SECONDS:
            raise Fault("lost time", f"the clock moved by {gap:.3g} s in one tick")
        self.now = float(now)
        if self.now - self._advanced > FASTEST_TICK / 2:
            self._advanced, self._host_time, self._repeats = self.now, time.monotonic(), 0
            return gap
        # The robot's clock cannot time its own stall. A few repeats are only fast polling.
        self._repeats += 1
        waited = max(self._repeats * FASTEST_TICK, time.monotonic() - self._host_time)
        if self._repeats >= 5 and waited >= LOST_SECONDS:
            raise Fault("stuck clock", f"the time has stayed at {self.now:.3f} s")
        return gap


class Unchanged:
    """Times how long a reading stays the same to the last bit, which a live sensor's never does."""

    def __init__(self) -> None:
        self._bytes, self._since = b"", 0.0

    def seconds(self, reading: np.ndarray | complex, now: float) -> float:
        if (content := np.asarray(reading).tobytes()) != self._bytes:
            self._bytes, self._since = content, now
        return now - self._since


class StateMonitor:
    def __init__(self, joint_names: list[str]) -> None:
        self._names, joints = joint_names, len(joint_names)
        self._lower, self._upper = g1.joint_ranges(joint_names)
        self._shapes: dict[str, tuple[int, ...]] = {"height": (), "velocity": (3,), "spin": (3,)}
        self._shapes.update(angles=(joints,), speeds=(joints,))
        self._unchanged = {key: Unchanged() for key in ("orientation", "spin", "angles", "speeds")}
        self._last_moves = [(math.nan, 0.0, 0.0)] * joints
        """Each joint's angle, its target and the time, when that angle was first read."""

    def checked(self, state: State) -> State:
        """A copy in plain arrays, if it is plausible, alive and upright."""
        read = {
            name: numbers(getattr(state, name), shape, f"State.{name}", "bad state")
            for name, shape in self._shapes.items()
        }
        read["orientation"] = unit_quaternion(state.orientation, "State.orientation", "bad state")
        for name, limit in LIMITS.items():
            if (largest := max(map(abs, read[name].ravel().tolist()))) > limit:
                raise Fault("bad state", f"State.{name} reads {largest:.3g}, over {limit:g}")
        beyond = np.maximum(self._lower - read["angles"], read["angles"] - self._upper)
        worst = beyond.argmax()
        if beyond[worst] > JOINT_MARGIN:
            raise Fault(
                "bad state", f"{self._names[worst]} is {beyond[worst]:.3g} rad out of range"
            )
        for name, unchanged in self._unchanged.items():
            if unchanged.seconds(read[name], state.time) > LOST_SECONDS:
                raise Fault("frozen state", f"State.{name} has stopped changing")
        height = float(read.pop("height"))
        tilt = math.acos(max(-1, min(1, geometry.rotation(read["orientation"])[2, 2])))
        if tilt > FALLEN_TILT or height < FALLEN_HEIGHT:
            cause = f"the pelvis is {height:.2f} m up, and tilted by {math.degrees(tilt):.0f}°"
            raise Fault("fallen", cause)
        return State(float(state.time), height=height, position=state.position, **read)

    def stuck_joint(self, state: State, targets: np.ndarray) -> str | None:
        """The name of one that ignores its target. The others may still keep the robot up."""
        angles, wanted = state.angles.tolist(), targets.tolist()
        stuck = None
        for joint, (angle, target, since) in enumerate(self._last_moves):
            if angles[joint] != angle:
                self._last_moves[joint] = angles[joint], wanted[joint], state.time
            elif abs(wanted[joint] - target) > STUCK_TRAVEL and state.time - since > STUCK_SECONDS:
                stuck = self._names[joint]
        return stuck
