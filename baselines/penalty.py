"""PPO(β): β·[h]₊ is subtracted from the reward."""

from torch import Tensor

from faith.envs.base import Env
from faith.errors import FaithError
from faith.learning.config import PPOConfig
from faith.learning.objective import Objective
from faith.learning.rollout import Experience


class Penalty(Objective):
    """With a `clearance`, the penalty starts that far outside the unsafe set."""

    def __init__(
        self, env: Env, config: PPOConfig, samples: int, beta: float, clearance: float = 0.0
    ) -> None:
        super().__init__(env, config, samples)
        if beta < 0:
            raise FaithError(f"objective.beta must be at least 0, not {beta}.")
        self.beta, self.clearance = beta, clearance

    def reward(self, seen: Experience) -> Tensor:
        return seen.reward - self.beta * (seen.next_harm + self.clearance).relu()
