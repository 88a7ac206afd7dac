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
        self.predict_values = accelerate(self._predict_values)
        self.update_minibatch = accelerate(self._update_minibatch)

    def update(self, progress: float) -> None:
        for learner in (self.policy_optimiser, self.value_optimiser, self.objective):
            learner.anneal(progress)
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

    @torch.no_grad()
    def _predict_values(self) -> None:
        seen = self.rollout.experience(self.task_envs)
        for values, obs in zip(self.values, (seen.obs, seen.next_obs), strict=True):
            values.copy_(self.value(self.policy.normaliser(obs)))

    @torch.no_grad()
    def estimate_advantages(self) -> None:
        self.predict_values()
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

    def _update_minibatch(self) -> None:
        policy, rows, seen = self.policy, self.rows, self.rollout.experience()
        at = rows // self.task_envs, rows % self.task_envs
        features = policy.normaliser(seen.obs[at])
        mean = policy.mean(features)
        ratio = (policy.log_prob(mean, seen.sample[at]) - seen.log_prob[at]).exp()
        self.ratio_error.copy_((ratio.detach() - 1).abs().mean())
        surrogate = losses.clipped_surrogate(ratio, self.advantages[rows], self.clip)
        loss = surrogate - self.entropy_weight * policy.log_std.sum()
        if self.config.bounds_weight:
            loss = loss + self.config.bounds_weight * losses.bounds_loss(mean)
        self.policy_optimiser.minimise(loss)
        self.value_optimiser.minimise(self.value.loss(features, self.returns[rows]))
        self.objective.update(features, rows)

    def statistics(self) -> dict[str, Tensor]:
        return {
            "loss/policy": self.policy_optimiser.loss,
            "loss/value": self.value_optimiser.loss,
            "policy/ratio_error": self.ratio_error,
            "policy/std": self.policy.log_std.detach().exp().mean(),
        }
