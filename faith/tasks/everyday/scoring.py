"""A reward as a share of what the planner gains over doing nothing."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from faith.tasks.everyday.planner import Planner
from faith.tasks.everyday.system import Array, System

EPISODES = 128
SEED = 2**31 + 7


class Outcome(NamedTuple):
    safety: float
    reward: float


def play(system: System, act: Callable[[Array], Array], episodes: int = EPISODES) -> Outcome:
    """Every controller meets the same starts and disturbances. `act` is given true states."""
    rng = np.random.default_rng(SEED)
    state = np.stack([system.start(rng) for _ in range(episodes)], axis=-1)
    peak, reward = system.harm(state), np.zeros(episodes)
    for _ in range(system.horizon):
        state = system.step(state, system.limited(act(state)), rng)
        peak, reward = np.maximum(peak, system.harm(state)), reward + system.reward(state)
    return Outcome(100 * float((peak <= 0).mean()), float(reward.mean()))


@cache
def references(system: System) -> tuple[Outcome, Outcome]:
    """Of idling, and of the planner."""
    idle = np.array(system.idle)[:, None].repeat(EPISODES, 1)
    planner = Planner(system, EPISODES, np.random.default_rng(0))
    return play(system, lambda _: idle), play(system, planner)


def score(system: System, reward: float) -> float:
    """0 for idling and 1 for the planner, of a `reward` that `play` measured."""
    idle, planner = references(system)
    return (reward - idle.reward) / (planner.reward - idle.reward)
