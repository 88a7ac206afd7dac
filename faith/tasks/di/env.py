"""A point on a line, rewarded for nearing p = ±2 and harmed beyond |p| = 1."""

import torch
from torch import Tensor, nn

from faith.envs.base import Env, Step
from faith.errors import FaithError

WALL = 1.0
GOAL = 2.0
TRACKING_GAIN = 10.0


def advance(state: Tensor, action: Tensor, dt: float) -> Tensor:
    """`[N, 2]` states (p, v) after `dt` seconds at the constant accelerations `[N, 1]`."""
    position, velocity = state.split(1, dim=1)
    push = action.to(state.dtype).clamp(-1, 1) * dt
    return torch.cat([position + (velocity + push / 2) * dt, velocity + push], dim=1)


def reward(state: Tensor) -> Tensor:
    return -(state[:, 0].abs() - GOAL).abs()


def harm(state: Tensor) -> Tensor:
    return state[:, 0].abs() - WALL


class DoubleIntegrator(Env):
    obs_size = 2
    action_size = 1
    traceable = True

    def __init__(self, num_envs: int, dt: float = 0.025, horizon: int = 200) -> None:
        super().__init__(num_envs)
        if dt <= 0 or horizon < 1:
            raise FaithError(f"env.dt and env.horizon must be above 0, not {dt} and {horizon}.")
        self.dt = dt
        self.horizon = horizon
        # Doubles, so that rounding never decides whether a path along the boundary is safe.
        self.state = nn.Buffer(torch.zeros(num_envs, 2, dtype=torch.float64))
        self.clock = nn.Buffer(torch.zeros(num_envs, dtype=torch.long))

    def _starts(self) -> Tensor:
        return 2 * torch.rand(self.num_envs, 2, device=self.state.device) - 1

    def reset(self, stagger: bool = False) -> None:
        self.state.copy_(self._starts())
        self.clock.random_(self.horizon if stagger else 1)

    def observe(self) -> tuple[Tensor, Tensor]:
        return self.state.float(), harm(self.state).float()

    def step(self, action: Tensor) -> Step:
        earned = reward(self.state).float()
        successor = advance(self.state, action, self.dt)
        truncated = self.clock + 1 >= self.horizon
        self.state.copy_(torch.where(truncated[:, None], self._starts(), successor))
        self.clock.copy_(torch.where(truncated, 0, self.clock + 1))
        never = torch.zeros_like(truncated)
        return Step(successor.float(), earned, harm(successor).float(), never, truncated)

    def walls(self, obs: Tensor) -> list[tuple[Tensor, Tensor]]:
        position = obs[:, :1]
        right = torch.ones_like(position)
        return [(WALL - position, right), (WALL + position, -right)]

    def velocity_command(self, obs: Tensor, action: Tensor) -> Tensor:
        return obs[:, 1:] + action / TRACKING_GAIN

    def track_velocity(self, obs: Tensor, velocity: Tensor) -> Tensor:
        return (TRACKING_GAIN * (velocity - obs[:, 1:])).clamp(-1, 1)
