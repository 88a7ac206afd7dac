"""The reference that rewards are scored against: a planner that knows the dynamics."""

import numpy as np
from numpy.random import Generator

from faith.tasks.everyday.system import Array, System

SAMPLES = 256
SPREADS = 0.4, 0.15, 0.05
"""Of each round's perturbations, as shares of the action range."""
HELD_STEPS = 3


class Planner:
    """Predictive sampling: perturb the last plan, and keep the best of those that are safe."""

    def __init__(self, system: System, episodes: int, rng: Generator) -> None:
        self.system, self.rng = system, rng
        idle = np.array(system.idle)[:, None]
        self.plan = np.tile(idle, (system.planning_steps, 1, episodes))  # [T, A, N]

    def __call__(self, state: Array) -> Array:
        for spread in SPREADS:
            self._improve(state, spread)
        action = self.plan[0]
        self.plan = np.concatenate([self.plan[1:], self.plan[-1:]])
        return action

    def _improve(self, state: Array, spread: float) -> None:
        system, (steps, *shape) = self.system, self.plan.shape
        noise = self.rng.normal(size=(-(-steps // HELD_STEPS), *shape, SAMPLES))
        noise[..., 0] = 0  # the last plan competes too
        low, high = np.array([system.low, system.high])[..., None, None]
        change = spread * (high - low) * noise.repeat(HELD_STEPS, 0)[:steps]
        plans = np.clip(self.plan[..., None] + change, low, high)
        state = state[..., None].repeat(SAMPLES, -1)
        reward, violation = np.zeros((2, *state.shape[1:]))
        for action in plans:
            state = system.step(state, action, None)
            reward += system.reward(state)
            violation = np.maximum(violation, system.harm(state))
        best = np.lexsort((-reward, violation))[:, 0]
        self.plan = plans[:, :, np.arange(len(best)), best]
