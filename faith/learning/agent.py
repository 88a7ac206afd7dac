"""What is deployed: a task policy and the shield between it and the environment."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from faith.envs.base import Env
from faith.errors import FaithError
from faith.learning.config import PPOConfig, PriorConfig
from faith.learning.networks import ACTIVATIONS, MLP, Normaliser

STEERING_REACH = 3.0
"""The greatest change to a command, in its standard deviations."""


class Shield(nn.Module):
    """Turns nominal actions into executed ones. This one changes nothing."""

    exportable = True
    stateless = False
    """Whether an action follows from its own observation and nominal action alone."""

    def __init__(self, env: Env) -> None:
        super().__init__()

    def begin(self, obs: Tensor) -> None:
        """Called with the first observations of a batch of evaluation episodes."""

    def steer(self, obs: Tensor) -> Tensor:
        """What the policy is shown, for a shield that acts before it."""
        return obs

    def forward(self, obs: Tensor, nominal: Tensor, harm: Tensor | None = None) -> Tensor:
        """`harm` is absent in an export, so a shield that needs it is not `exportable`."""
        return nominal

    def slowest(self, obs: Tensor, nominal: Tensor, harm: Tensor) -> Tensor:
        """The same action with no shortcut taken, which is what a control loop must allow for."""
        return self(obs, nominal, harm)


class Policy(nn.Module):
    """A Gaussian over nominal actions."""

    def __init__(self, obs_size: int, action_size: int, config: PPOConfig) -> None:
        super().__init__()
        self.normaliser = Normaliser(obs_size)
        sizes = [obs_size, *config.hidden, action_size]
        self.mean = MLP(sizes, ACTIVATIONS[config.activation], output_gain=0.01)
        self.log_std = nn.Parameter(torch.full((action_size,), config.initial_std).log())
        self.steering: MLP | None = None
        if commands := config.steering.commands:
            if commands > obs_size:
                raise FaithError(f"ppo.steering.commands exceeds the {obs_size} features.")
            sizes = [obs_size, *config.steering.hidden, commands]
            self.steering = MLP(sizes, ACTIVATIONS["silu"], output_gain=0.01)

    @staticmethod
    def steered(features: Tensor, change: Tensor) -> Tensor:
        """Standardised `features`, with a `change` in [-1, 1] to the first of them."""
        command, rest = features.tensor_split([change.shape[-1]], dim=-1)
        return torch.cat([command + STEERING_REACH * change, rest], dim=-1)

    def mean_action(self, features: Tensor) -> Tensor:
        if self.steering:
            features = self.steered(features, self.steering(features).clamp(-1, 1))
        return self.mean(features)

    def forward(self, obs: Tensor) -> Tensor:
        """The deterministic nominal action."""
        return self.mean_action(self.normaliser(obs)).clamp(-1, 1)

    @torch.no_grad()
    def adopt(self, prior: PriorConfig) -> None:
        self.mean.layers[-1][-1] = prior.mean
        self.log_std.fill_(prior.std).log_()

    def log_prob(self, mean: Tensor, sample: Tensor) -> Tensor:
        """Log density, less the constant that cancels in a ratio."""
        distance = (sample - mean) * (-self.log_std).exp()
        return -(distance.square() / 2 + self.log_std).sum(-1)

    def sample(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        """An unclipped draw and its log density."""
        mean = self.mean_action(self.normaliser(obs))
        sample = mean + self.log_std.exp() * torch.randn(mean.shape, device=mean.device)
        return sample, self.log_prob(mean, sample)


class FixedPolicy(nn.Module):
    """Any function to nominal actions. It is not trained, only explored around, by `noise`."""

    def __init__(self, act: Callable[[Tensor], Tensor], noise: float) -> None:
        super().__init__()
        self.act, self.noise = act, noise

    def forward(self, obs: Tensor) -> Tensor:
        return self.act(obs)

    def sample(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        action = self.act(obs)
        # Noise of every size down to none, since it is deployed with none.
        size = self.noise * torch.rand_like(action[:, :1])
        return action + size * torch.randn_like(action), torch.zeros_like(action[:, 0])


class Agent(nn.Module):
    def __init__(self, policy: Policy | FixedPolicy, shield: Shield) -> None:
        super().__init__()
        self.policy = policy
        self.shield = shield

    def nominal(self, obs: Tensor) -> Tensor:
        return self.policy(self.shield.steer(obs))

    def forward(self, obs: Tensor) -> Tensor:
        return self.shield(obs, self.nominal(obs))
