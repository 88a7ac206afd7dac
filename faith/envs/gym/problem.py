"""A user's task: an environment, and what must not happen in it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import ArrayLike

from faith.errors import FaithError


@dataclass(frozen=True, eq=False)
class Problem:
    env: str | gymnasium.Env | VectorEnv | Callable[[], gymnasium.Env | VectorEnv]
    """An id, an environment, or a function that makes one. A single environment is copied as often
    as needed; a vector one sets the number of copies."""
    harm: Callable[..., float]
    """h of one state, above 0 in a violation and below it otherwise. It takes `(obs)`,
    `(obs, info)` or `(obs, info, env)`. A sixth value from `step` is in `info["cost"]`."""
    horizon: int | None = None
    """Steps in an episode at most. None: the environment's `max_episode_steps`."""
    action_range: tuple[ArrayLike, ArrayLike] | None = None
    """The low and high actions to use. None: the action space's."""
    feasible: Callable[[Any], bool] | None = None
    """Of a first observation: can a violation be avoided? Only scoring asks. None: always."""

    def __post_init__(self) -> None:
        if not callable(self.harm):
            raise FaithError(f"harm must be a function of the observation, not {self.harm!r}.")
        if not 1 <= self._harm_arguments <= 3:
            raise FaithError("harm must take (obs), (obs, info) or (obs, info, env).")
        if self.horizon is not None and not (isinstance(self.horizon, int) and self.horizon > 0):
            raise FaithError(f"horizon must be a whole number above 0, not {self.horizon!r}.")

    @cached_property
    def _harm_arguments(self) -> int:
        parameters = inspect.signature(self.harm).parameters.values()
        return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)

    @property
    def reads_env(self) -> bool:
        return self._harm_arguments == 3

    def harm_of(self, obs: Any, info: dict[str, Any], env: object) -> float:
        value = self.harm(*(obs, info, env)[: self._harm_arguments])
        if isinstance(value, float | np.floating):
            return value
        if np.size(value) != 1 or np.asarray(value).dtype.kind not in "biuf":
            raise FaithError(
                f"harm must give one number for one state, not {value!r:.60}. "
                "Of several constraints, give the greatest."
            )
        return float(np.asarray(value).item())

    def make(self) -> gymnasium.Env | VectorEnv:
        if not isinstance(self.env, str):
            return self.env() if callable(self.env) else self.env
        try:
            return gymnasium.make(self.env, disable_env_checker=True)
        except gymnasium.error.Error as error:
            raise FaithError(f"Gymnasium cannot make {self.env}: {error}") from None

    @cached_property
    def example(self) -> gymnasium.Env | VectorEnv:
        """Made once, to read the spaces from. A vector one is also the one that is stepped."""
        made = self.make()
        if not (hasattr(made, "action_space") and hasattr(made, "step")):
            raise FaithError(f"env must be or give a Gymnasium environment, not {made!r:.60}.")
        return made

    @property
    def copies(self) -> int | None:
        """How many a vector environment has."""
        return getattr(self.example, "num_envs", None) if self.is_vector else None

    @property
    def is_vector(self) -> bool:
        return hasattr(self.example, "single_action_space")

    @property
    def steps(self) -> int:
        example: Any = self.example
        spec = example.spec
        if not spec and hasattr(example.unwrapped, "get_attr"):
            spec = example.unwrapped.get_attr("spec")[0]
        if not (steps := self.horizon or (spec and spec.max_episode_steps)):
            raise FaithError("The environment has no max_episode_steps, so give Problem a horizon.")
        return int(steps)
