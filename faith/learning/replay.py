"""Replay that keeps the rare transitions the safety critic depends on."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from faith.learning.config import ReplayConfig
from faith.learning.rollout import Experience


class Transitions(NamedTuple):
    obs: Tensor  # [B, O]
    sample: Tensor  # [B, A]: the nominal action, before clipping
    action: Tensor  # [B, A]: as executed
    next_obs: Tensor  # [B, O]
    harm: Tensor  # [B], as are the rest
    next_harm: Tensor
    terminated: Tensor
    # Only with a lookahead, where `next_obs` may lie several steps on.
    steps: Tensor | None = None
    harm_between: Tensor | None = None  # the peak over the states that were skipped


def transitions(seen: Experience) -> Transitions:
    return Transitions(*(getattr(seen, name).flatten(0, 1) for name in Transitions._fields[:7]))


def looking_ahead(seen: Experience, followed: Tensor, lookahead: int) -> Transitions:
    """Each transition, carried on through the steps after it that `followed` `[T, N]` marks."""
    continues = torch.cat([followed[1:] & ~seen.ended[:-1], torch.zeros_like(followed[:1])])
    first = torch.arange(len(followed), device=followed.device)[:, None].expand_as(followed)
    last, between = first, seen.harm
    for _ in range(lookahead - 1):
        last = last + continues.gather(0, last)
        between = torch.maximum(between, seen.harm.gather(0, last))
    at = last.flatten(), torch.arange(last.numel(), device=last.device) % last.shape[1]
    return transitions(seen)._replace(
        next_obs=seen.next_obs[at],
        next_harm=seen.next_harm[at],
        terminated=seen.terminated[at],
        steps=(last - first + 1).flatten(),
        harm_between=between.flatten(),
    )


class Replay(nn.Module):
    """Three rings: recent, unsafe and near-boundary transitions.

    Only its own kind displaces a transition, so unsafe ones outlast any stretch of safe training.
    """

    def __init__(
        self, obs_size: int, action_size: int, batch: int, config: ReplayConfig, lookahead: int = 1
    ) -> None:
        super().__init__()
        self.capacity = config.capacity
        self.widths = [
            obs_size,
            action_size,
            action_size,
            obs_size,
            *[1] * (5 if lookahead > 1 else 3),
        ]
        # One spare row a ring takes the writes that are not for it, which keeps shapes fixed.
        self.rows = nn.Buffer(torch.zeros(3 * (self.capacity + 1), sum(self.widths)))
        self.written = nn.Buffer(torch.zeros(3, dtype=torch.long))
        place = (torch.arange(batch) + 0.5) / batch
        unsafe, boundary = place < config.unsafe_share, place > 1 - config.boundary_share
        self.ring_of_slot = nn.Buffer(unsafe.long() + 2 * boundary.long())

    def add(self, batch: Transitions, near_boundary: Tensor, keep: Tensor | None = None) -> None:
        rows = torch.column_stack([field.float() for field in batch if field is not None])
        unsafe = torch.maximum(batch.harm, batch.next_harm) > 0
        belongs = torch.stack([torch.ones_like(unsafe), unsafe, near_boundary])
        belongs = belongs if keep is None else belongs & keep
        rank = belongs.cumsum(1)
        # Of more than a ringful keep the newest, so that no slot is written twice.
        kept = belongs & (rank > rank[:, -1:] - self.capacity)
        slot = torch.where(kept, (self.written[:, None] + rank - 1) % self.capacity, self.capacity)
        for ring in range(3):
            self.rows[ring * (self.capacity + 1) + slot[ring]] = rows * kept[ring, :, None]
        self.written.add_(rank[:, -1])

    def sample(self) -> Transitions:
        """A batch with each ring's share; an empty ring's share goes to the recent one."""
        ring = torch.where(self.written[self.ring_of_slot] > 0, self.ring_of_slot, 0)
        filled = self.written.clamp(max=self.capacity)[ring]
        slot = (torch.rand(len(ring), device=ring.device) * filled).long().minimum(filled - 1)
        rows = self.rows[ring * (self.capacity + 1) + slot]
        obs, sample, action, next_obs, *columns = rows.split(self.widths, dim=1)
        harm, next_harm, terminated, *ahead = (column[:, 0] for column in columns)
        return Transitions(obs, sample, action, next_obs, harm, next_harm, terminated > 0, *ahead)
