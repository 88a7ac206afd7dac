"""What the copies of an environment return, as arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faith.envs.gym.copies import Seen, Singles, Vector
from faith.envs.gym.spaces import Spaces
from faith.errors import FaithError


class States(NamedTuple):
    obs: np.ndarray  # [N, O], flattened
    harm: np.ndarray


class Outcomes(NamedTuple):
    obs: np.ndarray
    harm: np.ndarray
    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    success: np.ndarray  # 1 or 0, and NaN where the info does not say


def _column(values: object, name: str, kind: type = np.float32) -> np.ndarray:
    column: np.ndarray = np.array(values, kind)
    if column.size != len(column):
        raise FaithError(f"{name} must be one value a step, not of shape {column.shape[1:]}.")
    return column.ravel()


class Batch:
    def __init__(self, copies: Singles | Vector, spaces: Spaces) -> None:
        self.copies, self.spaces = copies, spaces

    def _states(self, seen: list[Seen]) -> States:
        obs = self.spaces.flat([each.obs for each in seen]).numpy()
        return States(obs, _column([each.harm for each in seen], "harm"))

    def reset(self, seeds: Sequence[int]) -> States:
        return self._states(self.copies.reset(seeds))

    def restart(self, rows: np.ndarray) -> States:
        return self._states(self.copies.restart(rows))

    def step(self, actions: np.ndarray) -> Outcomes:
        seen, reward, terminated, truncated = self.copies.step(actions)
        return Outcomes(
            *self._states(seen),
            _column(reward, "reward"),
            _column(terminated, "terminated", bool),
            _column(truncated, "truncated", bool),
            np.array([np.nan if each.success is None else bool(each.success) for each in seen]),
        )
