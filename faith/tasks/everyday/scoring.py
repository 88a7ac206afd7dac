"""The rewards that a controller's is set against, all from the same starts."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from faith.tasks.everyday.exact_filter import exact_filter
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


@cache
def exactly_filtered(system: System) -> Outcome:
    """Of the pilot behind an exact filter."""
    return play(system, lambda x: exact_filter(system, x, system.pilot(system.observe(x))))
