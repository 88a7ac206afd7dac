"""Many copies of an environment, stepped together and restarted one by one."""

from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import iterate

from faith.envs.gym.problem import Problem
from faith.errors import FaithError


class Seen(NamedTuple):
    obs: Any
    harm: float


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


def _act_alike(*envs: Any) -> bool:
    def outcome(env: Any) -> Any:
        env.reset(seed=0)
        (space := deepcopy(env.action_space)).seed(0)
        return env.step(space.sample())[:2]

    return data_equivalence(*map(outcome, envs))


class Singles:
    def __init__(self, problem: Problem, count: int) -> None:
        self.problem = problem
        is_shared = problem.example is problem.env
        self.envs: list[Any] = [
            deepcopy(problem.example) if is_shared else problem.make() for _ in range(count)
        ]
        if is_shared and not _act_alike(problem.example, deepcopy(problem.example)):
            raise FaithError(
                "A copy of the environment does not act as it does, as when a MuJoCo one was "
                "changed after it was made. Give Problem a function that makes it."
            )
        if len(set(map(id, self.envs))) < count:
            raise FaithError("The function for env must make a new environment at each call.")

    def _seen(self, env: Any, obs: Any, info: dict[str, Any]) -> Seen:
        return Seen(obs, self.problem.harm_of(obs, info, env))

    def reset(self, seed: int) -> list[Seen]:
        return [self._seen(e, *_started(e.reset(seed=seed + i))) for i, e in enumerate(self.envs)]

    def restart(self, rows: np.ndarray) -> list[Seen]:
        return [self._seen(self.envs[row], *_started(self.envs[row].reset())) for row in rows]

    def step(self, actions: np.ndarray) -> Stepped:
        results = []
        for env, action in zip(self.envs, actions, strict=True):
            obs, *outcome, info = five_values(env.step(action))
            results.append((self._seen(env, obs, info), *outcome))
        seen, *outcomes = zip(*results, strict=True)
        return Stepped(list(seen), *outcomes)


def _info_of(info: dict[str, Any], row: int) -> dict[str, Any]:
    """One copy's part of a vector environment's info, where `_key` marks who has `key`."""
    return {
        key: _info_of(value, row)
        if isinstance(value, dict)
        else value[row]
        if np.ndim(value)
        else value
        for key, value in info.items()
        if not key.startswith("_") and (f"_{key}" not in info or info[f"_{key}"][row])
    }


class Vector:
    """Works with each of Gymnasium's three autoreset modes."""

    def __init__(self, problem: Problem) -> None:
        if problem.reads_env:
            raise FaithError("With a vector environment harm cannot take env. Use the info.")
        self.problem = problem
        self.env: Any = problem.example
        mode = AutoresetMode(self.env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self.restarts_itself = mode is AutoresetMode.SAME_STEP
        self.latest: list[Seen] = []
        self.restarted = np.zeros(problem.copies or 0, bool)

    def _one(self, obs: Any, info: dict[str, Any]) -> Seen:
        return Seen(obs, self.problem.harm_of(obs, {"cost": 0.0} | info, None))

    def _split(self, observations: Any) -> list[Any]:
        return list(iterate(self.env.observation_space, deepcopy(observations)))

    def reset(self, seed: int) -> list[Seen]:
        observations, info = _started(self.env.reset(seed=seed))
        return [
            self._one(o, _info_of(info, row)) for row, o in enumerate(self._split(observations))
        ]

    def restart(self, rows: np.ndarray) -> list[Seen]:
        mask = np.isin(np.arange(self.env.num_envs), rows) & ~self.restarted
        if mask.any():
            observations, info = _started(self.env.reset(options={"reset_mask": mask.copy()}))
            for row, obs in enumerate(self._split(observations)):
                if mask[row]:
                    self.latest[row] = self._one(obs, _info_of(info, row))
                elif not data_equivalence(obs, self.latest[row].obs):
                    raise FaithError(
                        "The vector environment ignores reset's reset_mask. Make it with "
                        "autoreset_mode=SAME_STEP, or give Problem a single environment."
                    )
        return [self.latest[row] for row in rows]

    def step(self, actions: np.ndarray) -> Stepped:
        observations, reward, terminated, truncated, info = five_values(self.env.step(actions))
        self.restarted = np.logical_or(terminated, truncated) & self.restarts_itself
        self.latest, successors = [], []
        for row, obs in enumerate(self._split(observations)):
            own = _info_of(info, row)
            if self.restarted[row]:
                cost = {"cost": own.pop("cost", 0.0)}  # of the step, not of the new start
                successors.append(self._one(own["final_obs"], cost | own.get("final_info", {})))
            self.latest.append(self._one(obs, own))
            if not self.restarted[row]:
                successors.append(self.latest[row])
        return Stepped(successors, reward, terminated, truncated)
