"""Sets δ from how often the filter nearly fails."""

import torch
from torch import Tensor, nn

NARROWEST, WIDEST = 0.01, 0.12
"""Limits of δ, in harm units."""
VIOLATION_WEIGHT = 10.0
"""A violation counts as this many further near misses."""
MEMORY = 10
"""Iterations over which the rate is averaged."""
MOST_EXCESS = 4.0
"""The rate counts as at most this many times the wanted one."""
GAIN = 10.0
"""With no near miss at all, log δ would fall by about half of this over a run."""


class MarginFeedback(nn.Module):
    """Counts near misses: h using up half of the margin with which a state was last accepted.

    Only what follows an accepted state, under the filter or the backup actor, is the filter's
    fault. The task policy's environments and the others are counted apart, and the worse decides.
    """

    def __init__(self, envs: int, task_envs: int, horizon: int) -> None:
        super().__init__()
        self.groups, self.horizon = [task_envs, envs - task_envs], horizon
        self.answerable, self.missed = (
            nn.Buffer(torch.zeros(envs, dtype=torch.bool)) for _ in range(2)
        )
        self.margin = nn.Buffer(torch.zeros(envs))
        self.counts = nn.Buffer(torch.zeros(2, 2))  # near misses and steps, of each group

    def count(
        self, accepted: Tensor, margin: Tensor, guarded: Tensor, next_harm: Tensor, ended: Tensor
    ) -> None:
        """Take in a rollout `[T, N]`. `guarded` marks the filter's and backup actor's steps."""
        misses, steps = totals = self.margin.new_zeros(2, len(self.margin))
        for t, harm in enumerate(next_harm):
            self.answerable.logical_or_(accepted[t]).logical_and_(guarded[t])
            self.margin.copy_(torch.where(accepted[t], margin[t], self.margin))
            near = self.answerable & (harm > -self.margin.clamp(max=WIDEST) / 2)
            misses += (near & ~self.missed) + VIOLATION_WEIGHT * (self.answerable & (harm > 0))
            steps += self.answerable
            self.missed.logical_and_(~accepted[t]).logical_or_(near)
            self.answerable.logical_and_((harm <= 0) & ~ended[t])
        groups = torch.stack([group.sum(1) for group in totals.split(self.groups, 1)], 1)
        self.counts.lerp_(groups, 1 / MEMORY)

    @property
    def rate(self) -> Tensor:
        """Near misses an episode."""
        return self.horizon * (self.counts[0] / self.counts[1].clamp(min=1)).max()

    def adjusted(self, delta: Tensor, wanted_rate: float, progress: float, step: float) -> Tensor:
        """`delta` after a share `step` of training. The gain falls, so that δ settles."""
        # Or the failures of an untrained filter would be remembered for long after.
        self.counts[0].clamp_(max=MOST_EXCESS * wanted_rate * self.counts[1] / self.horizon)
        error = self.rate / wanted_rate - 1
        return (delta * (GAIN * (1.1 - progress) * step * error).exp()).clamp(NARROWEST, WIDEST)
