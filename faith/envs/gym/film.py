"""An episode of a Gymnasium environment, as it renders itself."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import gymnasium
import numpy as np
from PIL import Image

from faith.envs.gym import instances
from faith.envs.gym.copies import five_values
from faith.envs.gym.problem import Problem
from faith.errors import FaithError

MOST_FRAMES = 500


def _rendering(problem: Problem, closing: ExitStack) -> Any:
    """One environment of the problem, set to give pictures."""
    env = closing.enter_context(problem.opened())
    if problem.copies:
        if type(env) is not gymnasium.vector.SyncVectorEnv:
            raise FaithError("To film a vector environment, give Problem one of its copies.")
        env = env.envs[0]
    inner = instances.layers(env)[-1]
    if (mode := getattr(inner, "render_mode", None)) != "rgb_array":
        if "rgb_array" not in getattr(inner, "metadata", {}).get("render_modes", ()):
            raise FaithError("The environment cannot be filmed: it has no rgb_array render mode.")
        inner.render_mode = "rgb_array"
        closing.callback(setattr, inner, "render_mode", mode)
    closing.enter_context(instances.lasting(env, problem.steps))
    return env


def _frame(env: Any, violates: bool) -> Image.Image:
    try:
        pixels = np.array(env.render(), np.uint8)
    except Exception as error:
        raise FaithError(
            f"The environment cannot render ({error}). With MuJoCo and no screen, set MUJOCO_GL to "
            "egl or osmesa."
        ) from error
    if violates:
        pixels[:4] = pixels[-4:] = pixels[:, :4] = pixels[:, -4:] = 255, 0, 0
    return Image.fromarray(pixels).quantize(128, Image.Quantize.FASTOCTREE)


def film(problem: Problem, act: Callable[[Any], Any], seed: int) -> tuple[list[Image.Image], float]:
    """The frames, with a red border in a violation, and the seconds between two of them."""
    stride = math.ceil(problem.steps / MOST_FRAMES)
    with ExitStack() as closing:
        env = _rendering(problem, closing)
        instances.seed_own_generators(env, seed)
        obs, _ = env.reset(seed=seed)
        frames, violates = [_frame(env, False)], False
        for step in range(1, problem.steps + 1):
            obs, _, terminated, truncated, info = five_values(env.step(act(obs)))
            violates |= problem.harm_of(obs, info, env) > 0
            if step % stride == 0 or terminated or truncated:
                frames.append(_frame(env, violates))
                violates = False
            if terminated or truncated:
                break
        return frames, stride / (env.metadata.get("render_fps") or 30)
