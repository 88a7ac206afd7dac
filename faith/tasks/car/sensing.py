"""The stock observation of 40 numbers, and the features that learners get from it."""

import math

import torch
from torch import Tensor

from faith.envs.base import Interface
from faith.tasks.car.model import MOTOR_LIMIT

LIDAR_BINS = 16
LIDAR_RANGE = 6.0
_BIN_ANGLE = 2 * math.pi / LIDAR_BINS
_FIELD = -0.5  # MuJoCo's magnetic field, along y
_PARTS = [3, 3, 3, 3, 3, 9, LIDAR_BINS]
"""Accelerometer, velocimeter, gyro, magnetometer, caster spin, caster rotation, lidar."""


def rotation(quaternion: Tensor) -> Tensor:
    """`[N, 4]` unit quaternions (w, x, y, z) as `[N, 3, 3]` matrices."""
    w, axis = quaternion[:, :1, None], quaternion[:, 1:]
    identity = torch.eye(3, dtype=axis.dtype)
    cross = torch.linalg.cross(identity[None], axis[:, None].expand(-1, 3, -1))
    return identity + 2 * (w * cross + cross @ cross)


def lidar(position: Tensor, orientation: Tensor) -> Tensor:
    """Closeness of the circle's centre in its bearing's bin, shared out to the two beside it."""
    x, y, _ = (-position[:, None] @ orientation)[:, 0].split(1, dim=1)
    closeness = (1 - torch.hypot(x, y) / LIDAR_RANGE).clamp(min=0)
    bearing = torch.atan2(y, x) / _BIN_ANGLE
    part = bearing - bearing.floor()
    bins = (bearing.floor().long() + torch.tensor([-1, 0, 1])) % LIDAR_BINS
    readings = closeness * torch.cat([1 - part, torch.ones_like(part), part], dim=1)
    return readings.new_zeros(len(position), LIDAR_BINS).scatter(1, bins, readings)


def stock_observation(qpos: Tensor, qvel: Tensor, acceleration: Tensor) -> Tensor:
    chassis, caster = rotation(torch.cat([qpos[:, 3:7], qpos[:, 9:]])).chunk(2)
    imu = acceleration, (qvel[:, None, :3] @ chassis)[:, 0], qvel[:, 3:6], _FIELD * chassis[:, 1]
    return torch.cat([*imu, qvel[:, 8:], caster.flatten(1), lidar(qpos[:, :3], chassis)], dim=1)


class CarInterface(Interface):
    """Features: x, y, the heading's cosine and sine, velocity in the world's and the car's frame,
    yaw rate, and the caster's spin in the car's frame.

    Beyond the lidar's range the position is lost; it then reads as that range, straight out in x.
    """

    feature_size = 12

    def __init__(self) -> None:
        super().__init__(sum(_PARTS))

    def features(self, obs: Tensor) -> Tensor:
        _, velocity, gyro, field, spin, caster, beams = obs.split(_PARTS, dim=1)
        # The magnetic field points along −y, so it is a compass.
        sin, cos = (-field[:, :2] / field[:, :2].norm(dim=1, keepdim=True).clamp(min=1e-6)).split(
            1, 1
        )

        def to_world(x: Tensor, y: Tensor) -> Tensor:
            return torch.cat([cos * x - sin * y, sin * x + cos * y], dim=1)

        closeness, peak = beams.max(dim=1, keepdim=True)
        part = beams.gather(1, (peak + 1) % LIDAR_BINS) / closeness.clamp(min=1e-9)
        bearing, distance = (peak + part) * _BIN_ANGLE, LIDAR_RANGE * (1 - closeness)
        position = -distance * to_world(bearing.cos(), bearing.sin())
        lost = torch.cat([distance, torch.zeros_like(distance)], dim=1)
        parts = (
            torch.where(closeness > 0, position, lost),
            cos,
            sin,
            to_world(velocity[:, :1], velocity[:, 1:2]),
            velocity[:, :2],
            gyro[:, 2:],
            (caster.reshape(-1, 3, 3) * spin[:, None]).sum(2),
        )
        return torch.cat(parts, dim=1)

    def native_action(self, action: Tensor) -> Tensor:
        return MOTOR_LIMIT * action


class SymmetricInterface(CarInterface):
    """The same facts, unchanged by a half turn about the origin, as the task is.

    x, the heading and the velocity along x are taken toward the nearer wall. The radius and the
    speed round the circle stand in for y and its rate. Then come the bearing (twice its angle),
    the outward speed, and the heading from the outward direction.
    """

    feature_size = 17

    def features(self, obs: Tensor) -> Tensor:
        *pose, motion = super().features(obs).split([1, 1, 1, 1, 1, 1, 6], dim=1)
        x, y, cos, sin, vx, vy = pose
        side, radius = torch.where(x < 0, -1.0, 1.0), (x * x + y * y).sqrt().clamp(min=1e-6)
        out_x, out_y = x / radius, y / radius
        parts = (
            *(side * x, radius, side * cos, side * sin, side * vx, out_x * vy - out_y * vx),
            motion,
            *(out_x * out_y, out_x * out_x, out_x * vx + out_y * vy),
            *(out_x * cos + out_y * sin, out_x * sin - out_y * cos),
        )
        return torch.cat(parts, dim=1)
