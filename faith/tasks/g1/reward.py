"""The task reward of one control step. It has no safety term."""

import torch
from torch import Tensor

from faith.tasks.g1.body import FOOT_RADIUS, constant
from faith.tasks.g1.robot import CONTROL_PERIOD, JOINTS, STANDING_HEIGHT, WEIGHT
from faith.tasks.g1.sensing import Observation

FALLEN_BELOW = 0.4
"""The height of the pelvis."""
WORST_MOTION, WORST_CONTACT = 2.0, 20.0
"""Limits on the two kinds of penalty, so that one step of a fall cannot swamp an update."""


def tracking_error(velocity: Tensor, command: Tensor) -> Tensor:
    """The distance between the planar velocity and its command, in m/s."""
    return (velocity[:, :2] - command[:, :2]).norm(dim=1)


class Reward:
    def __init__(self) -> None:
        self.default = constant([joint.default for joint in JOINTS])
        stride = "hip_pitch", "knee", "ankle"
        self.posture = constant([not any(s in joint.name for s in stride) for joint in JOINTS])
        self.contact = constant([10, 3, 3, 1, 1]) / WEIGHT  # head, hands, torso, pelvis

    def __call__(
        self,
        seen: Observation,
        tracking_error: Tensor,
        last_targets: Tensor,
        feet: Tensor,
        last_feet: Tensor,
        forces: Tensor,
    ) -> Tensor:
        """`feet` `[N, 2, 3]` are in the world; `forces` `[N, 5]` are those on `robot.FELT`."""
        turn_error = seen.spin[:, 2] - seen.command[:, 2]
        error = tracking_error.square()
        upright = (
            0.5
            + 4 * (-error / 0.06).exp()
            + 0.5 * (-error / 0.5).exp()  # still has a slope after a push
            + 0.5 * (-turn_error.square() / 0.25).exp()
        )
        sliding = (feet - last_feet)[..., :2].norm(dim=-1) / CONTROL_PERIOD
        grounded = torch.maximum(feet, last_feet)[..., 2] < FOOT_RADIUS + 0.005
        motion = (
            0.3 * (sliding * grounded).sum(1)
            + 0.5 * seen.velocity[:, 2].square()
            + 0.03 * seen.spin[:, :2].square().sum(1)
            + 3 * seen.gravity[:, :2].square().sum(1)
            + 10 * (seen.height[:, 0] - STANDING_HEIGHT).square()
            + 0.3 * (self.posture * (seen.angles - self.default).square()).sum(1)
            + 0.3 * (seen.targets - last_targets).square().sum(1)
        )
        contact = (self.contact * forces).sum(1)
        penalty = motion.clamp(max=WORST_MOTION) + contact.clamp(max=WORST_CONTACT)
        return torch.where(seen.height[:, 0] < FALLEN_BELOW, 0, upright) - penalty
