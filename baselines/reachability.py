"""The policy's own safety value V_h, which RCRL and RC-CRPO both steer by."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import torch
from torch import Tensor, nn

from faith.envs.base import Env
from faith.errors import FaithError
from faith.learning.config import PPOConfig
from faith.learning.losses import safety_backup
from faith.learning.networks import ValueNetwork, scalar
from faith.learning.objective import Objective, standardise
from faith.learning.optimiser import Adam
from faith.learning.rollout import Experience


def safety_returns(
    seen: Experience, next_value: Tensor, gamma: float, trace: float, episodic: bool = False
) -> Tensor:
    """λ-returns `[T, B]` of the discounted max backup."""
    is_last = seen.ended if episodic else seen.terminated
    next_value = torch.where(is_last, seen.next_harm, next_value)
    carry = trace * ~seen.ended
    returns = [next_value[-1]]
    for t in reversed(range(len(next_value))):
        future = next_value[t].lerp(returns[-1], carry[t])
        returns.append(safety_backup(seen.harm[t], future, gamma))
    return torch.stack(returns[:0:-1])


class ReachabilityObjective(Objective, ABC):
    """A state counts as safe when V_h + `margin` ≤ 0; `gamma` is γ_h.

    With `episodic`, V_h looks no further than the time limit. Without it, and with γ_h near 1, any
    level above h is almost a fixed point, so V_h stays high long after the policy has become safe.
    """

    def __init__(
        self,
        env: Env,
        config: PPOConfig,
        samples: int,
        gamma: float,
        margin: float,
        episodic: bool = False,
    ) -> None:
        super().__init__(env, config, samples)
        if not (0 <= gamma < 1 and margin >= 0):
            raise FaithError("objective.gamma must be in [0, 1) and objective.margin at least 0.")
        self.gamma, self.trace, self.margin = gamma, config.gae_lambda, scalar(margin)
        self.episodic = episodic
        self.value = ValueNetwork(env.obs_size, config.hidden, config.value_gain)
        self.safety_value_optimiser = Adam(
            self.value.parameters(), config.learning_rate, config.max_grad_norm
        )
        self.returns = nn.Buffer(torch.zeros(samples))

    @abstractmethod
    def combine(self, task: Tensor, harm: Tensor, value: Tensor, features: Tensor) -> Tensor:
        """One advantage from the standardised A_r and A_h, given V_h."""

    def advantage(
        self, task_advantage: Tensor, seen: Experience, normalise: Callable[[Tensor], Tensor]
    ) -> Tensor:
        features = normalise(seen.obs)
        value, next_value = self.value(features), self.value(normalise(seen.next_obs))
        returns = safety_returns(seen, next_value, self.gamma, self.trace, self.episodic)
        self.returns.copy_(returns.flatten())
        self.value.rescale(returns)
        harm_advantage = standardise(returns - value)
        return self.combine(standardise(task_advantage), harm_advantage, value, features)

    def anneal(self, progress: float) -> None:
        self.safety_value_optimiser.anneal(progress)

    def update(self, features: Tensor, rows: Tensor) -> None:
        self.safety_value_optimiser.minimise(self.value.loss(features, self.returns[rows]))
