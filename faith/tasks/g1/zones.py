"""Protected zones: boxes of infinite height, `[N, Z, 4]` as centre x, y and half-extents."""

import math

import torch
from torch import Tensor

BEAMS = 64
RANGE = 4.0
"""What a beam reads when it hits nothing."""


def bearings() -> Tensor:
    """The beams' angles, anticlockwise from the robot's heading."""
    return torch.arange(BEAMS) * (2 * math.pi / BEAMS)


def penetration(zones: Tensor, x: Tensor, y: Tensor, radii: Tensor) -> Tensor:
    """h `[N]`: how deep the deepest of the points `[P, N]` is in any zone. Negative outside."""
    centre_x, centre_y, half_x, half_y = zones.permute(2, 1, 0).contiguous()[:, :, None]
    beyond_x, beyond_y = (x - centre_x).abs() - half_x, (y - centre_y).abs() - half_y
    outside = (beyond_x.relu().square() + beyond_y.relu().square()).sqrt()
    return (radii - outside - torch.maximum(beyond_x, beyond_y).clamp(max=0)).amax((0, 1))


def scan(zones: Tensor, origin: Tensor, angles: Tensor) -> Tensor:
    """Ranges `[N, B]` of level beams from `origin` `[N, 2]`. Inside a zone they are zero."""
    offset, half = (zones[..., :2] - origin[:, None])[..., None], zones[..., 2:, None]
    direction = torch.stack([angles.cos(), angles.sin()], dim=1)[:, None]
    slowness = direction.abs().clamp(min=1e-9).reciprocal()
    middle, width = offset * slowness.copysign(direction), half * slowness
    enters = torch.maximum(*(middle - width).unbind(2)).relu()
    leaves = torch.minimum(*(middle + width).unbind(2))
    return torch.where(enters <= leaves, enters, RANGE).amin(1).clamp(max=RANGE)
