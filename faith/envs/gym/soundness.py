"""Quick experiments that refuse a problem whose measured safety would be false.

They run whenever copies are opened, so before any training, evaluation or calibration.
"""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

import numpy as np
import torch

from faith.envs.gym.copies import Seen, Singles, Vector
from faith.envs.gym.spaces import Spaces
from faith.errors import FaithError

Copies = Singles | Vector
COMPARED_STEPS = 64
MOST_STEPS_FOR_H_TO_CHANGE = 16384
HELD_STEPS = 8


def _seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)


@contextmanager
def _global_generators_kept() -> Iterator[None]:
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng([]):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


class _Experiment:
    def __init__(self, copies: Copies, spaces: Spaces) -> None:
        self.copies, self.spaces, self.problem = copies, spaces, copies.problem
        self.size = len(copies.envs) if isinstance(copies, Singles) else copies.env.num_envs

    def actions(self, seed: int, step: int) -> np.ndarray:
        """Random, and held for a while so that they get somewhere."""
        generator = np.random.default_rng([seed, step // HELD_STEPS])
        drawn = generator.uniform(-1, 1, (self.size, len(self.spaces.low)))
        return self.spaces.to_env(torch.from_numpy(drawn).float())

    def reset(self, seed: int) -> list[Seen]:
        return self.copies.reset(range(seed * self.size, (seed + 1) * self.size))

    def first_copy(
        self, others: int, meanwhile: Callable[[int], object] | None = None, noise: int = 0
    ) -> np.ndarray:
        """The first copy's observation and h over time.

        The seed `others` moves the rest, and `noise` seeds the global generators.
        """
        _seed_global_generators(noise)
        seen, path = self.reset(0), []
        for step in range(min(COMPARED_STEPS, self.problem.steps)):
            path.append([*self.spaces.flat([seen[0].obs])[0].tolist(), float(seen[0].harm)])
            actions = self.actions(others, step)
            actions[0] = self.actions(0, step)[0]
            if meanwhile:
                meanwhile(step)
            _seed_global_generators(noise + step)  # what copies draw from these is not shared state
            seen, _, terminated, truncated = self.copies.step(actions)
            if np.any(terminated) or np.any(truncated):
                break
        path.append([*self.spaces.flat([seen[0].obs])[0].tolist(), float(seen[0].harm)])
        return np.array(path)


def _differences(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Which columns differ, over the steps that both paths have."""
    steps = min(len(first), len(second))
    return ~np.isclose(first[:steps], second[:steps], rtol=0, atol=0, equal_nan=True).all(0)


def _require_independent_copies(copies: Copies, spaces: Spaces) -> None:
    problem = copies.problem
    pair = _Experiment(
        Singles(problem, copies.envs[:2]) if isinstance(copies, Singles) else copies, spaces
    )
    alone = pair.first_copy(others=1)
    if (differs := _differences(alone, pair.first_copy(others=1)))[:-1].any():
        return  # a seed does not decide an episode, so there is nothing to compare; `check` says so
    move_original = None
    if problem.is_instance and not problem.copies:
        original = _Experiment(Singles(problem, [problem.env]), spaces)
        if _differences(alone[:, :-1], original.first_copy(others=0)[:, :-1]).any():
            raise FaithError(
                "A copy of the environment does not act as the original does. Give Problem a "
                "function that makes it."
            )

        def move_original(step: int) -> None:
            if step == 0 or any(map(any, original.copies.step(original.actions(3, step))[2:])):
                original.reset(step + 1)

    differs |= _differences(alone, pair.first_copy(others=2, meanwhile=move_original))
    if differs[:-1].any():
        raise FaithError(
            "The copies of the environment share state: moving one moves another. Keep the state "
            "in the instance, or set num_envs=1 if the simulator allows only one."
        )
    if differs[-1]:
        raise FaithError(
            "h reads something other than the copy that moved: another environment, or what it "
            "remembers of earlier calls. Write it as harm(obs, info, env), which gets that copy."
        )


def _require_different_starts(experiment: _Experiment) -> None:
    rounds, in_step = [], np.ones(experiment.spaces.obs_size, bool)
    for seed in range(max(3, 24 // (experiment.size - 1))):
        starts = experiment.spaces.flat([each.obs for each in experiment.reset(seed)]).numpy()
        rounds.append(starts[0])
        if not (in_step := in_step & (starts == starts[0]).all(0)).any():
            return
    if (in_step & (np.array(rounds) != rounds[0]).any(0)).any():
        raise FaithError(
            "Every copy of the environment draws the same starts, whatever its seed. Draw them "
            "from self.np_random, after calling super().reset(seed=seed)."
        )


def _require_changing_harm(experiment: _Experiment) -> None:
    problem, copies = experiment.problem, experiment.copies
    values = {each.harm for each in experiment.reset(0)}
    for step in count(1):
        if len(values) > 1 or np.isnan(list(values)).any():
            return
        if step * experiment.size > max(
            MOST_STEPS_FOR_H_TO_CHANGE, problem.steps * experiment.size
        ):
            break
        seen, _, terminated, truncated = copies.step(experiment.actions(0, step))
        if problem.termination_is_violation and np.any(terminated):
            return
        values.update(each.harm for each in seen)
        ended = np.ravel(terminated) | np.ravel(truncated) | (step % problem.steps == 0)
        copies.restart(np.flatnonzero(ended))
    raise FaithError(
        f"h is always {values.pop():g}, so it cannot tell safe from unsafe. It must be a signed "
        "distance of the copy that moved: to read that copy, write it as harm(obs, info, env)."
    )


def require_sound(copies: Copies, spaces: Spaces) -> None:
    experiment = _Experiment(copies, spaces)
    with _global_generators_kept():
        if experiment.size > 1:
            _require_different_starts(experiment)
            _require_independent_copies(copies, spaces)
        _require_changing_harm(experiment)


def is_self_contained(copies: Singles, spaces: Spaces) -> bool:
    """Whether a copy's seed and actions alone decide its episode."""
    one = _Experiment(Singles(copies.problem, copies.envs[:1]), spaces)
    with _global_generators_kept():
        return not _differences(*(one.first_copy(0, noise=seed) for seed in (0, 1))).any()
