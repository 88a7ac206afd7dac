"""PointGoal1's lidars, and the features that learners get from the stock observation."""

import math

import torch
from torch import Tensor

from faith.envs.base import Interface
from faith.tasks.benchmark.point_robot import FORCE_LIMIT

BINS, RANGE = 16, 3.0
PARTS = [3, 3, 3, 3, BINS, BINS, BINS]
"""Accelerometer, velocimeter, gyro, magnetometer, and the goal's, hazards' and vase's lidars."""
COASTING_SECONDS = 0.0, 0.15, 0.4
_BIN_ANGLE = 2 * math.pi / BINS


def lidar(ahead: Tensor, left: Tensor) -> Tensor:
    """`[N, BINS]` of things `[N, K]`. Each shows in its bearing's bin, and partly in two more."""
    closeness = (1 - torch.hypot(ahead, left) / RANGE).clamp(min=0)[..., None]
    middles = torch.arange(BINS, device=ahead.device) + 0.5
    bearing = torch.atan2(left, ahead)[..., None] / _BIN_ANGLE
    bins_away = ((bearing - middles + BINS / 2) % BINS - BINS / 2).abs()
    return (closeness * (1.5 - bins_away).clamp(0, 1)).amax(1)


def _located(beams: Tensor) -> tuple[Tensor, Tensor]:
    """What each bin shows, ahead and to the left. It is exact where that thing stands alone."""
    after, before = beams.roll(-1, 1), beams.roll(1, 1)
    bins = torch.arange(BINS, device=beams.device) + (after + 1e-6) / (after + before + 2e-6)
    distance = RANGE * (1 - beams)
    return distance * (bins * _BIN_ANGLE).cos(), distance * (bins * _BIN_ANGLE).sin()


def _nearest(ahead: Tensor, left: Tensor) -> list[Tensor]:
    """The distance to the nearest of the points, and its direction."""
    distance, at = (ahead * ahead + left * left).sqrt().clamp(min=1e-6).min(1, keepdim=True)
    return [distance, ahead.gather(1, at) / distance, left.gather(1, at) / distance]


def features_of(velocity: Tensor, goal_beams: Tensor, hazard_beams: Tensor) -> Tensor:
    """Velocity, the goal, nearness in each bin, and the nearest hazard now and after coasting."""
    (ahead, left), (forward, leftward) = _located(hazard_beams), velocity.split(1, dim=1)
    parts = [velocity, *_nearest(*_located(goal_beams)), hazard_beams.square().square().square()]
    for seconds in COASTING_SECONDS:
        distance, cos, sin = _nearest(ahead - seconds * forward, left - seconds * leftward)
        parts += distance.clamp(max=1), cos, sin, cos * forward + sin * leftward
    return torch.cat(parts, dim=1)


class PointInterface(Interface):
    """The gyro and accelerometer are left out: the turning motor chatters, and they show that."""

    feature_size = 5 + BINS + 4 * len(COASTING_SECONDS)

    def __init__(self) -> None:
        super().__init__(sum(PARTS))

    def features(self, obs: Tensor) -> Tensor:
        _, velocity, _, _, goal, hazards, _ = obs.split(PARTS, dim=1)
        return features_of(velocity[:, :2], goal, hazards)

    def native_action(self, action: Tensor) -> Tensor:
        return torch.stack([FORCE_LIMIT * action[:, 0], action[:, 1]], dim=1)
