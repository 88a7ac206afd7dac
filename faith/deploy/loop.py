"""The control loop: it checks each input, infers joint targets, and stands or damps on a fault."""

from __future__ import annotations

import inspect
import math
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from enum import Enum

import numpy as np

from faith.deploy.controller import Controller
from faith.deploy.coverage import BLIND_SECONDS
from faith.deploy.faults import Fault, numbers
from faith.deploy.health import Clock, StateMonitor
from faith.deploy.odometry import Odometry
from faith.deploy.perception import Perception
from faith.deploy.robot import Robot, State
from faith.errors import FaithError

RECOVERY_SECONDS = 1.0


class Mode(Enum):
    WALKING = "follows the command"
    STANDING = "balances in place, with the filter on"
    DAMPED = "has given the motors to damping, and stays so"


def _check_driver(robot: Robot) -> None:
    """Before the motors depend on it."""
    for name in ("read", "scan", "apply", "damp"):
        if not callable(getattr(robot, name, None)):
            raise FaithError(f"The robot has no {name}() method; see faith.deploy.Robot.")
    try:
        inspect.signature(robot.apply).bind("targets", "stiffness", "damping")
    except TypeError:
        raise FaithError(
            "The robot's apply() must take (targets, stiffness, damping), and pass them to the "
            "motor drivers. The loop does not send torques."
        ) from None
    except ValueError:  # a compiled driver may not state its signature
        pass


class ControlLoop:
    def __init__(self, controller: Controller, robot: Robot) -> None:
        _check_driver(robot)
        self.controller, self.robot = controller, robot
        self.mode = Mode.STANDING
        self.faults: Counter[str] = Counter()
        self.causes: dict[str, str] = {}
        """What last caused each of `faults`, in words."""
        self.latencies: deque[float] = deque(maxlen=100_000)
        """Seconds from having a control step's inputs to having its targets."""
        self._clock, self._monitor = Clock(), StateMonitor(controller.joint_names)
        self._odometry = Odometry()
        beams = controller.layout["scan"]
        self._perception = Perception(beams, controller.scan_period, self._odometry)
        self._targets = controller.default_pose
        self._due = self._stand_until = -math.inf
        self._started = math.inf
        self._state: State
        """As checked at the last control step."""
        self._has_perceived = False
        """Since that step."""

    def run(
        self, command: Callable[[], Sequence[float] | np.ndarray | None], seconds: float = math.inf
    ) -> None:
        """Tick for `seconds`, or until a fault ends it. However it ends, the motors are damped."""
        try:
            end = math.inf
            while self.tick(command()) is not Mode.DAMPED:
                end = min(end, self._clock.now + seconds)
                if self._clock.now >= end:
                    break
        finally:
            self._damp()

    def tick(self, command: Sequence[float] | np.ndarray | None) -> Mode:
        """Read a state and send targets. `command` is forward speed, leftward speed, yaw rate."""
        if self.mode is not Mode.DAMPED:
            try:
                self._tick(command)
            except Fault as fault:
                self._count(fault)
                self._damp()
            except BaseException:
                self._damp()
                raise
        return self.mode

    def _count(self, fault: Fault) -> None:
        self.faults[fault.name] += 1
        self.causes[fault.name] = fault.cause

    def _damp(self) -> None:
        if self.mode is not Mode.DAMPED:
            self.mode = Mode.DAMPED
            self.robot.damp()

    def _stand(self, fault: Fault) -> None:
        self._count(fault)
        self._stand_until = self._clock.now + RECOVERY_SECONDS

    def _tick(self, command: object) -> None:
        controller, state = self.controller, self.robot.read()
        if not isinstance(state, State):
            raise Fault("bad state", f"read() gave a {type(state).__name__}, not a State")
        gap, now = self._clock.advance(state.time), self._clock.now
        self._started = min(self._started, now)
        slack = controller.pd_period / 2
        if gap > controller.control_period + slack:
            self._stand(Fault("missed deadline", f"{1e3 * gap:.0f} ms passed between two ticks"))
        halfway = now > self._due - controller.control_period / 2 - slack
        # Half a tick early is nearer to the due time than half a tick late.
        if now > self._due - max(slack, min(gap, controller.control_period) / 2):
            on_time = now - self._due < controller.control_period
            self._due = (self._due if on_time else now) + controller.control_period
            self._targets = self._decide(state, command)
        elif self._perception.is_busy or (halfway and not self._has_perceived):
            self._perceive()  # between control steps, a sweep delays no targets
        self.robot.apply(self._targets.copy(), controller.stiffness, controller.damping)

    def _perceive(self) -> None:
        """One tick's share of the work on sweeps."""
        self._has_perceived = True
        if self._perception.is_busy:
            self._perception.absorb()
        elif (scan := self.robot.scan()) is not None:
            self._perception.receive(scan, self._state, self._clock.now)

    def _decide(self, state: State, command: object) -> np.ndarray:
        controller, began = self.controller, time.perf_counter()
        self._state = state = self._monitor.checked(state)
        if joint := self._monitor.stuck_joint(state, self._targets):
            self._stand(Fault("stuck joint", f"{joint} does not follow its target"))
        try:
            self._odometry.update(state)
        except Fault as fault:
            self._stand(fault)
        if not self._has_perceived:  # no tick came since the last step
            self._perceive()
        if state.time == self._started:  # the first targets must know of obstacles too
            self._perception.absorb()
        self._has_perceived = False
        observation = controller.observation(
            state,
            command=self._allowed(command),
            targets=self._targets,
            scan=np.minimum(self._perception.ranges(), controller.reach),
            scan_age=0,  # the ranges are from where the robot is now
        )
        targets = numbers(
            controller.infer(observation), self._targets.shape, "a target", "bad model"
        )
        self.latencies.append(time.perf_counter() - began)
        return targets

    def _allowed(self, command: object) -> np.ndarray:
        """The command within its limits, or zero while the robot has to stand. Sets the mode."""
        controller, now = self.controller, self._clock.now
        unseen = self._perception.fault(now)
        # Waiting for the first sweeps is no fault.
        if unseen and now - self._started >= BLIND_SECONDS:
            self._stand(unseen)
        try:
            wanted = numbers(command, (3,), "the command", "bad command")
        except Fault as fault:
            self._stand(fault)
        if unseen or now < self._stand_until or not self._perception.coverage.is_recent(now):
            self.mode = Mode.STANDING
            return np.zeros(3)
        self.mode = Mode.WALKING
        return np.minimum(np.maximum(wanted, -controller.command_limit), controller.command_limit)
