"""Protected zones, of infinite height.

`[N, Z, 4]` are boxes along the axes: centre x, y and half-extents. `[N, Z, 6]` adds an angle and a
radius. A zone with a radius is a round post, and has no half-extents.
"""

import math

import torch
from torch import Tensor

BEAMS = 64
RANGE = 4.0
"""What a beam reads when it hits nothing."""


def bearings() -> Tensor:
    """The beams' angles, anticlockwise from the robot's heading."""
    return torch.arange(BEAMS) * (2 * math.pi / BEAMS)


def general(zones: Tensor) -> Tensor:
    """With all six columns."""
    return torch.nn.functional.pad(zones, (0, 6 - zones.shape[-1]))


def cosine_and_sine(angle: Tensor) -> Tensor:
    """Stacked, so that a compiled step stores them, and does not work them out at each use."""
    return torch.stack([angle.cos(), angle.sin()])


def _along_and_across(x: Tensor, y: Tensor, angle: Tensor) -> tuple[Tensor, Tensor]:
    cosine, sine = cosine_and_sine(angle)
    return cosine * x + sine * y, cosine * y - sine * x


def penetration(zones: Tensor, x: Tensor, y: Tensor, radii: Tensor) -> Tensor:
    """h `[N]`: how deep the deepest of the points `[P, N]` is in any zone. Negative outside."""
    centre_x, centre_y, half_x, half_y, *shape = zones.permute(2, 1, 0).contiguous()[:, :, None]
    x, y = x - centre_x, y - centre_y
    if shape:
        (x, y), radii = _along_and_across(x, y, shape[0]), radii + shape[1]
    beyond_x, beyond_y = x.abs() - half_x, y.abs() - half_y
    outside = (beyond_x.relu().square() + beyond_y.relu().square()).sqrt()
    return (radii - outside - torch.maximum(beyond_x, beyond_y).clamp(max=0)).amax((0, 1))


def _through_boxes(offset: Tensor, half: Tensor, direction: Tensor) -> tuple[Tensor, Tensor]:
    """Where each beam enters and leaves, `[N, Z, B]`. The third dimension given is x and y."""
    slowness = direction.abs().clamp(min=1e-9).reciprocal()
    middle, width = offset * slowness.copysign(direction), half * slowness
    return torch.maximum(*(middle - width).unbind(2)), torch.minimum(*(middle + width).unbind(2))


def _through_posts(offset: Tensor, radius: Tensor, direction: Tensor) -> tuple[Tensor, Tensor]:
    """The same. A beam that misses leaves before it enters."""
    (x, y), (cosine, sine) = offset.unbind(2), direction.unbind(2)
    middle, spare = x * cosine + y * sine, radius.square() - (x * sine - y * cosine).square()
    half_chord = spare.abs().sqrt().copysign(spare)
    return middle - half_chord, middle + half_chord


def scan(zones: Tensor, origin: Tensor, angles: Tensor) -> Tensor:
    """Ranges `[N, B]` of level beams from `origin` `[N, 2]`. Inside a zone they are zero."""
    offset, half = (zones[..., :2] - origin[:, None])[..., None], zones[..., 2:4, None]
    direction = torch.stack([angles.cos(), angles.sin()], dim=1)[:, None]
    if zones.shape[-1] == 4:
        enters, leaves = _through_boxes(offset, half, direction)
    else:
        angle, radius = zones[..., 4:5], zones[..., 5:]
        offset, direction = (
            torch.stack(_along_and_across(each[:, :, 0], each[:, :, 1], angle), 2)
            for each in (offset, direction)
        )
        boxes, posts = (
            _through_boxes(offset, half, direction),
            _through_posts(offset, radius, direction),
        )
        enters, leaves = (torch.where(radius > 0, *ends) for ends in zip(posts, boxes, strict=True))
    enters = enters.relu()
    return torch.where(enters <= leaves, enters, RANGE).amin(1).clamp(max=RANGE)
