"""What the real robot can sense, and the features that learners get from it."""

import math
from itertools import accumulate
from typing import Any, NamedTuple

import mujoco
import torch
from torch import Tensor

from faith.envs.base import Interface
from faith.tasks.g1 import zones
from faith.tasks.g1.body import PARTS, Body, constant
from faith.tasks.g1.robot import CONTROL_PERIOD, JOINTS, TOP_COMMAND

GAIT_PERIOD = 0.7
PD_HZ, SCAN_HZ = 1000, 10
"""The rates at which the paper deploys it."""
SECTORS = 16
BEARING_SOFTNESS = 0.02
"""Beams within about this much of the shortest share in the direction of the nearest zone."""


class Observation(NamedTuple):
    """In SI units, each `[N, width]`. Joined in this order, they are the robot's observation."""

    command: Tensor  # forward and leftward speed, yaw rate
    velocity: Tensor  # of the pelvis in the heading frame, from odometry
    height: Tensor
    spin: Tensor  # gyroscope
    gravity: Tensor  # unit vector, in the pelvis's frame
    angles: Tensor
    speeds: Tensor
    targets: Tensor  # the last ones sent
    clock: Tensor  # seconds, from any origin; it paces the gait
    scan_age: Tensor
    scan: Tensor


WIDTHS = 3, 3, 1, 3, 3, len(JOINTS), len(JOINTS), len(JOINTS), 1, 1, zones.BEAMS
_FEATURE_WIDTHS = {
    "command": 3,
    "velocity": 3,
    "height": 1,
    "spin": 3,
    "gravity": 3,
    "offsets": len(JOINTS),
    "speeds": len(JOINTS),
    "last_action": len(JOINTS),
    "phase": 2,
    "feet": 6,
    "distance": 1,
    "toward": 2,
    "approach": 3,
    "reach": 6,
    "closeness": 1,
    "sectors": SECTORS,
}
FEATURES = {
    name: slice(end - width, end)
    for (name, width), end in zip(
        _FEATURE_WIDTHS.items(), accumulate(_FEATURE_WIDTHS.values()), strict=True
    )
}
FEATURE_SIZE = sum(_FEATURE_WIDTHS.values())


class G1Interface(Interface):
    """Features use the observation and the links' geometry; no mass, force or hidden state."""

    feature_size = FEATURE_SIZE

    def __init__(self, model: mujoco.MjModel) -> None:
        super().__init__(sum(WIDTHS))
        self.body = Body(model)
        self.default = constant([joint.default for joint in JOINTS])
        self.span = constant([joint.span for joint in JOINTS])
        self.bearings = zones.bearings()
        self.beams = torch.stack([self.bearings.cos(), self.bearings.sin()])

    def native_action(self, action: Tensor) -> Tensor:
        """Joint targets, in radians."""
        return self.default + self.span * action

    def describe(self) -> dict[str, Any]:
        return {
            "joint_names": [joint.name for joint in JOINTS],
            "stiffness": [joint.motor.stiffness for joint in JOINTS],
            "damping": [joint.motor.damping for joint in JOINTS],
            "torque_limit": [joint.motor.torque_limit for joint in JOINTS],
            "default_pose": [joint.default for joint in JOINTS],
            "control_hz": round(1 / CONTROL_PERIOD),
            "pd_hz": PD_HZ,
            "scan_hz": SCAN_HZ,
            "observation_layout": dict(zip(Observation._fields, WIDTHS, strict=True)),
            "scan_range": zones.RANGE,
            "gait_period": GAIT_PERIOD,
            "command_limit": TOP_COMMAND,
        }

    def features(self, obs: Tensor) -> Tensor:
        seen = Observation(*obs.split(WIDTHS, dim=1))
        return self.features_of(seen, self.body.points(seen.angles, seen.gravity))

    def feet(self, points: Tensor) -> Tensor:
        """The middle of each, `[N, 2, 3]`."""
        return torch.stack([points[foot].mean(0).T for foot in self.body.parts[:2]], dim=1)

    def features_of(self, seen: Observation, points: Tensor) -> Tensor:
        share = (seen.scan * (-1 / BEARING_SOFTNESS)).clamp(min=-1e3).softmax(1)
        toward = (share[:, None] * self.beams).sum(2)
        # With nothing in range, or from inside a zone, the beams cancel and leave no direction.
        toward = toward / toward.square().sum(1, keepdim=True).sqrt().clamp(min=0.5)
        (x, y), (vx, vy, _), (gx, gy, _) = toward.T, seen.velocity.T, seen.gravity.T
        approach = torch.stack([x * vx + y * vy, x * vy - y * vx, x * gx + y * gy], dim=1)
        distance = seen.scan.amin(1, keepdim=True) - seen.scan_age * approach[:, :1]
        along = points[:, 0] * x + points[:, 1] * y + self.body.radii
        reach = torch.stack(
            [along[part].amax(0) for part in [*self.body.parts, slice(None)]], dim=1
        )
        phase = seen.clock * (2 * math.pi / GAIT_PERIOD)
        features = seen._asdict() | {
            "offsets": (seen.angles - self.default) / self.span,
            "last_action": (seen.targets - self.default) / self.span,
            "phase": torch.cat([phase.cos(), phase.sin()], dim=1),
            "feet": self.feet(points).flatten(1),
            "distance": distance,
            "toward": toward,
            "approach": approach,
            "reach": reach,
            "closeness": (2 * (reach[:, -1:] - distance)).exp(),
            "sectors": (-seen.scan.unflatten(1, (SECTORS, -1)).amin(2)).exp(),
        }
        return torch.cat([features[name] for name in FEATURES], dim=1)


class SurroundInterface(G1Interface):
    """Adds how near the body is to what it sees on every side, and how fast that closes."""

    feature_size = FEATURE_SIZE + 2 * SECTORS + len(PARTS)

    def features_of(self, seen: Observation, points: Tensor) -> Tensor:
        # The beams, and the ranges along them, as they are now that the robot has moved on.
        bearings = self.bearings - seen.spin[:, 2:] * seen.scan_age
        (cosine, sine), (vx, vy) = zones.cosine_and_sine(bearings), seen.velocity[:, :2].split(1, 1)
        closing = vx * cosine + vy * sine
        ranges = seen.scan - seen.scan_age * closing

        middles = self.beams.unflatten(1, (SECTORS, -1)).mean(2)[..., None, None]
        along = points[:, 0] * middles[0] + points[:, 1] * middles[1] + self.body.radii
        gaps = ranges.unflatten(1, (SECTORS, -1)).amin(2) - along.amax(1).T
        nearness = (-2 * gaps.clamp(min=-0.5)).exp()

        x, y, _ = torch.stack([points[part].mean(0) for part in self.body.parts], 2)[..., None]
        squares = (ranges * cosine)[:, None].sub(x).square() + (ranges * sine)[:, None].sub(
            y
        ).square()
        further = nearness, nearness * closing.unflatten(1, (SECTORS, -1)).mean(2)
        parts = (-3 * squares.amin(2).sqrt()).exp()
        return torch.cat([super().features_of(seen, points), *further, parts], dim=1)
