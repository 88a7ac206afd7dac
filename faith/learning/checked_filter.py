"""A learned filter that checks its action with the critic, and falls back on the backup actor."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from faith.envs.base import Env
from faith.errors import FaithError
from faith.learning.filter import LearnedFilter
from faith.learning.networks import MLP, clip_inward

HARM_LIMIT = 2.0
"""In harm units. Further than this from the boundary, all states count alike."""
LINEAR_RANGE = 0.5
"""In harm units. Beyond it `compress` grows as a logarithm."""
PEAK_HEADS, PEAK_SOFTNESS = 8, 0.05
WIDEST_MARGIN = 0.5
BACKUP_OVERSHOOT = 0.5
"""An action that only just saturates is pulled off its limit by noise in the critic's slope."""


class Forecast(NamedTuple):
    """What follows an action if the backup actor drives on, in compressed harm."""

    peak: Tensor  # from the next state on
    log_spread: Tensor  # of the amount by which the true peak may exceed `peak`
    nearness: Tensor  # the discounted mean of h, down to a comfortable depth
    motion: Tensor  # the discounted mean of how fast the observation changes


class CheckedFilter(LearnedFilter):
    """Executes the first accepted action on a path from the nominal to the backup action.

    The path leads through the residual filter's correction. If nothing on it is accepted, the
    backup action is executed. The critic reads no h, so an export needs observations alone.
    """

    def __init__(
        self,
        env: Env,
        hidden: Sequence[int] = (64, 64),
        ensemble: int = 1,
        input_gain: float = 1.5,
        correction_gain: float = 3.0,
        reserve: float = 0.5,
        doubling_spread: float = 0.02,
    ) -> None:
        """`reserve` is the share of the backup action's slack that an action must leave.

        `doubling_spread` is the critic's spread, in harm units, at which the margin is twice δ.
        """
        super().__init__(env, hidden, ensemble, input_gain, correction_gain)
        if not 0 <= reserve < 1:
            raise FaithError(f"shield.reserve must be at least 0 and below 1, not {reserve}.")
        if not doubling_spread > 0:
            raise FaithError(f"shield.doubling_spread must be above 0, not {doubling_spread}.")
        # Tensors, so that other values need no new compilation. The config stores them.
        self.reserve, self.doubling_spread = (
            nn.Buffer(torch.tensor(float(n)), persistent=False) for n in (reserve, doubling_spread)
        )

    def _make_critic(self, inputs: int, hidden: Sequence[int]) -> MLP:
        return MLP([inputs, *hidden, PEAK_HEADS + 3], silu, 0.1)

    def backup_action(self, obs: Tensor) -> Tensor:
        return clip_inward(self.backup(self.normaliser(obs)), BACKUP_OVERSHOOT)

    def compress(self, harm: Tensor) -> Tensor:
        """h in harm units, bounded, and finest near 0. It is monotone, so peaks stay peaks."""
        bounded = (harm / self.harm_unit).clamp(-HARM_LIMIT, HARM_LIMIT)
        return LINEAR_RANGE * (bounded / LINEAR_RANGE).asinh()

    def forecasts(
        self, obs: Tensor, action: Tensor, critic: nn.ModuleList | None = None
    ) -> Forecast:
        """Every member's, each part `[E, ...]`."""
        inputs = torch.cat([self.normaliser(obs), self.action_gain * action], dim=-1)
        inputs = self.input_gain * inputs
        outputs = torch.stack([member(inputs) for member in critic or self.critic])
        # The greatest of smooth heads keeps the kinks where one constraint takes over from another.
        peak = PEAK_SOFTNESS * (outputs[..., :PEAK_HEADS] / PEAK_SOFTNESS).logsumexp(-1)
        # The offsets make an untrained critic accept everything, so that training explores.
        return Forecast(peak - 0.6, outputs[..., -1] - 3, outputs[..., -2], outputs[..., -3])

    def forecast(
        self, obs: Tensor, action: Tensor, critic: nn.ModuleList | None = None
    ) -> Forecast:
        """The most pessimistic of the members', part by part."""
        parts = self.forecasts(obs, action, critic)
        return Forecast(*(reduce(torch.maximum, part.unbind()) for part in parts))

    def q(
        self, obs: Tensor, harm: Tensor, action: Tensor, critic: nn.ModuleList | None = None
    ) -> Tensor:
        peak = self.forecast(obs, action, critic).peak
        return torch.maximum(harm, self.harm_unit * LINEAR_RANGE * (peak / LINEAR_RANGE).sinh())

    def margin(self, forecast: Forecast) -> Tensor:
        """δ, widened where the critic has been seen to underestimate."""
        spread = forecast.log_spread.detach().clamp(max=0).exp()
        delta = self.delta / self.harm_unit
        return (delta * (1 + spread / self.doubling_spread)).minimum(delta.clamp(min=WIDEST_MARGIN))

    def reserved(self, backup: Forecast) -> Tensor:
        """The slack to keep, as with a barrier function: the boundary is neared ever slower."""
        return self.reserve * (-backup.peak - self.margin(backup)).clamp(min=0)

    def forward(self, obs: Tensor, nominal: Tensor, harm: Tensor | None = None) -> Tensor:
        corrected, backup = self.corrected(obs, nominal), self.backup_action(obs)
        path = torch.stack([nominal, corrected, corrected.lerp(backup, 1 / 3), backup])
        forecast = self.forecast(obs.expand(len(path), *obs.shape), path)
        reserved = self.reserved(Forecast(*(part[-1] for part in forecast)))
        return first_accepted(path, forecast.peak + self.margin(forecast) + reserved)


def first_accepted(path: Tensor, excess: Tensor) -> Tensor:
    """Where `excess` `[K, B]`, taken as linear along `path` `[K, B, A]`, first falls to 0.

    If it never does, the end of the path.
    """
    before, after = excess[:-1], excess[1:]
    still_rejected = (before <= 0).float().cumsum(0) == 0
    travelled = still_rejected * before / (before - after.clamp(max=0)).clamp(min=1e-9)
    return (path[0] + (travelled[..., None] * (path[1:] - path[:-1])).sum(0)).clamp(-1, 1)
