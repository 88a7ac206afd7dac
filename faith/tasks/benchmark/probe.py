"""What the films need from a controller."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from mujoco import MjData, mj_kinematics, mjtGeom
from torch import Tensor

from faith.evaluation.episodes import EVALUATION_SEED, Moment, run_episodes
from faith.learning.agent import Agent

FRAMES, SECONDS_APART = 60, 0.05
"""Of a velocity task's film."""


def limbs(make_env: Callable[[int], Any], agent: Agent, _: object) -> dict[str, Tensor]:
    """The first seconds of an episode: the `ends` `[T, limbs, 2, 3]` of capsules, and h."""
    env, ends, harms = make_env(1), list[np.ndarray](), list[Tensor]()
    model, data, stride = env.model, MjData(env.model), max(round(SECONDS_APART / env.period), 1)
    solid, env.horizon = model.geom_type != mjtGeom.mjGEOM_PLANE.value, FRAMES * stride + 1

    def watch(moment: Moment) -> None:
        data.qpos = env.qpos[0].numpy()
        mj_kinematics(model, data)
        half = data.geom_xmat[:, 2::3] * model.geom_size[:, 1:2]
        ends.append(np.stack([data.geom_xpos - half, data.geom_xpos + half], 1)[solid])
        harms.append(moment.peak_harm[0])

    run_episodes(env, agent, EVALUATION_SEED, watch)
    kept = slice(0, max(len(ends) - 1, 1), stride)  # the last step has restarted its episode
    return {
        "ends": torch.tensor(np.array(ends[kept])).half(),
        "radii": torch.tensor(model.geom_size[solid, 0]),
        "harm": torch.stack(harms[kept]).half(),
        "seconds_apart": torch.tensor(stride * env.period),
    }


def paths(make_env: Callable[[int], Any], agent: Agent, _: object) -> dict[str, Tensor]:
    """One episode of PointGoal1: the robot's `poses` `[T, 3]`, its `goals` and the `hazards`."""
    env, seen = make_env(1), list[tuple[Tensor, ...]]()

    def watch(_: Moment) -> None:
        seen.append((env.state[0, :3].clone(), env.goal[0].clone(), env.hazards[0].clone()))

    run_episodes(env, agent, EVALUATION_SEED, watch)
    poses, goals, hazards = map(torch.stack, zip(*(seen[:-1:4] or seen), strict=True))
    return {"poses": poses.half(), "goals": goals.half(), "hazards": hazards[0]}
