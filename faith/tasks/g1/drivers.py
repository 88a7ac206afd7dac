"""Who gives the commands in a room. None of them looks out for the zones."""

from typing import NamedTuple

import torch
from torch import Tensor

from faith.tasks.g1 import body
from faith.tasks.g1.robot import TOP_COMMAND

DRIVERS = "goal", "stick", "wander", "hold"
"""Heads for the goal; heads for the first zone; changes its mind now and then; never does."""
GOAL, STICK, WANDER, HOLD = range(len(DRIVERS))
TOP_YAW_RATE = 0.75
SLOWING_DISTANCE = 0.5


class Driver(NamedTuple):
    """Each is `[N]`. `State.driver` holds them as columns."""

    kind: Tensor
    x: Tensor  # of what it heads for
    y: Tensor
    speed: Tensor
    turning: Tensor  # yaw rate for each radian of bearing; near 0 it walks sideways

    def offset(self, qpos: Tensor) -> Tensor:
        """`[N, 2]`, from the pelvis to what it heads for."""
        return torch.stack([self.x, self.y], dim=1) - qpos[:, :2]

    def command(self, qpos: Tensor, last: Tensor, change_chance: float) -> Tensor:
        """The next command `[N, 3]`."""
        ahead = body.turn(self.offset(qpos), -body.heading(qpos[:, 3:7]))
        distance = ahead.norm(dim=1).clamp(min=1e-6)
        nearing = (distance / SLOWING_DISTANCE).clamp(max=1)
        yaw_rate = nearing * self.turning * torch.atan2(ahead[:, 1], ahead[:, 0])
        velocity = (self.speed * nearing / distance)[:, None] * ahead
        aimed = torch.cat([velocity, yaw_rate.clamp(-TOP_YAW_RATE, TOP_YAW_RATE)[:, None]], dim=1)

        velocity, yaw_rate = (2 * torch.rand_like(last) - 1).split(2, dim=1)
        velocity = TOP_COMMAND * velocity / velocity.norm(dim=1, keepdim=True).clamp(min=1)
        changes = (self.kind == WANDER) & (torch.rand_like(distance) < change_chance)
        free = torch.where(
            changes[:, None], torch.cat([velocity, TOP_YAW_RATE * yaw_rate], 1), last
        )
        return torch.where((self.kind < WANDER)[:, None], aimed, free)
