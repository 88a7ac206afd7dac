"""Small Gymnasium environments, sound and faulty."""

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

import faith


class Slider(gymnasium.Env):
    """Actions from 0 to 10 set the speed, with 5 at rest. It pays to be right of the wall at 1."""

    observation_space = Box(-np.inf, np.inf, (1,), np.float64)
    action_space = Box(0, 10, (1,))

    def __init__(self, ends_above=np.inf, top_speed=np.inf, lasts=20):
        self.ends_above, self.top_speed, self.lasts = ends_above, top_speed, lasts

    def observe(self):
        return np.array([self.x]), {"x": self.x, "hidden": self.hidden}

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        (self.x, self.hidden), self.steps = self.np_random.uniform(0, 0.8, 2), 0
        return self.observe()

    def step(self, action):
        assert self.action_space.contains(action)
        self.x += np.clip(0.04 * (action.item() - 5), -self.top_speed, self.top_speed)
        self.steps += 1
        obs, info = self.observe()
        return obs, -abs(self.x - 1.5), self.x > self.ends_above, self.steps >= self.lasts, info


class SixValues(Slider):
    def step(self, action):
        obs, reward, *ends, info = super().step(action)
        return obs, reward, self.x - 1, *ends, info


class Named(Slider):
    observation_space = Dict({"x": Slider.observation_space, "gear": gymnasium.spaces.Discrete(2)})
    action_space = Box(0, 10, (1, 1))

    def observe(self):
        return {"x": np.array([self.x]), "gear": 1}, {}


def wall(obs):
    return obs[0] - 1


slider = faith.Problem(Slider, wall, horizon=20)
backwards = faith.Problem(Slider, lambda obs: 1 - obs[0], horizon=20)

BRIEF = {"iterations": 2, "num_envs": 8, "rollout_steps": 16}
BRIEF |= {"evaluation": {"validation_episodes": 4, "episodes": 8}}
