"""The state of an episode, and what follows from it alone, whichever simulator moved it."""

from typing import NamedTuple

import torch
from torch import Tensor

from faith.tasks.g1 import body, imperfect, robot, zones
from faith.tasks.g1.sensing import G1Interface, Observation


class Sensed(NamedTuple):
    scan: Tensor
    features: Tensor
    harm: Tensor
    feet: Tensor  # [N, 2, 3], in the world


class State(NamedTuple):
    qpos: Tensor
    qvel: Tensor
    zones: Tensor
    command: Tensor
    clock: Tensor
    flaws: Tensor  # steps a scan is held, its noise, the delay, and in a room which robot it is
    targets: Tensor
    scan: Tensor
    scan_steps: Tensor  # since it was taken
    driver: Tensor  # these two have no columns, except in a room
    biases: Tensor

    def observation(self, heading: Tensor | None = None) -> Observation:
        heading = body.heading(self.qpos[:, 3:7]) if heading is None else heading
        return Observation(
            self.command,
            body.turn(self.qvel[:, :3], -heading),
            self.qpos[:, 2:3],
            self.qvel[:, 3:6],
            body.gravity(self.qpos[:, 3:7]),
            self.qpos[:, 7:],
            self.qvel[:, 6:],
            self.targets,
            self.clock,
            self.scan_steps * robot.CONTROL_PERIOD,
            self.scan,
        )

    def world(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """x, y and z `[P, N]` of `points` `[P, 3, N]` in the heading frame."""
        angle, origin = body.heading(self.qpos[:, 3:7]), self.qpos[:, :3].T.contiguous()
        (x, y, z), (cosine, sine) = points.unbind(1), zones.cosine_and_sine(angle)
        return origin[0] + cosine * x - sine * y, origin[1] + sine * x + cosine * y, origin[2] + z

    def sensed(
        self, sensing: G1Interface, scan_errors: Tensor | float = 0.0, errors: Tensor | None = None
    ) -> Sensed:
        """A new scan is taken where `scan_steps` is zero. Beams that hit nothing have no error.

        `errors` are those of the other sensors. They reach the features, and not h.
        """
        heading = body.heading(self.qpos[:, 3:7])
        ranges = zones.scan(self.zones, self.qpos[:, :2], heading[:, None] + sensing.bearings)
        ranges = (ranges + scan_errors * (ranges < zones.RANGE)).clamp(0, zones.RANGE)
        scan = torch.where(self.scan_steps == 0, ranges, self.scan)
        seen = self.observation(heading)._replace(scan=scan)
        points = sensing.body.points(seen.angles, seen.gravity)
        x, y, _ = self.world(points)
        feet = self.qpos[:, None, :3] + body.turn(sensing.feet(points), heading)
        harm = zones.penetration(self.zones, x, y, sensing.body.radii)
        if errors is not None and errors.shape[1]:
            wrong = imperfect.by_sensor(errors).items()
            seen = seen._replace(**{name: getattr(seen, name) + error for name, error in wrong})
            seen = seen._replace(gravity=seen.gravity / seen.gravity.norm(dim=1, keepdim=True))
            points = sensing.body.points(seen.angles, seen.gravity)
        return Sensed(scan, sensing.features_of(seen, points), harm, feet)
