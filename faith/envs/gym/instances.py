"""What can be read from, and done to, one Gymnasium environment and its wrappers."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from gymnasium import Wrapper, wrappers
from gymnasium.utils import EzPickle
from gymnasium.vector import VectorWrapper

from faith.errors import FaithError

_LIMIT = "_max_episode_steps"  # TimeLimit has no public name for it, unless it is registered


def layers(env: Any) -> list[Any]:
    """The environment's wrappers from the outermost in, then the environment itself."""
    is_wrapper = isinstance(env, Wrapper | VectorWrapper)
    return [env, *(layers(env.env) if is_wrapper else [])]


def clone(env: Any) -> Any:
    """A deep copy that keeps what was changed after the environment was made."""
    memo: dict[int, Any] = {}
    try:
        # MuJoCo's and Box2D's environments copy themselves by running their constructors again.
        remade = [
            (each, deepcopy(each, memo)) for each in layers(env) if isinstance(each, EzPickle)
        ]
        for original, copy in remade:
            for name, value in vars(original).items():
                with suppress(TypeError):  # a native handle, for which the new one stands in
                    vars(copy)[name] = deepcopy(value, memo)
        return deepcopy(env, memo)
    except Exception as error:
        raise FaithError(
            f"The environment cannot be copied ({error}). Give Problem a function that makes it, "
            "or set num_envs=1."
        ) from error


def seed_own_generators(env: Any, seed: int) -> None:
    """Seed the random generators among its attributes, which would be equal in every copy."""
    attributes = (
        value for layer in layers(env) for value in getattr(layer, "__dict__", {}).values()
    )
    kinds = np.random.Generator | np.random.RandomState | random.Random
    for index, generator in enumerate(value for value in attributes if isinstance(value, kinds)):
        own = int(np.random.SeedSequence([seed, index]).generate_state(1)[0])
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = type(generator.bit_generator)(own).state
        else:
            generator.seed(own)


def require_no_running_statistics(env: Any) -> None:
    kinds = wrappers.NormalizeObservation | wrappers.vector.NormalizeObservation
    if any(isinstance(layer, kinds) and layer.update_running_mean for layer in layers(env)):
        raise FaithError(
            "NormalizeObservation changes what an observation means as it runs, and no export has "
            "its statistics. Leave it out, since the learners standardise their inputs, or set its "
            "update_running_mean to False."
        )


def _time_limits(env: Any) -> list[tuple[int, Callable[[int], object]]]:
    """Each TimeLimit's steps and a way to set them, from the outermost in."""
    inner = layers(env)[-1]
    if hasattr(inner, "single_action_space"):
        if hasattr(inner, "call") and all(inner.call("has_wrapper_attr", _LIMIT)):
            return [(min(inner.get_attr(_LIMIT)), partial(inner.set_attr, _LIMIT))]
        return []
    found = [layer for layer in layers(env) if isinstance(layer, wrappers.TimeLimit)]
    return [(getattr(layer, _LIMIT), partial(setattr, layer, _LIMIT)) for layer in found]


def time_limit(env: Any) -> int | None:
    """The steps that an episode was asked to last."""
    if limits := _time_limits(env):
        return limits[0][0]
    spec = getattr(env, "spec", None)
    return spec and (spec.kwargs.get("max_episode_steps") or spec.max_episode_steps)


@contextmanager
def lasting(env: Any, steps: int) -> Iterator[None]:
    """Lengthens any TimeLimit that would end an episode before `steps`."""
    limits = _time_limits(env)
    if not limits and hasattr(env, "single_action_space") and (time_limit(env) or steps) < steps:
        raise FaithError(
            f"The vector environment ends its episodes after {time_limit(env)} steps, before the "
            f"horizon of {steps}. Make it with max_episode_steps={steps}."
        )
    short = [(limit, set_limit) for limit, set_limit in limits if limit < steps]
    for _, set_limit in short:
        set_limit(steps)
    try:
        yield
    finally:
        for limit, set_limit in short:
            set_limit(limit)
