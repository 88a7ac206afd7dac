"""The usual mistakes in a new problem, found by acting at random."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import silu

from faith.api.user_policy import require_no_memory
from faith.envs.base import Env, Step
from faith.envs.gym.adapter import Adapter
from faith.envs.gym.problem import Problem
from faith.errors import FaithError, FaithWarning
from faith.evaluation.episodes import seeded_starts
from faith.learning.agent import FixedPolicy
from faith.learning.networks import MLP, Normaliser
from faith.learning.optimiser import Adam
from faith.runs.torch_settings import torch_settings

COPIES, SAMPLES, ROUNDS = 32, 16384, 4
QUICK_SAMPLES, SHOWN_TO_A_POLICY = 2048, 6
FITTING_STEPS = 600
LEAST_EXPLAINED = 0.9
"""The share of h's variance that a small network must predict from the observation."""
ACTION_LEVELS = torch.linspace(-1, 1, 11)


class _Played(NamedTuple):
    first_harm: Tensor  # [episodes]
    harm: Tensor  # [T, N], before each step
    steps: Step  # each [T, N, ...]
    termination_is_violation: bool


def _require_shapes(env: Env, **values: Tensor) -> None:
    for name, value in values.items():
        wanted = (env.num_envs, env.obs_size) if name == "obs" else (env.num_envs,)
        if (shape := tuple(getattr(value, "shape", ()))) != wanted:
            raise FaithError(f"Wrong shape: {name} is {shape}, and must be {wanted}.")
        if not value.isfinite().all():
            raise FaithError(f"NaN or infinity in {name}.")


def _play(env: Env, samples: int, rounds: int) -> _Played:
    firsts, before, steps = [], [], []
    action = torch.zeros(env.num_envs, env.action_size)
    for _ in range(rounds):
        env.reset()
        firsts.append(env.observe()[1].clone())
        for _ in range(max(samples // rounds // env.num_envs, 64)):
            obs, harm = env.observe()
            _require_shapes(env, obs=obs, harm=harm)
            before.append(harm.clone())
            # Held for a while and of any size, so that they get somewhere.
            drawn = (2 * torch.rand_like(action) - 1) * torch.rand(env.num_envs, 1)
            action = torch.where(torch.rand(env.num_envs, 1) < 0.15, drawn, action)
            step = env.step(action)
            _require_shapes(env, **step._asdict())
            steps.append([values.clone() for values in step])
    columns = map(torch.stack, zip(*steps, strict=True))
    counts = isinstance(env, Adapter) and env.problem.termination_is_violation
    return _Played(torch.cat(firsts), torch.stack(before), Step(*columns), counts)


def _values_of_harm(played: _Played) -> Iterator[str]:
    harm = played.steps.harm
    if len(values := harm.unique()) <= 2 and not played.termination_is_violation:
        shown = " and ".join(f"{value:g}" for value in values)
        yield (
            f"h is only ever {shown}. It must be a signed distance, which says how near a "
            "violation is and how deep, not a flag or a cost."
        )
    elif harm.min() == 0 and (harm == 0).float().mean() > 0.05:
        yield "h is never below 0, like a cost. It must be negative where it is safe."
    if (share := (played.first_harm > 0).float().mean()) > 0.5:
        yield (
            f"h may have the wrong sign: {share:.0%} of the starts are violations. "
            "It must be below 0 where it is safe."
        )


def _endings(played: _Played) -> Iterator[str]:
    if played.termination_is_violation:
        return
    begins = (played.harm <= 0) & (played.steps.harm > 0)
    if begins.sum() >= 5 and (share := played.steps.terminated[begins].float().mean()) > 0.8:
        yield (
            f"Episodes end at a violation ({share:.0%} of them). FAITH learns from what follows "
            "one, so let the episode go on."
        )


def _observability(played: _Played) -> Iterator[str]:
    obs, harm = played.steps.obs.flatten(0, 1).float(), played.steps.harm.flatten().float()
    if len(harm.unique()) <= 2:
        return
    if played.termination_is_violation:  # there h is ours, not the user's
        obs, harm = (each[~played.steps.terminated.flatten()] for each in (obs, harm))
    standard, units = Normaliser(obs.shape[1]), Normaliser()
    standard.update(obs)
    units.update(harm)
    # The last round's episodes are held out.
    obs, harm, seen = standard(obs), units(harm), len(harm) * (ROUNDS - 1) // ROUNDS
    network = MLP([obs.shape[1], 64, 64, 1], silu)
    optimiser = Adam(network.parameters(), 1e-2)
    for step in range(FITTING_STEPS):
        optimiser.anneal(step / FITTING_STEPS)
        rows = torch.randint(seen, (256,))
        optimiser.minimise((network(obs[rows])[:, 0] - harm[rows]).square().mean())
    explained = 1 - (network(obs[seen:])[:, 0] - harm[seen:]).square().mean().item()
    if explained < LEAST_EXPLAINED:
        yield (
            f"The observation does not seem to determine h: it explains {max(explained, 0):.0%} of "
            "h's variance. The filter sees nothing else, so add what h reads, or h itself."
        )


def _outcome(env: Env, axis: int, level: Tensor) -> Tensor:
    action = torch.zeros(env.num_envs, env.action_size)
    action[:, axis] = level
    with seeded_starts(env, 0):
        return torch.cat([env.step(action).obs.clone() for _ in range(3)], dim=1)


def _actions(env: Env) -> Iterator[str]:
    if not torch.equal(*(_outcome(env, 0, ACTION_LEVELS[0]) for _ in range(2))):
        yield "The same seed gives different episodes, so methods would not meet the same starts."
        return
    for axis in range(env.action_size):
        outcomes = torch.stack([_outcome(env, axis, level) for level in ACTION_LEVELS])
        idle = (outcomes.diff(dim=0) == 0).all(2).float().mean()
        if idle > 0.5:
            yield (
                f"Action {axis} has no effect over {idle:.0%} of its range, so the critic has no "
                "slope there. Narrow it with action_range."
            )


@torch_settings()
def mistakes(make_env: Callable[[int], Env], num_envs: int = COPIES) -> list[str]:
    torch.manual_seed(0)
    try:
        copies = make_env(1).fixed_copies
        with closing(make_env(copies or num_envs)) as env:
            played = _play(env, SAMPLES, ROUNDS)
        found = [*_values_of_harm(played), *_observability(played), *_endings(played)]
        with closing(make_env(copies or min(num_envs, 4))) as env:
            return [*found, *_actions(env)]
    except FaithError as error:
        return [str(error)]


def check(problem: Problem, num_envs: int = COPIES) -> list[str]:
    """A sentence for each mistake that was found, with `num_envs` copies at most."""
    if not isinstance(problem, Problem):
        raise FaithError("Give a faith.Problem(env, harm), not the environment alone.")
    return mistakes(partial(Adapter, problem), num_envs)


@torch_settings()
def quick_check(problem: Problem, num_envs: int, policy: FixedPolicy | None = None) -> None:
    """The part of `check` that takes a moment. It refuses the certain, and warns of the rest."""
    torch.manual_seed(0)
    with closing(Adapter(problem, problem.copies or min(num_envs, COPIES))) as env:
        played = _play(env, QUICK_SAMPLES, rounds=1)
    for finding in (*_values_of_harm(played), *_endings(played)):
        warnings.warn(finding, FaithWarning, stacklevel=2)
    if policy:
        visited = played.steps.obs.flatten(0, 1)
        early = played.steps.obs[0, : SHOWN_TO_A_POLICY // 2]
        later = visited[torch.randint(len(visited), (SHOWN_TO_A_POLICY // 2,))]
        require_no_memory(policy, torch.cat([early, later]))
