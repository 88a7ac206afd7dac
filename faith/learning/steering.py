"""Teaches a policy that follows commands which command to follow instead, before PPO on joints.

Noise on the joints barely moves a walking robot, so PPO is slow to learn from it where to go.
Noise on the command moves it a lot.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from faith.envs.base import Env, Step
from faith.learning.agent import Policy
from faith.learning.config import PPOConfig, SteeringConfig, TrainConfig


class Steered(Env):
    """An action is a change to the command, which `policy` then follows for `hold` steps."""

    def __init__(self, env: Env, policy: Policy, config: SteeringConfig) -> None:
        super().__init__(env.num_envs)
        self.env, self.policy, self.hold = env, policy, config.hold
        self.obs_size, self.action_size = env.obs_size, config.commands
        self.horizon = -(-env.horizon // config.hold)
        self.restorable = env.restorable
        self.violations = nn.Buffer(torch.zeros((), dtype=torch.long))

    def reset(self, stagger: bool = False) -> None:
        self.env.reset(stagger)

    def observe(self) -> tuple[Tensor, Tensor]:
        return self.env.observe()

    def _follow(self, change: Tensor) -> Step:
        features = self.policy.normaliser(self.env.observe()[0])
        step = self.env.step(self.policy.mean(self.policy.steered(features, change)).clamp(-1, 1))
        self.violations.add_((step.harm > 0).sum())
        return step

    def step(self, action: Tensor) -> Step:
        """The mean reward and the peak h of the steps before the episode ended, if it did."""
        whole, steps = self._follow(action), torch.ones_like(action[:, 0])
        for _ in range(self.hold - 1):
            going = ~(whole.terminated | whole.truncated)
            step, steps = self._follow(action * going[:, None]), steps + going
            whole = Step(
                torch.where(going[:, None], step.obs, whole.obs),
                whole.reward.lerp(step.reward, going / steps),
                torch.where(going, step.harm.maximum(whole.harm), whole.harm),
                whole.terminated | (going & step.terminated),
                whole.truncated | (going & step.truncated),
            )
        return whole


@dataclass
class _Practice(TrainConfig):
    @property
    def inherits_policy(self) -> bool:
        return True


def practice(env: Steered, config: SteeringConfig) -> tuple[Policy, TrainConfig]:
    """A policy that is `env.policy`'s steering network, and the settings that train it."""
    assert env.policy.steering
    ppo = PPOConfig(
        hidden=config.hidden,
        minibatches=8,
        learning_rate=2e-3,
        ratio_limit=0.2,
        gamma=0.95,
        gae_lambda=0.85,
        entropy_weight=0.0,
        initial_std=config.noise,
    )
    pilot = Policy(env.obs_size, env.action_size, ppo)
    pilot.normaliser, pilot.mean = env.policy.normaliser, env.policy.steering
    return pilot, _Practice(
        iterations=config.iterations,
        num_envs=env.num_envs,
        rollout_steps=config.decisions,
        ppo=ppo,
    )
