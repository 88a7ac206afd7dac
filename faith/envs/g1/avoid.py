"""Follow a velocity command, and keep every link out of the zones. Falling is not unsafe."""

from dataclasses import fields

import torch
from torch import Tensor, nn

from faith.cores import cores
from faith.envs.base import Env, Gauge, Step
from faith.envs.g1 import body, reward, robot, sensing, zones
from faith.envs.g1.physics import Motion, Mujoco, Physics
from faith.envs.g1.scenario import TOP_COMMAND, Scenario
from faith.envs.g1.sensing import FEATURES, Observation
from faith.errors import FaithError, did_you_mean

MAX_ZONES = 4
Rows = Tensor | slice


class Avoid(Env):
    """Actions are joint targets at 50 Hz, which `substeps` steps of physics track.

    `aimed_share` of the commands start out toward the first zone, and `command_changes` is the
    chance of a new one at each step. With `down_steps`, an episode is truncated once the robot has
    lain that long, which saves training time.
    """

    action_size = len(robot.JOINTS)
    obs_size = sensing.FEATURE_SIZE
    period = robot.CONTROL_PERIOD

    def __init__(
        self,
        num_envs: int,
        horizon: int = 500,
        scenario: dict[str, list[float]] | None = None,
        aimed_share: float = 0.0,
        command_changes: float = 0.0,
        zone_count: int = 1,
        substeps: int = 4,
        down_steps: int | None = None,
    ) -> None:
        super().__init__(num_envs)
        limits = {
            "horizon": (horizon, 1, 10**6),
            "aimed_share": (aimed_share, 0, 1),
            "command_changes": (command_changes, 0, 1),
            "zone_count": (zone_count, 1, MAX_ZONES),
            "substeps": (substeps, 2, 100),
            "down_steps": (horizon if down_steps is None else down_steps, 1, 10**6),
        }
        for name, (value, least, most) in limits.items():
            if not least <= value <= most:
                raise FaithError(f"env.{name} must be from {least} to {most}, not {value}.")
        for key in (scenario or {}).keys() - (known := [spec.name for spec in fields(Scenario)]):
            raise FaithError(f"Unknown key 'env.scenario.{key}'.{did_you_mean(key, known)}")
        self.scenario, self.aimed_share = Scenario(**scenario or {}), aimed_share
        self.horizon, self.down_steps = horizon, down_steps or horizon
        self.command_changes = command_changes
        simulator = Mujoco(substeps, min(cores(), num_envs))
        self.physics: Physics = simulator
        self.sensing, self.reward = sensing.G1Interface(simulator.model), reward.Reward()
        self.bearings = zones.bearings()

        def buffer(*shape: int) -> Tensor:
            return nn.Buffer(torch.zeros(num_envs, *shape))

        self.qpos, self.qvel = buffer(simulator.model.nq), buffer(simulator.model.nv)
        self.zones, self.command, self.flaws = buffer(zone_count, 4), buffer(3), buffer(3)
        self.targets, self.feet = buffer(self.action_size), buffer(2, 3)
        self.clock, self.scan, self.scan_steps = buffer(1), buffer(zones.BEAMS), buffer(1)
        self.steps, self.steps_down = buffer(), buffer()
        self.features, self.harm = buffer(self.obs_size), buffer()
        self.readings: dict[str, Gauge] = {}

    def interface(self) -> sensing.G1Interface:
        return self.sensing

    def observation(self, rows: Rows = slice(None)) -> Observation:
        qpos, qvel = self.qpos[rows], self.qvel[rows]
        return Observation(
            self.command[rows],
            body.turn(qvel[:, :3], -body.heading(qpos[:, 3:7])),
            qpos[:, 2:3],
            qvel[:, 3:6],
            body.gravity(qpos[:, 3:7]),
            qpos[:, 7:],
            qvel[:, 6:],
            self.targets[rows],
            self.clock[rows],
            self.scan_steps[rows] * robot.CONTROL_PERIOD,
            self.scan[rows],
        )

    def world(self, points: Tensor, rows: Rows = slice(None)) -> tuple[Tensor, Tensor, Tensor]:
        """x, y and z `[P, N]` of `points` `[P, 3, N]` in the heading frame."""
        angle, origin = body.heading(self.qpos[rows, 3:7]), self.qpos[rows, :3].T.contiguous()
        (x, y, z), cosine, sine = points.unbind(1), angle.cos(), angle.sin()
        return origin[0] + cosine * x - sine * y, origin[1] + sine * x + cosine * y, origin[2] + z

    def sense(self, rows: Rows = slice(None)) -> Observation:
        """Bring the scan, the features and h up to date with the state."""
        qpos, boxes = self.qpos[rows], self.zones[rows]
        angles = body.heading(qpos[:, 3:7])[:, None] + self.bearings
        ranges = zones.scan(boxes, qpos[:, :2], angles)
        if self.scenario.scan_noise[1]:
            noise = self.flaws[rows, 1:2] * torch.randn_like(ranges) * (ranges < zones.RANGE)
            ranges = (ranges + noise).clamp(0, zones.RANGE)
        self.scan[rows] = torch.where(self.scan_steps[rows] == 0, ranges, self.scan[rows])
        seen, links = self.observation(rows), self.sensing.body
        points = links.points(seen.angles, seen.gravity)
        self.features[rows] = features = self.sensing.features_of(seen, points)
        x, y, _ = self.world(points, rows)
        self.harm[rows] = zones.penetration(boxes, x, y, links.radii)
        feet = features[:, FEATURES["feet"]].unflatten(1, (2, 3))
        self.feet[rows] = qpos[:, None, :3] + body.turn(feet, angles[:, 0])
        return seen

    def _restart(self, rows: Tensor) -> None:
        pose = self.sensing.default
        start = self.scenario.draw(len(rows), self.zones.shape[1], self.aimed_share, pose)
        for name, values in start._asdict().items():
            getattr(self, name)[rows] = values
        self.targets[rows] = pose
        self.steps[rows] = self.steps_down[rows] = self.scan_steps[rows] = 0
        self.sense(rows)

    def reset(self, stagger: bool = False) -> None:
        self._restart(torch.arange(self.num_envs, device=self.steps.device))
        self.steps.random_(self.horizon if stagger else 1)

    def observe(self) -> tuple[Tensor, Tensor]:
        return self.features, self.harm

    def step(self, action: Tensor) -> Step:
        last_targets, last_feet = self.targets.clone(), self.feet.clone()
        self.targets.copy_(self.sensing.native_action(action))
        # The targets' mean over the step, of which the first part still has the last ones.
        followed = self.targets.lerp(last_targets, self.flaws[:, 2:])
        motion, forces = self.physics.step(Motion(self.qpos, self.qvel), followed)
        self.qpos.copy_(motion.qpos)
        self.qvel.copy_(motion.qvel)
        self.clock.add_(robot.CONTROL_PERIOD).remainder_(sensing.GAIT_PERIOD)
        self.scan_steps.add_(1).remainder_(self.flaws[:, :1])
        if self.command_changes:
            changes = torch.rand_like(self.clock) < self.command_changes
            drawn = self.scenario.free_command(self.command)
            self.command.copy_(torch.where(changes, drawn, self.command))
        seen = self.sense()
        earned = self.reward(seen, last_targets, self.feet, last_feet, forces)
        fallen = reward.fallen(seen)
        self.readings = {
            "tracking_error": Gauge(reward.tracking_error(seen)),
            "falls": Gauge(100.0 * fallen, peak=True),
            "head_impact": Gauge(forces[:, 0], peak=True),
            "hand_impact": Gauge(forces[:, 1:3].amax(1), peak=True),
        }
        down = self.steps_down.add_(1).mul_(fallen)
        truncated = (self.steps.add_(1) >= self.horizon) | (down >= self.down_steps)
        never = torch.zeros_like(truncated)
        step = Step(self.features.clone(), earned, self.harm.clone(), never, truncated)
        if truncated.any():
            self._restart(truncated.nonzero()[:, 0])
        return step

    def gauges(self) -> dict[str, Gauge]:
        return self.readings

    # The reduced-order model is a disc that goes where the walker is told to.

    @staticmethod
    def nearest_zone(obs: Tensor) -> tuple[Tensor, Tensor]:
        return obs[:, FEATURES["distance"]], obs[:, FEATURES["toward"]]

    @staticmethod
    def command_of(obs: Tensor) -> Tensor:
        return obs[:, FEATURES["command"]]

    @staticmethod
    def commanded(obs: Tensor, command: Tensor) -> Tensor:
        rest = obs[:, FEATURES["command"].stop :]
        return torch.cat([command.clamp(-TOP_COMMAND, TOP_COMMAND), rest], dim=1)
