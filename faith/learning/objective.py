"""What advantage PPO sees."""

from collections.abc import Callable

from torch import Tensor, nn

from faith.envs.base import Env
from faith.learning.config import PPOConfig
from faith.learning.rollout import Experience


def standardise(advantage: Tensor) -> Tensor:
    return (advantage - advantage.mean()) / advantage.std(correction=0).clamp(min=1e-30)


class Objective(nn.Module):
    """The task reward alone, as in FAITH. Baselines override the hooks. Shapes are `[T, B]`."""

    def __init__(self, env: Env, config: PPOConfig, samples: int) -> None:
        """`samples` is T × B."""
        super().__init__()

    def reward(self, seen: Experience) -> Tensor:
        return seen.reward

    def advantage(
        self, task_advantage: Tensor, seen: Experience, normalise: Callable[[Tensor], Tensor]
    ) -> Tensor:
        """Called once an iteration, before the minibatches."""
        return task_advantage

    def anneal(self, progress: float) -> None:
        """Set the learning rates of whatever learns beside the policy."""

    def update(self, features: Tensor, rows: Tensor) -> None:
        """One step of that learning, on the `rows` of the flattened rollout."""

    def statistics(self) -> dict[str, Tensor]:
        """For the learning curve."""
        return {}
