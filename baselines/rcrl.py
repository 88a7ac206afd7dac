"""RCRL (Yu et al., 2022) on PPO: the advantage is A_r − λ(s)·A_h, with λ(s) a network."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from faith.envs.base import Env
from faith.errors import FaithError
from faith.learning.config import PPOConfig
from faith.learning.networks import MLP, clip_inward, tanh
from faith.learning.optimiser import Adam

from .reachability import ReachabilityObjective

LOGIT_RANGE = -8.0, 100.0
"""λ grows without bound on infeasible states, and at 0 it would lose its gradient."""


class RCRL(ReachabilityObjective):
    """`multiplier_rate` is the learning rate of λ(s), as a share of the policy's."""

    def __init__(
        self,
        env: Env,
        config: PPOConfig,
        samples: int,
        gamma: float,
        margin: float,
        multiplier_rate: float,
        episodic: bool = False,
    ) -> None:
        super().__init__(env, config, samples, gamma, margin, episodic)
        if multiplier_rate <= 0:
            raise FaithError(f"objective.multiplier_rate must be above 0, not {multiplier_rate}.")
        self.logit = MLP([env.obs_size, *config.hidden, 1], tanh, output_gain=0.01)
        self.multiplier_optimiser = Adam(
            self.logit.parameters(), multiplier_rate * config.learning_rate
        )
        self.last_multipliers = torch.zeros(1)

    def multiplier(self, features: Tensor) -> Tensor:
        low, high = LOGIT_RANGE
        middle, reach = (high + low) / 2, (high - low) / 2
        logit = self.logit(features)[..., 0]
        return softplus(middle + reach * clip_inward((logit - middle) / reach))

    def combine(self, task: Tensor, harm: Tensor, value: Tensor, features: Tensor) -> Tensor:
        weight = self.last_multipliers = self.multiplier(features)
        return (task - weight * harm) / (1 + weight)

    def anneal(self, progress: float) -> None:
        super().anneal(progress)
        self.multiplier_optimiser.anneal(progress)

    def update(self, features: Tensor, rows: Tensor) -> None:
        super().update(features, rows)
        violation = self.returns[rows] + self.margin
        self.multiplier_optimiser.minimise(-(self.multiplier(features) * violation).mean())

    def statistics(self) -> dict[str, Tensor]:
        """λ over the states of the last rollout."""
        capped = self.last_multipliers >= LOGIT_RANGE[1]
        return {
            "schedule/multiplier": self.last_multipliers.mean(),
            "schedule/multiplier_capped_share": capped.float().mean(),
        }
