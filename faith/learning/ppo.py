"""The one PPO. It sees nominal actions and whatever trajectory the shield made of them."""

import math

import torch
from torch import Tensor, nn

from faith.learning import losses
from faith.learning.accelerate import Accelerator
from faith.learning.agent import Policy
from faith.learning.config import PPOConfig
from faith.learning.networks import ValueNetwork, scalar
from faith.learning.objective import Objective, standardise
from faith.learning.optimiser import Adam
from faith.learning.rollout import Rollout

ROWS_IN_CACHE = 2048
"""A CPU works through a minibatch far above this size quicker in parts."""
PACE_CHANGE = 0.9, 1.1
"""The most that `ratio_limit` changes the rate in one iteration."""


def _part_size(rows: int, device: torch.device) -> int:
    if device.type != "cpu" or rows < 4 * ROWS_IN_CACHE:
        return rows
    sizes = range(ROWS_IN_CACHE, ROWS_IN_CACHE // 4, -1)
    return next((size for size in sizes if rows % size == 0), rows)


class PPO(nn.Module):
    def __init__(
        self,
        policy: Policy,
        objective: Objective,
        rollout: Rollout,
        task_envs: int,
        config: PPOConfig,
        accelerate: Accelerator,
    ) -> None:
        super().__init__()
        self.config, self.task_envs = config, task_envs
        self.policy, self.objective, self.rollout = policy, objective, rollout
        self.value = ValueNetwork(
            len(policy.normaliser.mean), config.hidden, config.value_gain, config.activation
        )
        self.policy_optimiser, self.value_optimiser = (
            Adam(network.parameters(), rate, config.max_grad_norm, config.precondition)
            for network, rate in (
                (policy, config.learning_rate),
                (self.value, config.value_learning_rate or config.learning_rate),
            )
        )
        self.clip, self.entropy_weight = scalar(config.clip), scalar(config.entropy_weight)
        self.samples = rollout.steps * task_envs
        self.values = nn.Buffer(torch.zeros(2, rollout.steps, task_envs))
        self.advantages = nn.Buffer(torch.zeros(self.samples))
        self.returns = nn.Buffer(torch.zeros(self.samples))
        self.rows = nn.Buffer(torch.zeros(self.samples // config.minibatches, dtype=torch.long))
        self.ratio_error = scalar(0)
        self.pace = nn.Buffer(torch.ones(1 if config.ratio_limit else 0))
        # The rows that one pass of the networks takes. Written anew before it is read.
        self.part = self.rows.new_zeros(_part_size(len(self.rows), self.rows.device))
        self.predict_part = accelerate(self._predict_part)
        self.accumulate_part = accelerate(self._accumulate_part)
        self.finish_parts = accelerate(self._finish_parts)
        self.update_minibatch = (
            accelerate(self._update_minibatch)
            if len(self.part) == len(self.rows)
            else self._update_in_parts
        )

    def update(self, progress: float) -> None:
        for learner in (self.policy_optimiser, self.value_optimiser, self.objective):
            learner.anneal(progress)
        if limit := self.config.ratio_limit:
            self.pace.mul_((limit / self.ratio_error).clamp(*PACE_CHANGE)).clamp_(max=1)
            self.policy_optimiser.rate.mul_(self.pace[0])
        if progress < self.config.value_warmup:
            self.policy_optimiser.rate.zero_()
        for optimiser in (self.policy_optimiser, self.value_optimiser):
            optimiser.refresh_bases()
        if until := self.config.entropy_until:
            self.entropy_weight.fill_(self.config.entropy_weight * max(1 - progress / until, 0))
        self.estimate_advantages()
        for _ in range(self.config.epochs):
            order = torch.randperm(self.samples, device=self.rows.device)
            for rows in order.split(len(self.rows))[: self.config.minibatches]:
                self.rows.copy_(rows)
                self.update_minibatch()
        if self.config.max_std:
            self.policy.log_std.detach().clamp_(max=math.log(self.config.max_std))

    def _place(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The step and the environment of each row."""
        return rows // self.task_envs, rows % self.task_envs

    @torch.no_grad()
    def _predict_part(self) -> None:
        seen, at = self.rollout.experience(), self._place(self.part)
        obs = torch.stack([seen.obs[at], seen.next_obs[at]])
        self.values[:, at[0], at[1]] = self.value(self.policy.normaliser(obs))

    @torch.no_grad()
    def estimate_advantages(self) -> None:
        for first in range(0, self.samples, len(self.part)):
            torch.arange(first, first + len(self.part), out=self.part).clamp_(max=self.samples - 1)
            self.predict_part()
        seen, (value, next_value) = self.rollout.experience(self.task_envs), self.values
        advantage = losses.generalised_advantage(
            self.objective.reward(seen),
            value,
            next_value,
            seen.terminated,
            seen.ended,
            self.config.gamma,
            self.config.gae_lambda,
        )
        self.returns.copy_((advantage + value).flatten())
        self.value.rescale(self.returns)
        advantage = self.objective.advantage(advantage, seen, self.policy.normaliser)
        self.advantages.copy_(standardise(advantage).flatten())

    def _features(self, rows: Tensor) -> Tensor:
        return self.policy.normaliser(self.rollout.experience().obs[self._place(rows)])

    def _losses(self, rows: Tensor) -> dict[Adam, Tensor]:
        policy, seen, at = self.policy, self.rollout.experience(), self._place(rows)
        mean = policy.mean_action(features := self._features(rows))
        ratio = (policy.log_prob(mean, seen.sample[at]) - seen.log_prob[at]).exp()
        self.ratio_error.copy_((ratio.detach() - 1).abs().mean())
        surrogate = losses.clipped_surrogate(ratio, self.advantages[rows], self.clip)
        entropy = policy.log_std.mean() if self.config.mean_entropy else policy.log_std.sum()
        loss = surrogate - self.entropy_weight * entropy
        if self.config.bounds_weight:
            loss = loss + self.config.bounds_weight * losses.bounds_loss(mean)
        value_loss = self.value.loss(features, self.returns[rows])
        return {self.policy_optimiser: loss, self.value_optimiser: value_loss}

    def _update_minibatch(self) -> None:
        for optimiser, loss in self._losses(self.rows).items():
            optimiser.minimise(loss)
        self.objective.update(self._features(self.rows), self.rows)

    def _update_in_parts(self) -> None:
        for rows in self.rows.split(len(self.part)):
            self.part.copy_(rows)
            self.accumulate_part()
        self.finish_parts()

    def _accumulate_part(self) -> None:
        for optimiser, loss in self._losses(self.part).items():
            optimiser.accumulate(loss * (len(self.part) / len(self.rows)))

    def _finish_parts(self) -> None:
        for optimiser in (self.policy_optimiser, self.value_optimiser):
            optimiser.minimise_accumulated()
        self.objective.update(self._features(self.rows), self.rows)

    def statistics(self) -> dict[str, Tensor]:
        return self.objective.statistics() | {
            "loss/policy": self.policy_optimiser.loss,
            "loss/value": self.value_optimiser.loss,
            "policy/ratio_error": self.ratio_error,
            "policy/std": self.policy.log_std.detach().exp().mean(),
        }
