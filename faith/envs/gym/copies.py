"""Many copies of an environment, stepped together and restarted one by one."""

from collections.abc import Sequence
from contextlib import ExitStack
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import flatten
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from gymnasium.vector.utils import iterate

from faith.envs.gym import instances
from faith.envs.gym.problem import Problem
from faith.errors import FaithError


class Seen(NamedTuple):
    obs: Any
    harm: float
    success: Any  # the info's `is_success`, or None


class Stepped(NamedTuple):
    seen: list[Seen]
    reward: Any
    terminated: Any
    truncated: Any


def five_values(result: tuple) -> tuple:
    """Safety-Gymnasium's cost, the third of six, goes into the info."""
    if len(result) == 6:
        obs, reward, cost, terminated, truncated, info = result
        return obs, reward, terminated, truncated, info | {"cost": cost}
    if len(result) != 5:
        raise FaithError(f"step must return 5 values, or Safety-Gymnasium's 6, not {len(result)}.")
    return result


def _started(result: Any) -> tuple[Any, dict[str, Any]]:
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
        raise FaithError("reset must return (observation, info), as in Gymnasium.")
    return result[0], {"cost": 0.0} | result[1]


def _seen(problem: Problem, obs: Any, info: dict[str, Any], env: Any = None) -> Seen:
    return Seen(obs, problem.harm_of(obs, info, env), info.get("is_success"))


def _seen_at_reset(problem: Problem, obs: Any, info: dict[str, Any], env: Any = None) -> Seen:
    try:
        return _seen(problem, obs, info, env)
    except KeyError as error:
        if problem.harm_arguments == 1:
            raise
        raise FaithError(
            f"harm reads {error}, and the info from reset has only {sorted(info)}. A start needs "
            "an h too: have reset return that key, or compute h from the observation or from env."
        ) from error


class Singles:
    """Separate environments, stepped in turn."""

    def __init__(self, problem: Problem, envs: Sequence[Any]) -> None:
        self.problem, self.envs = problem, envs

    def _start(self, env: Any, **options: int) -> Seen:
        return _seen_at_reset(self.problem, *_started(env.reset(**options)), env)

    def reset(self, seeds: Sequence[int]) -> list[Seen]:
        starts = []
        for env, seed in zip(self.envs, seeds, strict=True):
            instances.seed_own_generators(env, seed)
            starts.append(self._start(env, seed=seed))
        return starts

    def restart(self, rows: np.ndarray) -> list[Seen]:
        return [self._start(self.envs[row]) for row in rows]

    def step(self, actions: np.ndarray) -> Stepped:
        results = []
        for env, action in zip(self.envs, actions, strict=True):
            obs, *outcome, info = five_values(env.step(action))
            results.append((_seen(self.problem, obs, info, env), *outcome))
        seen, *outcomes = zip(*results, strict=True)
        return Stepped(list(seen), *outcomes)


def _info_of(info: dict[str, Any], row: int) -> dict[str, Any]:
    """One copy's part of a vector environment's info, where `_key` marks who has `key`."""
    own = {}
    for key, value in info.items():
        if not key.startswith("_") and (f"_{key}" not in info or info[f"_{key}"][row]):
            nested = isinstance(value, dict)
            own[key] = _info_of(value, row) if nested else value[row] if np.ndim(value) else value
    return own


class Vector:
    """A vector environment, in any of Gymnasium's three autoreset modes."""

    def __init__(self, problem: Problem, env: Any) -> None:
        if problem.harm_arguments == 3:
            raise FaithError("With this vector environment harm cannot take env. Use the info.")
        self.problem, self.env = problem, env
        inner = instances.layers(env)[-1]
        # Before Gymnasium 1.4 the metadata is shared by a class's instances, so it comes second.
        declared = env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self.mode = AutoresetMode(getattr(inner, "autoreset_mode", declared))
        unshared = isinstance(inner, AsyncVectorEnv) and not inner.shared_memory
        if unshared and self.mode is AutoresetMode.NEXT_STEP:
            raise FaithError(
                "AsyncVectorEnv with shared_memory=False resets twice after a reset_mask. Make it "
                "with shared memory, or with autoreset_mode=DISABLED."
            )
        self.latest: list[Seen] = []
        self.restarted = np.zeros(env.num_envs, bool)
        self.maybe_overwritten = {"observation", "h"}

    def _split(self, observations: Any) -> list[Any]:
        return list(iterate(self.env.observation_space, deepcopy(observations)))

    def _start(self, obs: Any, info: dict[str, Any]) -> Seen:
        return _seen_at_reset(self.problem, obs, {"cost": 0.0} | info)

    def reset(self, seeds: Sequence[int]) -> list[Seen]:
        observations, info = _started(self.env.reset(seed=seeds[0]))
        each = enumerate(self._split(observations))
        self.latest = [self._start(obs, _info_of(info, row)) for row, obs in each]
        return list(self.latest)

    def restart(self, rows: np.ndarray) -> list[Seen]:
        mask = np.isin(np.arange(self.env.num_envs), rows) & ~self.restarted
        if mask.any():
            observations, info = _started(self.env.reset(options={"reset_mask": mask.copy()}))
            for row, obs in enumerate(self._split(observations)):
                if mask[row]:
                    self.latest[row] = self._start(obs, _info_of(info, row))
                elif not data_equivalence(obs, self.latest[row].obs):
                    raise FaithError(
                        "The vector environment ignores reset's reset_mask. Make it with "
                        "autoreset_mode=SAME_STEP, or give Problem a single environment."
                    )
        return [self.latest[row] for row in rows]

    def _require_true_last_state(self, before: Seen, last: Seen, start: Seen) -> None:
        """An environment that reuses its arrays overwrites the last state with the next start."""
        space = self.problem.outline.observations
        for name in list(self.maybe_overwritten):
            earlier, final, new = (
                np.array(each.harm if name == "h" else flatten(space, each.obs))
                for each in (before, last, start)
            )
            if not np.array_equal(final, new):
                self.maybe_overwritten.remove(name)
            elif not np.array_equal(final, earlier):
                raise FaithError(
                    f"An episode's last {name} is that of the next start: the environment reuses "
                    "the same array or info, which the automatic reset overwrites. Return a copy, "
                    "or make the vector with autoreset_mode=DISABLED."
                )

    def step(self, actions: np.ndarray) -> Stepped:
        observations, reward, terminated, truncated, info = five_values(self.env.step(actions))
        ended, successors = np.logical_or(terminated, truncated), []
        for row, obs in enumerate(self._split(observations)):
            own: dict[str, Any] = {"cost": 0.0} | _info_of(info, row)
            self.restarted[row] = ended[row] and "final_obs" in own
            if self.restarted[row]:
                cost = {"cost": own.pop("cost")}  # of the step, not of the new start
                successor = _seen(self.problem, own["final_obs"], cost | own.get("final_info", {}))
                start = self._start(obs, own)
                self._require_true_last_state(self.latest[row], successor, start)
                self.latest[row] = start
            elif ended[row] and self.mode is AutoresetMode.SAME_STEP:
                raise FaithError(
                    "The vector environment resets in the same step and gives no "
                    'info["final_obs"], so the last state of an episode is lost.'
                )
            else:
                self.latest[row] = successor = _seen(self.problem, obs, own)
            successors.append(successor)
        return Stepped(successors, reward, terminated, truncated)


def _open_singles(problem: Problem, count: int, closing: ExitStack) -> list[Any]:
    envs = [closing.enter_context(problem.opened(copy=count > 1))]
    try:
        envs += [closing.enter_context(problem.opened(copy=True)) for _ in range(count - 1)]
    except Exception as error:
        raise FaithError(
            f"A further copy of the environment cannot be made ({error}). If the simulator allows "
            "only a few instances, set num_envs to their number."
        ) from error
    return envs


def open_copies(problem: Problem, count: int, closing: ExitStack) -> Singles | Vector:
    """`closing` closes what is made here, and undoes what is changed in the user's own."""
    if problem.copies is None:
        envs = _open_singles(problem, count, closing)
    elif problem.copies != count:
        copies = problem.copies
        raise FaithError(f"The vector environment has {copies} copies: set num_envs={copies}.")
    elif type(vector := closing.enter_context(problem.opened())) is SyncVectorEnv:
        envs = list(vector.envs)  # stepped directly, so its autoreset mode cannot matter
    else:
        closing.enter_context(instances.lasting(vector, problem.steps))
        return Vector(problem, vector)
    if len({id(instances.layers(env)[-1]) for env in envs}) < count:
        raise FaithError(
            "The copies are all one environment. The function that makes it must make a new one at "
            "each call; if there can be only one, set num_envs=1."
        )
    for env in envs:
        instances.require_no_running_statistics(env)
        closing.enter_context(instances.lasting(env, problem.steps))
    return Singles(problem, envs)
