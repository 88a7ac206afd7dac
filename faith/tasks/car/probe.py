"""What Car-Circle's figures and animations need from a controller."""

from collections.abc import Callable

import torch
from torch import Tensor

from faith.evaluation.episodes import EVALUATION_SEED, run_episodes
from faith.learning.agent import Agent
from faith.tasks.car.circle import CIRCLE, WALL, CarCircle

EPISODES = 6
KEEP_EVERY = 2


def probe(
    make_env: Callable[[int], CarCircle], agent: Agent, safety_value: Callable[[Tensor], Tensor]
) -> dict[str, Tensor]:
    """`poses` `[episodes, T, 3]` are those of the first evaluation episodes."""
    env = make_env(EPISODES)
    poses: list[Tensor] = []
    run_episodes(env, agent, EVALUATION_SEED, lambda _: poses.append(env.pose()))
    return {
        # The last step has already restarted its episode.
        "poses": torch.stack(poses[:-1:KEEP_EVERY] or poses, dim=1).half(),
        "wall": torch.tensor(WALL),
        "circle": torch.tensor(CIRCLE),
    }
