"""The pelvis's place in a frame without jumps, in which obstacles can be remembered."""

from __future__ import annotations

import cmath
from collections import deque
from typing import NamedTuple

from faith.deploy import geometry
from faith.deploy.faults import Fault, planar_position
from faith.deploy.health import Unchanged
from faith.deploy.robot import State

CORRECTION_SECONDS = 0.5
"""The time constant with which `State.position` corrects the integrated velocity."""
JUMP_METRES, JUMP_RADIANS = 0.3, 0.3
"""A pose that disagrees with the velocity or the gyroscope by more than this has jumped."""
FROZEN_SECONDS = 0.5
"""Long enough for an estimator that updates only with each sweep."""


class Pose(NamedTuple):
    time: float
    place: complex
    velocity: complex
    heading: float
    turn_rate: float
    tilt: complex  # x and y of the unit vector up, in the pelvis's frame
    world_turn: float
    """From the driver's world to this frame. It is zero until the driver's heading jumps."""


class Odometry:
    def __init__(self) -> None:
        self._poses: deque[Pose] = deque(maxlen=32)
        self._world_origin: complex | None = None
        self._velocity, self._position = Unchanged(), Unchanged()

    @property
    def pose(self) -> Pose:
        return self._poses[-1]

    def update(self, state: State) -> None:
        """`pose` is up to date even when this raises a `Fault`."""
        heading = geometry.heading(state.orientation)
        up, velocity = geometry.rotation(state.orientation)[2], complex(*state.velocity[:2])
        turn_rate, tilt = float(up @ state.spin), complex(*up[:2])
        first = Pose(state.time, 0, velocity, heading, turn_rate, tilt, 0)
        last = self.pose if self._poses else first
        elapsed, world_turn = state.time - last.time, last.world_turn
        expected = last.heading + elapsed * (last.turn_rate + turn_rate) / 2
        jump = geometry.wrapped(heading + world_turn - expected)
        if jumped := abs(jump) > JUMP_RADIANS:
            world_turn, self._world_origin = world_turn - jump, None
        velocity *= cmath.rect(1, world_turn)
        place = last.place + elapsed * (last.velocity + velocity) / 2
        heading += world_turn
        self._poses.append(Pose(state.time, place, velocity, heading, turn_rate, tilt, world_turn))
        if jumped:
            raise Fault("bad odometry", f"the heading jumped by {jump:.2f} rad")
        if state.position is not None:
            self._correct(
                planar_position(state.position, "State.position", "bad odometry"), elapsed
            )
        if self._velocity.seconds(state.velocity, state.time) > FROZEN_SECONDS:
            raise Fault("bad odometry", "State.velocity has stopped changing")

    def _correct(self, position: complex, elapsed: float) -> None:
        pose = self.pose
        if self._position.seconds(position, pose.time) > FROZEN_SECONDS:
            self._world_origin = None
            raise Fault("bad odometry", "State.position has stopped changing")
        origin = pose.place - position * cmath.rect(1, pose.world_turn)
        if self._world_origin is None:
            self._world_origin = origin
        if abs(error := self._world_origin - origin) > JUMP_METRES:
            self._world_origin = origin
            raise Fault("bad odometry", f"State.position is {abs(error):.2f} m from its velocity's")
        self._poses[-1] = pose._replace(place=pose.place + error * elapsed / CORRECTION_SECONDS)

    def at(self, time: float, position: complex | None) -> Pose:
        """At a recent `time`. `position` is the driver's own for then."""
        pose = min(self._poses, key=lambda pose: abs(pose.time - time))
        place = pose.place + (time - pose.time) * pose.velocity
        if position is not None and self._world_origin is not None:
            stated = self._world_origin + position * cmath.rect(1, pose.world_turn)
            if (error := abs(stated - place)) > JUMP_METRES:
                raise Fault("bad scan", f"Scan.position is {error:.2f} m from the state's")
        return pose._replace(time=time, place=place)
