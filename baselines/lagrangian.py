"""PPO-Lagrangian (Ray et al., 2019) and PID-Lagrangian (Stooke et al., 2020).

Both limit the mean cost of an episode, which is its steps that end in a violation. The advantage is
(A_r − λ A_c) / (1 + λ), and they differ in how λ follows the cost.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import torch
from torch import Tensor, nn

from faith.envs.base import Env
from faith.errors import FaithError
from faith.learning.config import PPOConfig
from faith.learning.losses import generalised_advantage
from faith.learning.networks import ValueNetwork, scalar
from faith.learning.objective import Objective, standardise
from faith.learning.optimiser import Adam
from faith.learning.rollout import Experience

REMEMBERED_EPISODES = 50
SMOOTHING, DERIVATIVE_DELAY = 0.95, 10
KP_TIMES_HORIZON, KI_TIMES_HORIZON = 5, 0.3


def _require_not_negative(**settings: float) -> None:
    for name, value in settings.items():
        if not 0 <= value < torch.inf:
            raise FaithError(f"objective.{name} must be at least 0, not {value}.")


class EpisodeCost(nn.Module):
    """The mean cost of the latest whole episodes."""

    def __init__(self, envs: int) -> None:
        super().__init__()
        self.running = nn.Buffer(torch.zeros(envs))
        self.whole = nn.Buffer(torch.zeros(envs, dtype=torch.bool))  # seen from its start
        self.mean, self.episodes = scalar(0), scalar(0)

    def update(self, cost: Tensor, ended: Tensor) -> None:
        """Take in a rollout `[T, N]`."""
        running, whole = self.running[: cost.shape[1]], self.whole[: cost.shape[1]]
        total, count = cost.new_zeros(2)
        for paid, ends in zip(cost, ended, strict=True):
            running.add_(paid)
            total, count = total + (running * (ends & whole)).sum(), count + (ends & whole).sum()
            running.mul_(~ends)
            whole.logical_or_(ends)
        earlier = torch.minimum(self.episodes, (REMEMBERED_EPISODES - count).clamp(min=0))
        self.episodes.copy_(earlier + count)
        self.mean.copy_((earlier * self.mean + total) / self.episodes.clamp(min=1))


class Lagrangian(Objective, ABC):
    multiplier: Tensor

    def __init__(self, env: Env, config: PPOConfig, samples: int, cost_limit: float) -> None:
        super().__init__(env, config, samples)
        _require_not_negative(cost_limit=cost_limit)
        self.config, self.cost_limit = config, cost_limit
        self.episode_cost = EpisodeCost(env.num_envs)
        self.value = ValueNetwork(env.obs_size, config.hidden, config.value_gain, config.activation)
        rate = config.value_learning_rate or config.learning_rate
        self.cost_value_optimiser = Adam(
            self.value.parameters(), rate, config.max_grad_norm, config.precondition
        )
        self.returns = nn.Buffer(torch.zeros(samples))

    @abstractmethod
    def follow(self, excess: Tensor) -> None:
        """Move λ, given the mean cost's excess over the limit."""

    def advantage(
        self, task_advantage: Tensor, seen: Experience, normalise: Callable[[Tensor], Tensor]
    ) -> Tensor:
        cost, config = (seen.next_harm > 0).float(), self.config
        self.episode_cost.update(cost, seen.ended)
        if self.episode_cost.episodes:
            self.follow(self.episode_cost.mean - self.cost_limit)
        value, next_value = (self.value(normalise(obs)) for obs in (seen.obs, seen.next_obs))
        costly = generalised_advantage(
            cost, value, next_value, seen.terminated, seen.ended, config.gamma, config.gae_lambda
        )
        self.returns.copy_((costly + value).flatten())
        self.value.rescale(self.returns)
        # A_c keeps its units, or its noise would be magnified where costs are rare.
        penalty = self.multiplier * (costly - costly.mean())
        return (standardise(task_advantage) - penalty) / (1 + self.multiplier)

    def anneal(self, progress: float) -> None:
        self.cost_value_optimiser.anneal(progress)
        self.cost_value_optimiser.refresh_bases()

    def update(self, features: Tensor, rows: Tensor) -> None:
        self.cost_value_optimiser.minimise(self.value.loss(features, self.returns[rows]))

    def statistics(self) -> dict[str, Tensor]:
        return {"schedule/multiplier": self.multiplier.detach()}


class PPOLagrangian(Lagrangian):
    """λ ascends the excess with Adam, by about `multiplier_rate` an iteration."""

    def __init__(
        self, env: Env, config: PPOConfig, samples: int, cost_limit: float, multiplier_rate: float
    ) -> None:
        super().__init__(env, config, samples, cost_limit)
        _require_not_negative(multiplier_rate=multiplier_rate)
        self.multiplier = nn.Parameter(torch.zeros(()))
        self.multiplier_optimiser = Adam([self.multiplier], multiplier_rate)

    @torch.enable_grad()
    def follow(self, excess: Tensor) -> None:
        self.multiplier_optimiser.minimise(-self.multiplier * excess)
        self.multiplier.detach().clamp_(min=0)


class PIDLagrangian(Lagrangian):
    """λ is a PID controller's output, on the smoothed excess. Only a rising cost counts in D.

    A null gain falls with an episode's length. A long episode's cost is large and comes many
    iterations late, and would wind λ up for the rest of the run.
    """

    def __init__(
        self,
        env: Env,
        config: PPOConfig,
        samples: int,
        cost_limit: float,
        kp: float | None,
        ki: float | None,
        kd: float,
    ) -> None:
        super().__init__(env, config, samples, cost_limit)
        kp = KP_TIMES_HORIZON / env.horizon if kp is None else kp
        ki = KI_TIMES_HORIZON / env.horizon if ki is None else ki
        _require_not_negative(kp=kp, ki=ki, kd=kd)
        self.kp, self.ki, self.kd = kp, ki, kd
        self.multiplier, self.integral = scalar(0), scalar(0)
        self.smoothed = nn.Buffer(torch.zeros(DERIVATIVE_DELAY + 1))  # the newest first

    def follow(self, excess: Tensor) -> None:
        newest = excess.lerp(self.smoothed[0], SMOOTHING)
        self.smoothed.copy_(torch.cat([newest[None], self.smoothed[:-1]]))
        self.integral.add_(self.ki * excess).clamp_(min=0)
        rise = (newest - self.smoothed[-1]).relu()
        self.multiplier.copy_((self.kp * newest + self.integral + self.kd * rise).relu())
