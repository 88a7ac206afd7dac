"""How episodes start. Walking-Avoid and Push-Avoid are two settings of this."""

from dataclasses import dataclass, field, fields

import torch
from torch import Tensor

from faith.errors import FaithError
from faith.tasks.g1.body import turn
from faith.tasks.g1.robot import CONTROL_PERIOD, STANDING_HEIGHT, TOP_COMMAND
from faith.tasks.g1.sensing import GAIT_PERIOD
from faith.tasks.g1.state import State
from faith.tasks.g1.zones import BEAMS


def _between(low: float, high: float, least: float, most: float) -> list[float]:
    return field(default_factory=lambda: [low, high], metadata={"limits": (least, most)})


@dataclass
class Scenario:
    """Each setting is the range of a uniform draw, made once an episode. Angles are in degrees."""

    gap: list[float] = _between(1, 2, 0, 100)
    """From the pelvis to the zone's near face, which is centred on the +x axis."""
    half_extent: list[float] = _between(0.25, 0.75, 0.01, 100)
    heading: list[float] = _between(-180, 180, -180, 180)
    command: list[float] = _between(-1, 1, -TOP_COMMAND, TOP_COMMAND)
    """Forward and leftward speed, each, of a command that is not aimed."""
    yaw_rate: list[float] = _between(-0.5, 0.5, -2, 2)
    """Commanded, in rad/s."""
    aimed_speed: list[float] = _between(1, 1, 0, 2)
    aimed_direction: list[float] = _between(0, 0, -180, 180)
    """The direction of an aimed command at the start, from +x."""
    push: list[float] = _between(0, 0, 0, 10)
    """The first speed of the whole robot, in m/s."""
    push_direction: list[float] = _between(-45, 45, -180, 180)
    scan_steps: list[float] = _between(1, 1, 1, 500)
    """Control steps from one scan to the next, rounded."""
    scan_noise: list[float] = _between(0, 0, 0, 1)
    """Standard deviation of a range, in metres."""
    delay: list[float] = _between(0, 0, 0, 10)
    """Control steps that targets take to reach the motors; it need not be whole."""

    def __post_init__(self) -> None:
        for spec in fields(self):
            given, (least, most) = getattr(self, spec.name), spec.metadata["limits"]
            if len(given) != 2 or not least <= given[0] <= given[1] <= most:
                raise FaithError(
                    f"env.scenario.{spec.name} must be [low, high] within {least} to {most}, "
                    f"not {given}."
                )

    def free_command(self, like: Tensor) -> Tensor:
        """`[N, 3]`, aimed at nothing."""
        planar, yaw_rate = torch.empty_like(like).split(2, dim=1)
        return torch.cat([planar.uniform_(*self.command), yaw_rate.uniform_(*self.yaw_rate)], dim=1)

    def draw(self, count: int, zones: int, aimed_share: float, pose: Tensor) -> State:
        def uniform(ends: list[float], *shape: int) -> Tensor:
            return pose.new_empty(count, *shape).uniform_(*ends)

        def vector(speed: list[float], direction: list[float]) -> Tensor:
            angle = uniform(direction).deg2rad()
            return uniform(speed, 1) * torch.stack([angle.cos(), angle.sin()], dim=1)

        heading = uniform(self.heading).deg2rad()
        qpos, qvel = pose.new_zeros(count, 7 + len(pose)), pose.new_zeros(count, 6 + len(pose))
        qpos[:, 2].fill_(STANDING_HEIGHT)
        qpos[:, 7:] = pose
        qpos[:, 3], qpos[:, 6] = (heading / 2).cos(), (heading / 2).sin()
        qvel[:, :2] = vector(self.push, self.push_direction)

        aimed = turn(vector(self.aimed_speed, self.aimed_direction), -heading)
        command, aims = self.free_command(qvel[:, :3]), uniform([0, 1], 1) < aimed_share
        command[:, :2] = torch.where(aims, aimed.clamp(-TOP_COMMAND, TOP_COMMAND), command[:, :2])

        half = uniform(self.half_extent, zones, 2)
        # Further zones stand on the other sides of the robot: behind, left, right.
        axes = torch.eye(2, device=pose.device)
        sides = torch.stack([axes[0], -axes[0], axes[1], -axes[1]][:zones])
        boxes = torch.cat([sides * (uniform(self.gap, zones, 1) + half), half], dim=2)

        clock = uniform([0, GAIT_PERIOD / CONTROL_PERIOD], 1).floor() * CONTROL_PERIOD
        held = uniform(self.scan_steps).add(0.5).floor()
        flaws = torch.stack([held, uniform(self.scan_noise), uniform(self.delay)], dim=1)
        unscanned = pose.new_zeros(count, BEAMS), torch.zeros_like(clock)
        none = pose.new_zeros(count, 0)
        return State(qpos, qvel, boxes, command, clock, flaws, qpos[:, 7:], *unscanned, none, none)
