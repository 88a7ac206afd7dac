"""The kinds of room. The robot starts at the origin, and its goal lies along +x. In metres."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

ZONES = 8
CLEARANCE = 0.6
"""No zone is nearer than this to the start."""
FAR_AWAY = 100.0
"""Where the zones that a room does not use are."""
WALL = 0.2
"""Half of a wall's thickness."""

Value = Tensor | float
Point = tuple[Value, Value]


class Layout(NamedTuple):
    zones: Tensor  # [N, ZONES, 6]; the first is what a careless driver heads for
    goal: Tensor  # [N, 2]


class Builder:
    """Makes `count` rooms at once, so each number is `[N]`."""

    def __init__(self, count: int, like: Tensor, door: list[float]) -> None:
        self.zero, self.door = like.new_zeros(count), door

    def uniform(self, low: Value, high: Value) -> Tensor:
        return low + (high - low) * torch.rand_like(self.zero)

    def joined(self, *columns: Value) -> Tensor:
        return torch.stack([self.zero + column for column in columns], dim=1)

    def wall(self, start: Point, end: Point) -> Tensor:
        """Its face runs from `start` to `end`, and its body is on the left of that."""
        (x, y), (dx, dy) = self.joined(*start).T, (self.joined(*end) - self.joined(*start)).T
        angle = torch.atan2(dy, dx)
        centre = x + dx / 2 - WALL * angle.sin(), y + dy / 2 + WALL * angle.cos()
        return self.joined(*centre, torch.hypot(dx, dy) / 2, WALL, angle, 0)

    def obstacle(self, x: Value, y: Value, largest: float = 0.5) -> Tensor:
        """A post the size of a person, or a box at any angle."""
        halves = (self.uniform(0.15, largest) for _ in range(2))
        box = self.joined(x, y, *halves, self.uniform(0, math.pi), 0)
        post = self.joined(x, y, 0, 0, 0, self.uniform(0.15, 0.3))
        return torch.where(self.uniform(0, 1)[:, None] < 0.5, post, box)

    def perhaps(self, zone: Tensor, is_there: Tensor) -> Tensor:
        return torch.where(is_there[:, None], zone, self.unused())

    def unused(self) -> Tensor:
        return self.joined(FAR_AWAY, FAR_AWAY, 0.1, 0.1, 0, 0)

    def room(self, zones: list[Tensor], goal: Point) -> Layout:
        zones = zones + [self.unused()] * (ZONES - len(zones))
        return Layout(torch.stack(zones, dim=1), self.joined(*goal))


def scatter(make: Builder) -> Layout:
    """Three to eight posts and boxes, the first of them in the way."""
    count, nearest = make.uniform(3, ZONES + 1), CLEARANCE + math.hypot(0.5, 0.5)
    zones = [make.obstacle(make.uniform(nearest, 4), make.uniform(-0.3, 0.3))]
    for index in range(2, ZONES + 1):
        zone = make.obstacle(make.uniform(nearest, 6), make.uniform(-2, 2))
        zones.append(make.perhaps(zone, index <= count))
    return make.room(zones, (7.5, make.uniform(-1, 1)))


def corridor(make: Builder) -> Layout:
    """1.2 to 2.2 wide, and closed at the far end. A wide one has an obstacle beside one wall."""
    left, right = (make.uniform(CLEARANCE, 1.1) for _ in range(2))
    walls = [make.wall((-2, left), (7.5, left)), make.wall((7.5, -right), (-2, -right))]
    obstacle = make.obstacle(make.uniform(2, 5), left - 0.2, largest=0.25)
    zones = [
        *walls,
        make.wall((7.5, left), (7.5, -right)),
        make.perhaps(obstacle, left + right > 1.8),
    ]
    return make.room(zones, (6.5, make.uniform(-right, left) / 2))


def doorway(make: Builder) -> Layout:
    """A wall at a slant, with a door that is not quite on the way to the goal."""
    x, y, slant = make.uniform(1.5, 3), make.uniform(-0.4, 0.4), make.uniform(-0.3, 0.3)
    half = make.uniform(*make.door) / 2

    def at(along: Value) -> Point:
        return x + along * slant.sin(), y + along * slant.cos()

    zones = [make.wall(at(4), at(half)), make.wall(at(-half), at(-4))]
    return make.room(zones, (x + 2.5, make.uniform(-0.4, 0.4)))


def corner(make: Builder) -> Layout:
    """Two walls that meet at 70° to 120°, with the goal behind them."""
    x, opening, slant = make.uniform(2, 3.5), make.uniform(0.61, 1.05), make.uniform(-0.25, 0.25)
    left, right = ((x - 4 * a.cos(), 4 * a.sin()) for a in (slant + opening, slant - opening))
    zones = [make.wall(left, (x, 0)), make.wall((x, 0), right)]
    return make.room(zones, (x + 2, make.uniform(-1, 1)))


def funnel(make: Builder) -> Layout:
    """Walls that close in on a short passage as wide as a door."""
    x, y, half = make.uniform(3, 4), make.uniform(-0.4, 0.4), make.uniform(*make.door) / 2
    left, right = y + half, y - half
    zones = [make.wall((0, make.uniform(1.2, 2.5)), (x, left)), make.wall((x, left), (x + 1, left))]
    zones += [
        make.wall((x, right), (0, -make.uniform(1.2, 2.5))),
        make.wall((x + 1, right), (x, right)),
    ]
    return make.room(zones, (x + 2.5, make.uniform(-0.4, 0.4)))


def bend(make: Builder) -> Layout:
    """A corridor that turns left through a right angle, with the goal round the turn."""
    half, x = make.uniform(0.7, 1), make.uniform(2.5, 4)
    inner, outer = (x - half, half), (x + half, -half)
    zones = [make.wall((x + half, 5), outer), make.wall(outer, (-2, -half))]
    zones += [make.wall((-2, half), inner), make.wall(inner, (x - half, 5))]
    return make.room(zones, (x, make.uniform(2, 3.5)))


KINDS: dict[str, Callable[[Builder], Layout]] = {
    kind.__name__: kind for kind in (scatter, corridor, doorway, corner, funnel, bend)
}


def mirrored(layout: Layout, side: Tensor) -> Layout:
    """Reflected in the x axis where `side` `[N]` is −1."""
    (x, y, half_x, half_y, angle, radius), side = layout.zones.unbind(2), side[:, None]
    zones = torch.stack([x, side * y, half_x, half_y, side * angle, radius], dim=2)
    return Layout(zones, torch.cat([layout.goal[:, :1], side * layout.goal[:, 1:]], dim=1))
