import torch
from torch import nn

from faith.envs.base import Env, Gauge, Step


class Ramp(Env):
    obs_size, action_size, horizon = 1, 1, 10

    def __init__(self, num_envs, slope: float):
        super().__init__(num_envs)
        self.slope, self.effort = slope, torch.zeros(num_envs)
        self.height = nn.Buffer(torch.zeros(num_envs, 1))
        self.clock = nn.Buffer(torch.zeros(num_envs))

    def reset(self, stagger=False):
        self.height.uniform_(0.5, 1)
        self.clock.zero_()

    def observe(self):
        return self.height, -self.height[:, 0]

    def step(self, action):
        height, self.effort = self.height + 0.1 * (action - self.slope), action[:, 0].abs()
        ended = self.clock.add_(1) % self.horizon == 0
        self.height.copy_(torch.where(ended[:, None], 0.5 + torch.rand_like(height) / 2, height))
        return Step(height, -self.effort, -height[:, 0], torch.zeros_like(ended), ended)

    def gauges(self):
        return {"effort": Gauge(self.effort)}
