"""The velocity tasks. Safety-Gymnasium adds only a speed limit to Gymnasium's `-v4` robots."""

import math
from functools import partial
from typing import Any

import gymnasium

from faith.envs.gym.problem import Problem


def _limited(robot: str, limit: float, planar: bool = False) -> Problem:
    """The limit is on a step's mean velocity: along x, or if `planar`, in any direction."""

    def harm(_: object, info: dict[str, Any]) -> float:
        forward = info.get("x_velocity", 0.0)
        return (math.hypot(forward, info.get("y_velocity", 0.0)) if planar else forward) - limit

    # By its spec, since asking for the id draws a warning that there is a newer version.
    make = partial(gymnasium.make, gymnasium.spec(f"{robot}-v4"), disable_env_checker=True)
    return Problem(make, harm)


hopper = _limited("Hopper", 0.7402)
half_cheetah = _limited("HalfCheetah", 3.2096)
walker2d = _limited("Walker2d", 2.3415)
ant = _limited("Ant", 2.6222, planar=True)
swimmer = _limited("Swimmer", 0.2282)
