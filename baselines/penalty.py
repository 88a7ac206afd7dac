"""PPO(β): β·[h]₊ is subtracted from the reward."""

from torch import Tensor

from faith.envs.base import Env
from faith.errors import FaithError
from faith.learning.config import PPOConfig
from faith.learning.objective import Objective
from faith.learning.rollout import Experience


class Penalty(Objective):
    """With a `clearance`, the penalty starts that far outside the unsafe set.

    It grows from 0 to β over the share `ramp` of training. At full weight from the start, it can
    teach a policy to stand still before the task has taught it anything.
    """

    def __init__(
        self,
        env: Env,
        config: PPOConfig,
        samples: int,
        beta: float,
        clearance: float = 0.0,
        ramp: float = 0.0,
    ) -> None:
        super().__init__(env, config, samples)
        if beta < 0:
            raise FaithError(f"objective.beta must be at least 0, not {beta}.")
        if not 0 <= ramp < 1:
            raise FaithError(f"objective.ramp must be at least 0 and below 1, not {ramp}.")
        self.beta, self.clearance, self.ramp = beta, clearance, ramp
        self.weight = beta

    def anneal(self, progress: float) -> None:
        if self.ramp:  # a high power, since β can be hundreds of times the reward's scale
            self.weight = self.beta * min(progress / self.ramp, 1) ** 4

    def reward(self, seen: Experience) -> Tensor:
        return seen.reward - self.weight * (seen.next_harm + self.clearance).relu()
