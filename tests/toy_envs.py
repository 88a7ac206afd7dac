"""Environments with one property each that the tests need."""

import torch
from torch import nn

from faith.envs.base import Env, Step
from faith.tasks.di.env import DoubleIntegrator


class Poisoned(DoubleIntegrator):
    """Reports NaN for `field` once it has taken `after` steps."""

    def __init__(self, num_envs, dt, horizon, field: str = "harm", after: int = 100):
        super().__init__(num_envs, dt, horizon)
        self.field, self.after = field, after
        self.taken = nn.Buffer(torch.zeros(()))

    def step(self, action):
        step = super().step(action)
        self.taken += 1
        if self.taken > self.after:
            getattr(step, self.field)[0] = torch.nan
        return step


class OtherUnits(DoubleIntegrator):
    """Harm in 1024ths."""

    def observe(self):
        obs, harm = super().observe()
        return obs, 1024 * harm

    def step(self, action):
        step = super().step(action)
        return step._replace(harm=1024 * step.harm)


class Harmless(DoubleIntegrator):
    def observe(self):
        obs, harm = super().observe()
        return obs, torch.full_like(harm, -1)

    def step(self, action):
        step = super().step(action)
        return step._replace(harm=torch.full_like(step.harm, -1))


class Plane(Env):
    """Two actions set a velocity; reward is x, harm is x − 0.5, and x < −1 ends the episode."""

    obs_size, action_size = 2, 2

    def __init__(self, num_envs, dt, horizon):
        super().__init__(num_envs)
        self.dt, self.horizon = dt, horizon
        self.position = nn.Buffer(torch.zeros(num_envs, 2))
        self.clock = nn.Buffer(torch.zeros(num_envs, dtype=torch.long))

    def reset(self, stagger=False):
        self.position.uniform_(-0.9, 0)
        self.clock.random_(self.horizon if stagger else 1)

    def observe(self):
        return self.position, self.position[:, 0] - 0.5

    def step(self, action):
        moved = self.position + self.dt * action
        self.clock += 1
        terminated, truncated = moved[:, 0] < -1, self.clock >= self.horizon
        ended = terminated | truncated
        self.position.copy_(torch.where(ended[:, None], -0.9 * torch.rand_like(moved), moved))
        self.clock *= ~ended
        return Step(moved, moved[:, 0] + 1, moved[:, 0] - 0.5, terminated, truncated)
