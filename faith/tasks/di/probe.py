"""What the double integrator's figures need from a controller."""

from collections.abc import Callable

import torch
from torch import Tensor

from faith.evaluation.episodes import play
from faith.learning.agent import Agent
from faith.learning.filter import LearnedFilter
from faith.tasks.di.env import DoubleIntegrator, harm

STARTS = [(-0.3, 0.9), (0.25, -0.9), (0.1, 0.1), (-0.6, 0.3), (0.8, 0.9), (-0.85, -0.8)]
"""Four feasible and two infeasible."""


def _paths(env: DoubleIntegrator, agent: Agent) -> Tensor:
    env.reset()
    env.state.copy_(torch.tensor(STARTS))
    visited: list[Tensor] = []
    play(env, agent, lambda moment: visited.append(moment.obs))
    return torch.stack(visited, dim=1)


def _excess_predicted_harm(model: LearnedFilter) -> dict[str, Tensor]:
    """Q(s, a) − min Q(s, ·) where no action is accepted, for the filter and for exact minimisers.

    The nominal action is the one with the highest Q, the hardest case for the paper's bound.
    """
    axis, actions = torch.linspace(-1, 1, 41), torch.linspace(-1, 1, 201)
    states = torch.cartesian_prod(axis, axis)
    q = torch.stack(
        [model.q(states, harm(states), action.expand(len(states), 1)) for action in actions], 1
    )
    cornered = q.amin(1) + model.delta > 0
    if not cornered.any():
        return {}
    states, q = states[cornered], q[cornered].double()
    nominal, lowest = actions[q.argmax(1), None], q.amin(1, keepdim=True)
    weights = torch.logspace(0, 7, 57)
    chosen = [((actions - nominal) ** 2 + weight * q).argmin(1) for weight in weights]
    exact = q.gather(1, torch.stack(chosen, 1)) - lowest
    filtered = model(states, nominal, harm(states))
    learned = (model.q(states, harm(states), filtered) - lowest[:, 0]).relu()
    return {
        "lambdas": weights,
        "exact_excess": torch.stack([exact.mean(0), exact.amax(0)]),
        "learned_excess": torch.stack([learned.mean(), learned.amax()]),
    }


@torch.no_grad()
def probe(
    make_env: Callable[[int], DoubleIntegrator],
    agent: Agent,
    safety_value: Callable[[Tensor], Tensor],
) -> dict[str, Tensor]:
    position, velocity = torch.linspace(-1.5, 1.5, 301), torch.linspace(-2.25, 2.25, 301)
    grid, shape = torch.cartesian_prod(position, velocity), (len(position), len(velocity))
    arrays = {
        "paths": _paths(make_env(len(STARTS)), agent),
        "start_feasible": safety_value(torch.tensor(STARTS)) <= 0,
        "position": position,
        "velocity": velocity,
        "feasible": (safety_value(grid) <= 0).view(shape),
    }
    if isinstance(model := agent.shield, LearnedFilter):
        arrays["learned_feasible"] = (
            model.q(grid, harm(grid), model.backup_action(grid)) <= 0
        ).view(shape)
        arrays |= _excess_predicted_harm(model)
    return arrays
