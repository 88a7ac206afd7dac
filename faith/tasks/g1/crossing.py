"""Tells coming back out of a zone from going through it, which h alone cannot."""

import torch
from torch import Tensor

from faith.tasks.g1 import zones

NUDGE = 1e-3
"""In metres, for the slope of the depth."""


def depth(layout: Tensor, place: Tensor) -> Tensor:
    """How deep each `place` `[N, 2]` is in any zone of its `layout`. Negative outside."""
    x, y = place.T[:, None]
    return zones.penetration(layout, x, y, place.new_zeros(()))


def way_in(layout: Tensor, place: Tensor) -> Tensor:
    """`[N, 3]`: the inward normal of the nearest face, and where the face lies along it."""
    nudges = NUDGE * torch.eye(2, device=place.device)
    slope = torch.stack([depth(layout, place + n) - depth(layout, place - n) for n in nudges], 1)
    normal = torch.nn.functional.normalize(slope, dim=1)
    face = (normal * place).sum(1) - depth(layout, place)
    return torch.cat([normal, face[:, None]], dim=1)


def past(entry: Tensor, place: Tensor) -> Tensor:
    """How far `place` is beyond the face that `entry` names. Zero where that is all zeros."""
    return ((entry[:, :2] * place).sum(1) - entry[:, 2]).relu()


def follow(entry: Tensor, layout: Tensor, place: Tensor) -> Tensor:
    """Keep in `entry` the face that each pelvis came in by, until it is back on its own side.

    Returns which of them are inside a zone now.
    """
    inside, is_past = depth(layout, place) > 0, past(entry, place) > 0
    entry.mul_(is_past[:, None])
    if len(new := (inside & ~is_past).nonzero()[:, 0]):
        entry[new] = way_in(layout[new], place[new])
    return inside
