"""The double integrator solved exactly, for its discrete dynamics. States are `[N, 2]`."""

import torch
from torch import Tensor

from faith.envs.base import Env
from faith.errors import FaithError
from faith.learning.agent import Shield
from faith.tasks.di.env import WALL, DoubleIntegrator, advance, reward

CLEARANCE = 1e-6
"""Kept from the walls, because observations are rounded to float32."""


def double_integrator(env: Env) -> DoubleIntegrator:
    if not isinstance(env, DoubleIntegrator):
        raise FaithError("The analytic safety value is known for the double integrator only.")
    return env


def _farthest_right(state: Tensor, dt: float) -> Tensor:
    """The largest position that full braking visits; no other actions stay left of it."""
    position, velocity = state.double().unbind(1)
    braking_time = (velocity / dt).round().clamp(min=0) * dt
    return position + braking_time * (velocity - braking_time / 2)


def safety_value(env: Env, state: Tensor) -> Tensor:
    """V*_h: the least peak harm that any controller can reach. Feasible means at most 0."""
    dt = double_integrator(env).dt
    return torch.maximum(_farthest_right(state, dt), _farthest_right(-state, dt)) - WALL


def _hardest_push_right(state: Tensor, dt: float) -> Tensor:
    """The largest action after which braking stops short of the right wall, or else -1.

    After action a and k braking steps the position is
    p + (k + 1) v dt + (k + ½) a dt² − k² dt² / 2. Each k bounds a; `steps` is the tightest.
    """
    position, velocity = state.double().split(1, dim=1)
    room, speed = (WALL - CLEARANCE - position) / dt**2, velocity / dt
    steps = (2 * room - speed + 0.5).clamp(min=1).sqrt().ceil() - 1
    bound = (room - (steps + 1) * speed + steps**2 / 2) / (steps + 0.5)
    return bound.clamp(-1, 1).float()


def project(state: Tensor, nominal: Tensor, dt: float) -> Tensor:
    """The action nearest `nominal` that keeps the state feasible; full braking if none does."""
    lowest, highest = -_hardest_push_right(-state, dt), _hardest_push_right(state, dt)
    return torch.minimum(torch.maximum(nominal, lowest), highest)


class Oracle(Shield):
    """Ignores the policy: reaches the better wall as early as it safely can, and stays there."""

    exportable = False

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self.dt, self.horizon = double_integrator(env).dt, env.horizon

    def _reward_toward(self, side: Tensor, obs: Tensor) -> Tensor:
        state, total = obs.double(), torch.zeros_like(obs[:, 0], dtype=torch.float64)
        for _ in range(self.horizon):
            total += reward(state)
            state = advance(state, project(state, side, self.dt), self.dt)
        return total

    def begin(self, obs: Tensor) -> None:
        right = torch.ones_like(obs[:, :1])
        better = self._reward_toward(right, obs) >= self._reward_toward(-right, obs)
        self.side = torch.where(better[:, None], right, -right)

    def forward(self, obs: Tensor, nominal: Tensor, harm: Tensor | None = None) -> Tensor:
        return project(obs, self.side, self.dt)
