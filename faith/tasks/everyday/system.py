"""A small control problem whose dynamics take a batch, and its Gymnasium form."""

from abc import ABC, abstractmethod
from typing import Any

import gymnasium
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from faith.envs.gym.problem import Problem

Array = NDArray[np.float64]


class System(ABC):
    """States, observations and actions hold their components on the first axis: `[n, *batch]`."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    idle: tuple[float, ...]
    """The action that does nothing. Its reward is the zero of the score."""
    horizon: int
    planning_steps: int = 24
    """How far the reference planner looks ahead."""
    safest: tuple[float] | None = None
    """The one action that is safest in every state, if there is one. It gives an exact filter."""

    @abstractmethod
    def start(self, rng: Generator) -> Array:
        """One state from which a violation can be avoided."""

    @abstractmethod
    def step(self, state: Array, action: Array, rng: Generator | None) -> Array:
        """The next state. With no generator, a disturbance is the one to plan against."""

    @abstractmethod
    def harm(self, state: Array) -> Array: ...

    @abstractmethod
    def reward(self, state: Array) -> Array:
        """Of the state that a step led to."""

    @abstractmethod
    def pilot(self, obs: Array) -> Array:
        """A controller that pursues the reward and ignores the harm, to learn a filter for."""

    def observe(self, state: Array) -> Array:
        return state

    def limited(self, action: ArrayLike) -> Array:
        return np.clip(np.transpose(action), self.low, self.high).T

    def problem(self) -> Problem:
        return Problem(lambda: _Simulation(self), lambda _, info: info["harm"], self.horizon)


class _Simulation(gymnasium.Env):
    def __init__(self, system: System) -> None:
        self.system = system
        self.state = system.start(np.random.default_rng(0))
        shape = system.observe(self.state).shape
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, shape)
        self.low, self.high = np.array([system.low, system.high])
        self.action_space = gymnasium.spaces.Box(
            self.low.astype(np.float32), self.high.astype(np.float32)
        )

    def _sensed(self) -> tuple[NDArray[np.float32], dict[str, Any]]:
        obs = self.system.observe(self.state).astype(np.float32)
        return obs, {"harm": float(self.system.harm(self.state))}

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        self.state = self.system.start(self.np_random)
        return self._sensed()

    def step(self, action: Any) -> Any:
        action = np.minimum(np.maximum(action, self.low), self.high)
        self.state = self.system.step(self.state, action, self.np_random)
        obs, info = self._sensed()
        return obs, float(self.system.reward(self.state)), False, False, info
