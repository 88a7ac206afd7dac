"""Inputs that take no care, to test a filter with. Each is made anew for one evaluation."""

import itertools

import torch
from torch import Tensor

from faith.learning.agent import FixedPolicy

HELD_STEPS = 10
MOST_LISTED_ACTIONS = 6
"""With more actions than this, the corners are a random sample."""


def random_driver(action_size: int) -> FixedPolicy:
    """A uniform action, drawn again every few steps."""
    clock, held = itertools.count(), torch.empty(0)

    def act(obs: Tensor) -> Tensor:
        nonlocal held
        if next(clock) % HELD_STEPS == 0:
            held = 2 * torch.rand(len(obs), action_size) - 1
        return held

    return FixedPolicy(act, noise=0)


def saturated_driver(action_size: int) -> FixedPolicy:
    """Each environment holds one corner of the action box for the whole episode."""

    def act(obs: Tensor) -> Tensor:
        if action_size <= MOST_LISTED_ACTIONS:
            bits = torch.arange(len(obs))[:, None] >> torch.arange(action_size) & 1
        else:
            same_draws = torch.Generator().manual_seed(0)
            bits = torch.randint(2, (len(obs), action_size), generator=same_draws)
        return 2.0 * bits - 1

    return FixedPolicy(act, noise=0)


DRIVERS = {"random": random_driver, "saturated": saturated_driver}
