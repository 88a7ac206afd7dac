"""ROCBF(α): a control barrier function on velocity, blind to the limit on acceleration."""

import torch
from torch import Tensor, nn

from faith.envs.base import Env, ReducedOrderModel
from faith.errors import FaithError
from faith.learning.agent import Shield


class ROCBF(Shield):
    """Bounds the commanded speed toward every wall by α times the distance to it."""

    def __init__(self, env: Env, alpha: float) -> None:
        super().__init__(env)
        if not isinstance(env, ReducedOrderModel):
            raise FaithError("ROCBF needs an environment that implements ReducedOrderModel.")
        if alpha < 0:
            raise FaithError(f"shield.alpha must be at least 0, not {alpha}.")
        self.alpha = nn.Buffer(torch.tensor(float(alpha)), persistent=False)
        # The methods alone: the environment's state is no part of a controller.
        self.walls, self.command, self.track = env.walls, env.velocity_command, env.track_velocity

    def forward(self, obs: Tensor, nominal: Tensor, harm: Tensor | None = None) -> Tensor:
        velocity = self.command(obs, nominal)
        for distance, toward in self.walls(obs):
            speed = (velocity * toward).sum(-1, keepdim=True)
            velocity = velocity - (speed - self.alpha * distance).relu() * toward
        return self.track(obs, velocity)
