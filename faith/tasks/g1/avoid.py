"""Follow a velocity command, and keep every link out of the zones. Falling is not unsafe."""

import math
from collections.abc import Callable, Sequence
from dataclasses import fields

import torch
from torch import Tensor, nn

from faith.envs.base import Env, Gauge, Prepare, Step
from faith.envs.padding import Padded
from faith.errors import FaithError, did_you_mean
from faith.tasks.g1 import assets, reward, robot, sensing, zones
from faith.tasks.g1.physics import Motion, simulator
from faith.tasks.g1.scenario import Scenario
from faith.tasks.g1.sensing import FEATURES
from faith.tasks.g1.state import Sensed, State

MAX_ZONES = 4
USUAL_RESTARTS = 16
"""More episodes than this seldom end in one step, for each `RESTARTS_AMONG` environments."""
RESTARTS_AMONG = 1024


def require_within(**limits: tuple[float, float, float]) -> None:
    for name, (value, least, most) in limits.items():
        if not least <= value <= most:
            raise FaithError(f"env.{name} must be from {least} to {most}, not {value}.")


class Avoid(Env):
    """Actions are joint targets at 50 Hz, which `substeps` steps of physics track.

    `aimed_share` of the commands start out toward the first zone, and `command_changes` is the
    chance of a new one at each step. With `down_steps`, an episode is truncated once the robot has
    lain that long, which saves training time. `scan_dropout` is the chance that a beam of a scan
    gets no return. `physics` names the simulator: mujoco or isaaclab. `feet` are `ours`, of four
    spheres, or `makers`. `surround` adds features of every side, and not just the nearest zone.
    """

    action_size = len(robot.JOINTS)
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
        scan_dropout: float = 0.0,
        physics: str = "mujoco",
        feet: str = "ours",
        surround: bool = False,
    ) -> None:
        super().__init__(num_envs)
        require_within(
            horizon=(horizon, 1, 10**6),
            aimed_share=(aimed_share, 0, 1),
            command_changes=(command_changes, 0, 1),
            scan_dropout=(scan_dropout, 0, 1),
            zone_count=(zone_count, 1, MAX_ZONES),
            substeps=(substeps, 2, 100),
            down_steps=(horizon if down_steps is None else down_steps, 1, 10**6),
        )
        if feet not in ("ours", "makers"):
            raise FaithError(f"env.feet must be ours or makers, not {feet}.")
        if feet == "makers" and physics != "mujoco":
            raise FaithError("env.feet=makers needs env.physics=mujoco.")
        for key in (scenario or {}).keys() - (known := [spec.name for spec in fields(Scenario)]):
            raise FaithError(f"Unknown key 'env.scenario.{key}'.{did_you_mean(key, known)}")
        self.scenario, self.aimed_share = Scenario(**scenario or {}), aimed_share
        self.horizon, self.down_steps = horizon, down_steps or horizon
        self.command_changes, self.scan_dropout = command_changes, scan_dropout
        model = robot.parse(assets.ROBOT.read(), substeps, feet == "makers")
        self.physics = simulator(physics, model, num_envs)
        self.sensing = (sensing.SurroundInterface if surround else sensing.G1Interface)(model)
        self.obs_size, self.reward = self.sensing.feature_size, reward.Reward()

        def buffer(*shape: int) -> Tensor:
            return nn.Buffer(torch.zeros(num_envs, *shape))

        self.qpos, self.qvel = buffer(model.nq), buffer(model.nv)
        self.zones, self.command, self.flaws = buffer(zone_count, 4), buffer(3), buffer(3)
        self.targets, self.feet = buffer(self.action_size), buffer(2, 3)
        steps_late = math.ceil(self.scenario.delay[1])
        self.earlier_targets = buffer(max(steps_late - 1, 0), self.action_size)
        self.clock, self.scan, self.scan_steps = buffer(1), buffer(zones.BEAMS), buffer(1)
        self.driver, self.biases = buffer(0), buffer(0)
        self.steps, self.steps_down = buffer(), buffer()
        self.features, self.harm = buffer(self.obs_size), buffer()
        self.readings: dict[str, Gauge] = {}
        self.usual_restarts = USUAL_RESTARTS * math.ceil(num_envs / RESTARTS_AMONG)
        self._sense_rows: Callable[..., Sequence[Tensor]] = self._sensed
        self._earn_rows: Callable[..., Sequence[Tensor]] = self._earned
        self._draw_rows: Callable[..., Sequence[Tensor]] = self._drawn

    def _sensed(self, scan_errors: Tensor, sensor_errors: Tensor, *state: Tensor) -> Sensed:
        return State(*state).sensed(self.sensing, scan_errors, sensor_errors)

    def _earned(
        self, last_targets: Tensor, feet: Tensor, last_feet: Tensor, forces: Tensor, *state: Tensor
    ) -> list[Tensor]:
        """The reward and the tracking error, from the true state."""
        seen = State(*state).observation()
        error = reward.tracking_error(seen.velocity, seen.command)
        return [self.reward(seen, error, last_targets, feet, last_feet, forces), error]

    def _drawn(self, rows: Tensor) -> list[Tensor]:
        """A start for each row. It draws at least the usual number, as a compiled step must."""
        return [each[: len(rows)] for each in self._draw(max(len(rows), self.usual_restarts))]

    def accelerate(self, prepare: Prepare) -> None:
        self._sense_rows = Padded(self._sensed, self.num_envs + self.usual_restarts, prepare)
        self._earn_rows = Padded(self._earned, self.num_envs, prepare)
        self._draw_rows = Padded(self._drawn, self.usual_restarts, prepare)

    def interface(self) -> sensing.G1Interface:
        return self.sensing

    def state(self) -> State:
        """The buffers themselves."""
        return State(*(getattr(self, name) for name in State._fields))

    def _scan_errors(self, state: State) -> Tensor:
        errors = torch.zeros_like(state.scan)
        if self.scenario.scan_noise[1]:
            errors = state.flaws[:, 1:2] * errors.normal_()
        if self.scan_dropout:
            errors.masked_fill_(torch.rand_like(errors) < self.scan_dropout, zones.RANGE)
        return errors

    def _sensor_errors(self, state: State) -> Tensor:
        return state.biases

    def _errors(self, state: State) -> tuple[Tensor, Tensor]:
        return self._scan_errors(state), self._sensor_errors(state)

    def _store(self, rows: Tensor | slice, values: State | Sensed) -> None:
        for name, value in values._asdict().items():
            getattr(self, name)[rows] = value

    def sense(self) -> None:
        """Bring the scan, the features and h up to date with the state."""
        state = self.state()
        self._store(slice(None), state.sensed(self.sensing, *self._errors(state)))

    def _draw(self, count: int) -> State:
        pose = self.sensing.default
        return self.scenario.draw(count, self.zones.shape[1], self.aimed_share, pose)

    def _begin(self, rows: Tensor | slice, start: State) -> None:
        self._store(rows, start)
        self.steps[rows] = self.steps_down[rows] = 0
        self.earlier_targets[rows] = self.sensing.default

    def reset(self, stagger: bool = False) -> None:
        self._begin(slice(None), self._draw(self.num_envs))
        self.sense()
        self.steps.random_(self.horizon if stagger else 1)

    def observe(self) -> tuple[Tensor, Tensor]:
        return self.features, self.harm

    def _delayed(self, last_targets: Tensor) -> Tensor:
        """The mean over this step of the targets that have reached the motors."""
        followed = self.targets
        older = torch.cat([last_targets[:, None], self.earlier_targets], dim=1)
        for age, targets in enumerate(older.unbind(1)):
            followed = followed.lerp(targets, (self.flaws[:, 2:3] - age).clamp(0, 1))
        self.earlier_targets.copy_(older[:, :-1])
        return followed

    def _move(self, motion: Motion, targets: Tensor) -> tuple[Motion, Tensor]:
        return self.physics.step(motion, targets)

    def next_command(self, qpos: Tensor, command: Tensor, driver: Tensor) -> Tensor:
        if not self.command_changes:
            return command
        changes = torch.rand_like(command[:, :1]) < self.command_changes
        return torch.where(changes, self.scenario.free_command(command), command)

    def step(self, action: Tensor) -> Step:
        last_targets = self.targets.clone()
        self.targets.copy_(self.sensing.native_action(action))
        motion, forces = self._move(Motion(self.qpos, self.qvel), self._delayed(last_targets))
        with torch.inference_mode():  # which spares each of the many small calls some overhead
            step = self._conclude(motion, forces, last_targets)
        return Step(*(values.clone() for values in step))

    def _is_over(self) -> Tensor:
        return (self.steps >= self.horizon) | (self.steps_down >= self.down_steps)

    def _conclude(self, motion: Motion, forces: Tensor, last_targets: Tensor) -> Step:
        self.qpos.copy_(motion.qpos)
        self.qvel.copy_(motion.qvel)
        self.clock.add_(robot.CONTROL_PERIOD).remainder_(sensing.GAIT_PERIOD)
        self.scan_steps.add_(1).remainder_(self.flaws[:, :1])
        self.command.copy_(self.next_command(self.qpos, self.command, self.driver))
        fallen = self.qpos[:, 2] < reward.FALLEN_BELOW
        self.steps_down.add_(1).mul_(fallen)
        self.steps.add_(1)
        truncated = self._is_over()

        # New starts are sensed in the same pass, since a pass costs much the same at any size.
        count, ended, state = self.num_envs, truncated.nonzero()[:, 0], self.state()
        given = [*self._errors(state), *state]
        if len(ended):
            start = State(*self._draw_rows(ended))
            given = list(map(torch.cat, zip(given, [*self._errors(start), *start], strict=True)))
        sensed = self._sense_rows(*given)
        now = Sensed(*(values[:count] for values in sensed))
        earned, error = self._earn_rows(last_targets, now.feet, self.feet, forces, *state)
        self.readings = {
            "tracking_error": Gauge(error),
            "falls": Gauge(100.0 * fallen, peak=True),
            "head_impact": Gauge(forces[:, 0], peak=True),
            "hand_impact": Gauge(forces[:, 1:3].amax(1), peak=True),
        }
        self._store(slice(None), now)
        if len(ended):
            self._begin(ended, start)
            self._store(ended, Sensed(*(values[count:] for values in sensed)))
        return Step(now.features, earned, now.harm, torch.zeros_like(truncated), truncated)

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
        return torch.cat([command.clamp(-robot.TOP_COMMAND, robot.TOP_COMMAND), rest], dim=1)
