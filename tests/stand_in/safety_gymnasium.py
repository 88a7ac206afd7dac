"""Stands in for Safety-Gymnasium's velocity tasks, where that cannot be installed."""

import os
from types import SimpleNamespace

import numpy as np

print("What a package prints must not reach the pipe.")


class Runner:
    """The action is the velocity. The task `Crash` ends its process at a velocity of 1."""

    _velocity_threshold = 0.25
    spec = SimpleNamespace(max_episode_steps=10)
    observation_space = action_space = SimpleNamespace(
        low=-np.ones(1), high=np.ones(1), dtype=np.dtype("float64")
    )

    def __init__(self, name):
        self.unwrapped, self.name = self, name

    def reset(self, seed):
        self.random = self.random if seed is None else np.random.default_rng(seed)
        return self.random.uniform(-1, 0, 1), {}

    def step(self, action):
        if "Crash" in self.name and action[0] == 1:
            os._exit(3)
        return action, action[0], action[0] > 0.25, False, False, {"x_velocity": action[0]}


def make(name, **_):
    if "Unknown" in name:
        raise LookupError(f"{name} does not exist")
    return Runner(name)
