"""The paper's three rates: scans held between sweeps, inference, and PD tracking."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from enum import Enum

import numpy as np

from faith.deploy import lidar
from faith.deploy.controller import Controller
from faith.deploy.robot import Robot, State

STALE_SCANS = 2.5
"""A scan is stale at this many scan periods."""
LOST_STEPS = 5
"""A gap of one control period misses a deadline. After this many, balance is given up."""
RECOVERY_SECONDS = 1.0
Command = Sequence[float] | np.ndarray


class Mode(Enum):
    WALKING = "follows the command"
    STANDING = "balances in place, with the filter on"
    DAMPED = "has given the motors to damping, and stays so"


class ControlLoop:
    def __init__(self, controller: Controller, robot: Robot) -> None:
        self.controller, self.robot = controller, robot
        self.mode = Mode.STANDING
        self.faults: Counter[str] = Counter()
        self.latencies: deque[float] = deque(maxlen=100_000)
        """Seconds from having a control step's inputs to having its targets."""
        self._targets = controller.default_pose
        self._ranges = np.full(controller.layout["scan"], controller.reach)
        self._scanned = self._due = self._stand_until = -math.inf
        self._ticked: float | None = None

    def run(self, command: Callable[[], Command], seconds: float = math.inf) -> None:
        """Tick for `seconds`, or until a fault ends it. However it ends, the motors are damped."""
        try:
            ticks = 0
            while ticks * self.controller.pd_period < seconds:
                ticks += 1
                if self.tick(command()) is Mode.DAMPED:
                    break
        finally:
            self._damp()

    def tick(self, command: Command) -> Mode:
        """One PD period. `command` is forward speed, leftward speed and yaw rate."""
        if self.mode is not Mode.DAMPED:
            try:
                self._tick(command)
            except BaseException:
                self._damp()
                raise
        return self.mode

    def _damp(self, fault: str | None = None) -> None:
        if fault:
            self.faults[fault] += 1
        if self.mode is not Mode.DAMPED:
            self.mode = Mode.DAMPED
            self.robot.damp()

    def _stand(self, fault: str, now: float) -> None:
        self.faults[fault] += 1
        self._stand_until = now + RECOVERY_SECONDS

    def _tick(self, command: Command) -> None:
        controller, state = self.controller, self.robot.read()
        gap = state.time - (state.time if self._ticked is None else self._ticked)
        self._ticked = state.time
        if not 0 <= gap <= LOST_STEPS * controller.control_period:
            return self._damp("lost time")
        if gap > controller.control_period:
            self._stand("missed deadline", state.time)
        if state.time > self._due - controller.pd_period / 2:
            on_time = state.time - self._due < controller.control_period
            self._due = (self._due if on_time else state.time) + controller.control_period
            self._targets = self._decide(state, command)
        # Limiting a torque would hide an infinity.
        if not math.isfinite((self._targets + state.angles + state.speeds).sum()):
            return self._damp("not a number")
        self.robot.apply(controller.torques(self._targets, state))

    def _decide(self, state: State, command: Command) -> np.ndarray:
        controller, scan = self.controller, self.robot.scan()
        began = time.perf_counter()
        if scan and (found := lidar.ranges(scan, len(self._ranges), controller.reach)) is not None:
            self._ranges, self._scanned = found, scan.time
        age, oldest = state.time - self._scanned, STALE_SCANS * controller.scan_period
        if not -controller.scan_period < age < oldest:
            self._stand("stale scan", state.time)
            age = 0  # the age extrapolates the ranges, which is good for a moment only
        if not np.isfinite(command).all():
            self._stand("bad command", state.time)
        walks = state.time >= self._stand_until
        self.mode = Mode.WALKING if walks else Mode.STANDING
        limit = controller.command_limit
        observation = controller.observation(
            state,
            command=np.clip(command, -limit, limit) if walks else np.zeros(3),
            targets=self._targets,
            scan=self._ranges,
            scan_age=max(age, 0),
        )
        # The network's clips and ReLUs could swallow a NaN.
        sound = np.isfinite(observation).all()
        targets = controller.infer(observation) if sound else np.full_like(self._targets, np.nan)
        self.latencies.append(time.perf_counter() - began)
        return targets
