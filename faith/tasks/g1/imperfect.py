"""A robot that is not the model: other masses, friction and motors, and sensors that err."""

import mujoco
import numpy as np
import torch
from torch import Tensor

from faith.tasks.g1.body import constant
from faith.tasks.g1.robot import JOINTS

# Ranges of uniform draws.
LINK_MASS, GAIN = (0.9, 1.1), (0.85, 1.15)
PAYLOAD = 0.0, 3.0
"""In kg, somewhere within `PAYLOAD_REACH` metres of the torso's centre of mass."""
PAYLOAD_REACH = 0.1
FLOOR_FRICTION = 0.5, 1.1
JOINT_FRICTION = 0.0, 0.002
"""As a share of the motor's torque limit."""

SENSORS = {
    # Width, the greatest bias, and the standard deviation of the noise, in SI units.
    "velocity": (3, 0.05, 0.05),
    "height": (1, 0.02, 0.01),
    "spin": (3, 0.02, 0.05),
    "gravity": (3, 0.015, 0.01),
    "angles": (len(JOINTS), 0.015, 0.002),
    "speeds": (len(JOINTS), 0.0, 0.2),
}
WIDTHS = [width for width, _, _ in SENSORS.values()]


def vary(model: mujoco.MjModel, seed: int, number: int) -> None:
    """Turn `model` into robot `number` of the fleet that `seed` names."""
    random, torso = np.random.default_rng([seed, number]), model.body("torso_link")
    scale = random.uniform(*LINK_MASS, model.nbody)
    model.body_mass *= scale
    model.body_inertia *= scale[:, None]
    payload, place = random.uniform(*PAYLOAD), PAYLOAD_REACH * random.uniform(-1, 1, 3)
    torso.mass += payload
    torso.ipos += place * payload / torso.mass
    model.geom("floor").friction[0] = random.uniform(*FLOOR_FRICTION)
    stiffness, damping = random.uniform(*GAIN, (2, model.nu))
    model.actuator_gainprm[:, 0] *= stiffness
    model.actuator_biasprm[:, 1] *= stiffness
    model.actuator_biasprm[:, 2] *= damping
    friction = random.uniform(*JOINT_FRICTION, model.nu)
    model.dof_frictionloss[6:] = friction * model.actuator_forcerange[:, 1]
    mujoco.mj_setConst(model, mujoco.MjData(model))


def by_sensor(errors: Tensor) -> dict[str, Tensor]:
    return dict(zip(SENSORS, errors.split(WIDTHS, dim=1), strict=True))


class SensorErrors:
    def __init__(self) -> None:
        self.bias, self.noise = constant(
            np.repeat([row[1:] for row in SENSORS.values()], WIDTHS, 0).T
        )

    def biases(self, count: int) -> Tensor:
        """An episode's, `[N, E]`."""
        return self.bias * self.bias.new_empty(count, len(self.bias)).uniform_(-1, 1)

    def now(self, biases: Tensor) -> Tensor:
        return biases + self.noise * torch.randn_like(biases)
