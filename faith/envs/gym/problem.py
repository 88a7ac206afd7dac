"""A user's task: an environment, and what must not happen in it."""

import inspect
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import ArrayLike

from faith.envs import mujoco_notices
from faith.envs.gym import instances
from faith.envs.stock.proxy import StockEnv, is_stock, stock_harm
from faith.errors import FaithError


class Outline(NamedTuple):
    """What is known of a problem's environment without keeping one open."""

    observations: gymnasium.Space
    actions: gymnasium.Space
    time_limit: int | None
    copies: int | None  # of a vector environment


def _require_gymnasium(env: Any) -> None:
    if hasattr(env, "step_async") and not hasattr(env, "single_action_space"):
        raise FaithError(
            "A Stable-Baselines3 VecEnv is no Gymnasium environment. Give Problem the id or the "
            "function that it was made from."
        )
    if not all(hasattr(env, name) for name in ("observation_space", "action_space", "step")):
        raise FaithError(f"env must be or give a Gymnasium environment, not {env!r:.60}.")
    instances.require_no_running_statistics(env)


@dataclass(frozen=True, eq=False)
class Problem:
    env: str | gymnasium.Env | VectorEnv | Callable[[], gymnasium.Env | VectorEnv]
    """An id, an environment, or a function that makes one. A single environment is copied as often
    as needed; a vector one sets the number of copies."""
    harm: Callable[..., float] = stock_harm
    """h of one state, above 0 in a violation and below it otherwise. It takes `(obs)`,
    `(obs, info)` or `(obs, info, env)`. A sixth value from `step` is in `info["cost"]`. The
    default is for Safety-Gymnasium's ids alone."""
    horizon: int | None = None
    """Steps in an episode at most. None: the environment's time limit."""
    action_range: tuple[ArrayLike, ArrayLike] | None = None
    """The low and high actions to use. None: the action space's."""
    feasible: Callable[[Any], bool] | None = None
    """Says whether a violation can be avoided from a start. Only scoring uses it. None: always."""
    termination_is_violation: bool = False
    """Count a termination, such as a fall, as a violation, unless `info["is_success"]` is true."""
    workers: int | None = None
    """Processes that step the copies, the caller's included. None: up to one a core, if the copies
    can be forked and that saves time."""

    def __post_init__(self) -> None:
        if self.harm is stock_harm and not is_stock(self.env):
            raise FaithError("Give Problem a harm. Only Safety-Gymnasium's ids have one built in.")
        if not callable(self.harm):
            raise FaithError(f"harm must be a function of the observation, not {self.harm!r}.")
        if not 1 <= self.harm_arguments <= 3:
            raise FaithError("harm must take (obs), (obs, info) or (obs, info, env).")
        if not (self.feasible is None or callable(self.feasible)):
            raise FaithError(f"feasible must be a function of a start, not {self.feasible!r}.")
        for name, count in (("horizon", self.horizon), ("workers", self.workers)):
            if not (count is None or (hasattr(count, "__index__") and operator.index(count) > 0)):
                raise FaithError(f"{name} must be a whole number above 0, not {count!r}.")

    @cached_property
    def harm_arguments(self) -> int:
        parameters = inspect.signature(self.harm).parameters.values()
        return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)

    def harm_of(self, obs: Any, info: dict[str, Any], env: object) -> float:
        value = self.harm(*(obs, info, env)[: self.harm_arguments])
        if isinstance(value, float | np.floating):
            return value
        number = np.asarray(value.detach() if hasattr(value, "detach") else value)
        if number.size != 1 or number.dtype.kind not in "biuf":
            raise FaithError(
                f"harm must give one number for one state, not {value!r:.60}. "
                "Of several constraints, give the greatest."
            )
        return float(number.item())

    @property
    def is_instance(self) -> bool:
        """Whether the user made the environment, and so is the one to close it."""
        return not (isinstance(self.env, str) or callable(self.env))

    def _make(self, copy: bool) -> Any:
        env: Any = self.env
        if is_stock(env):
            return StockEnv(env)
        if isinstance(env, str):
            try:
                return gymnasium.make(env, disable_env_checker=True)
            except gymnasium.error.Error as error:
                raise FaithError(f"Gymnasium cannot make {self.env}: {error}") from None
        if callable(env):
            return env()
        return instances.clone(env) if copy else env

    @contextmanager
    def opened(self, copy: bool = False) -> Iterator[Any]:
        """The environment, closed afterwards if it was made here. `copy` spares an instance."""
        with mujoco_notices.as_python_warnings():
            env = self._make(copy)
        try:
            _require_gymnasium(env)
            yield env
        finally:
            if env is not self.env and hasattr(env, "close"):
                env.close()

    @cached_property
    def outline(self) -> Outline:
        with self.opened() as env:
            limit = instances.time_limit(env)
            if hasattr(env, "single_action_space"):
                spaces = env.single_observation_space, env.single_action_space
                return Outline(*spaces, limit, env.num_envs)
            return Outline(env.observation_space, env.action_space, limit, None)

    @property
    def copies(self) -> int | None:
        """How many a vector environment has."""
        return self.outline.copies

    @property
    def steps(self) -> int:
        if not (steps := self.horizon or self.outline.time_limit):
            raise FaithError("The environment has no time limit, so give Problem a horizon.")
        if is_stock(self.env) and steps > (limit := self.outline.time_limit or steps):
            raise FaithError(f"{self.env} ends after {limit} steps, before the horizon of {steps}.")
        return int(steps)
