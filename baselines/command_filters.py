"""Shields that leave the actions alone, and change the command that the policy is given."""

import torch
from torch import Tensor

from faith.envs.base import CommandedModel, Env
from faith.errors import FaithError
from faith.learning.agent import Shield


class Stop(Shield):
    """Commands zero velocity throughout."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        if not isinstance(env, CommandedModel):
            raise FaithError(f"{type(self).__name__} needs a CommandedModel as its environment.")
        # The methods alone: the environment's state is no part of a controller.
        self.nearest, self.command, self.commanded = env.nearest_zone, env.command_of, env.commanded

    def steer(self, obs: Tensor) -> Tensor:
        return self.commanded(obs, torch.zeros_like(self.command(obs)))


class CommandROCBF(Stop):
    """Bounds the commanded speed toward the nearest zone by α × (distance − `radius`)."""

    def __init__(self, env: Env, alpha: float, radius: float = 0.4) -> None:
        super().__init__(env)
        if alpha < 0 or radius < 0:
            raise FaithError("shield.alpha and shield.radius must be at least 0.")
        self.alpha, self.radius = alpha, radius

    def steer(self, obs: Tensor) -> Tensor:
        (distance, toward), (velocity, yaw_rate) = self.nearest(obs), self.command(obs).split(2, 1)
        excess = (velocity * toward).sum(1, keepdim=True) - self.alpha * (distance - self.radius)
        return self.commanded(obs, torch.cat([velocity - excess.relu() * toward, yaw_rate], dim=1))
