"""What the control loop asks of a robot. SI units; joints are in the export's `joint_names`."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np


class State(NamedTuple):
    time: float  # on the robot's steady clock
    orientation: np.ndarray  # of the pelvis: a unit quaternion wxyz, in a world whose z is up
    height: float  # of the pelvis above the floor
    velocity: np.ndarray  # of the pelvis in that world
    spin: np.ndarray  # gyroscope, in the pelvis's frame
    angles: np.ndarray
    speeds: np.ndarray
    position: np.ndarray | None = None  # of the pelvis in that world, xy or xyz, if it is known


class Scan(NamedTuple):
    """A LiDAR sweep, and the pelvis's pose when it was taken."""

    time: float  # on the same clock as the state
    orientation: np.ndarray
    height: float
    points: np.ndarray  # [M, 3] in the pelvis's frame, without returns from the robot's limbs
    position: np.ndarray | None = None


class Robot(Protocol):
    def read(self) -> State:
        """Wait for the next state, and give it. States must come at most 20 ms apart."""

    def scan(self) -> Scan | None:
        """The newest sweep if one has come since the last call. It must not wait."""

    def apply(self, targets: np.ndarray, stiffness: np.ndarray, damping: np.ndarray) -> None:
        """Give joint targets and PD gains to the motor drivers: `q`, `kp` and `kd` on a G1.

        A driver must itself `damp` when these stop coming: a hung loop cannot.
        """

    def damp(self) -> None:
        """Leave the motors only resisting motion, for good. The robot sinks to the floor."""
