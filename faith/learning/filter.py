"""FAITH's three networks: the safety critic, the backup actor and the residual filter."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import relu, silu, softplus

from faith.envs.base import Env
from faith.errors import FaithError
from faith.learning.agent import Shield
from faith.learning.networks import MLP, Normaliser, clip_inward, scalar

RISE_SHARPNESS = 10.0
MAX_ENSEMBLE = 64


class LearnedFilter(Shield):
    """a_exec = clip(a_nom + Δ(s, a_nom)), with the critic and backup actor it is trained from.

    The gains let small networks resolve a boundary far finer than the spread of the states.
    """

    stateless = True

    def __init__(
        self,
        env: Env,
        hidden: Sequence[int] = (64, 64),
        ensemble: int = 1,
        input_gain: float = 3.0,
        correction_gain: float = 10.0,
    ) -> None:
        super().__init__(env)
        if min(input_gain, correction_gain) <= 0:
            raise FaithError("shield.input_gain and shield.correction_gain must be above 0.")
        self.input_gain, self.correction_gain = input_gain, correction_gain
        if not 1 <= ensemble <= MAX_ENSEMBLE:
            raise FaithError(f"shield.ensemble must be from 1 to {MAX_ENSEMBLE}, not {ensemble}.")
        if any(width < 1 for width in hidden):
            raise FaithError(f"Every width in shield.hidden must be at least 1, not {hidden}.")
        both, actions = env.obs_size + env.action_size, env.action_size
        self.critic = nn.ModuleList(self._make_critic(both, hidden) for _ in range(ensemble))
        self.backup = MLP([env.obs_size, *hidden, actions], relu, output_gain=0.01)
        self.residual = MLP([both, *hidden, actions], relu, output_gain=3e-4)
        # Set from the first episodes of training.
        self.normaliser = Normaliser(env.obs_size)
        self.harm_unit, self.action_gain = scalar(1), scalar(1)
        self.delta, self.lambda_max = scalar(0), scalar(1)

    def _make_critic(self, inputs: int, hidden: Sequence[int]) -> MLP:
        return MLP([inputs + 1, *hidden, 1], silu)  # h is a further input

    def critic_outputs(
        self, obs: Tensor, harm: Tensor, action: Tensor, critic: nn.ModuleList | None = None
    ) -> Tensor:
        """Every member's raw output, `[E, B]`; `rise` gives it its meaning."""
        # h is an input because Q − h inherits its kinks, which a smooth network would round off.
        parts = self.normaliser(obs), harm[..., None] / self.harm_unit, self.action_gain * action
        inputs = self.input_gain * torch.cat(parts, dim=-1)
        return torch.stack([member(inputs)[..., 0] for member in critic or self.critic])

    @staticmethod
    def rise(output: Tensor) -> Tensor:
        """Q − h, in standard deviations of h.

        Peak harm is never below present harm. Building that in keeps Q monotone in the action
        where the robot is almost at rest, which is where a free-form critic ripples.
        """
        return softplus(output, beta=RISE_SHARPNESS).square()

    def q(
        self, obs: Tensor, harm: Tensor, action: Tensor, critic: nn.ModuleList | None = None
    ) -> Tensor:
        """Q_h(s, a), in the units of h, as the most pessimistic member predicts it."""
        return harm + self.harm_unit * self.rise(
            self.critic_outputs(obs, harm, action, critic).amax(0)
        )

    def backup_action(self, obs: Tensor) -> Tensor:
        return clip_inward(self.backup(self.normaliser(obs)))

    def corrected(self, obs: Tensor, nominal: Tensor) -> Tensor:
        inputs = torch.cat([self.input_gain * self.normaliser(obs), nominal], dim=-1)
        return clip_inward(nominal + self.correction_gain * self.residual(inputs))

    def forward(self, obs: Tensor, nominal: Tensor, harm: Tensor | None = None) -> Tensor:
        return self.corrected(obs, nominal)
