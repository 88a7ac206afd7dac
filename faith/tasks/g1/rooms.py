"""Walk through a room as a careless driver says, on a robot that is not quite the model."""

from collections.abc import Collection, Sequence
from copy import copy

import torch
from mujoco import MjModel
from torch import Tensor, nn

from faith.envs.base import Gauge, Step
from faith.errors import FaithError, did_you_mean
from faith.tasks.g1 import crossing, drivers, imperfect, layouts, reward, robot, zones
from faith.tasks.g1.avoid import Avoid, require_within
from faith.tasks.g1.drivers import DRIVERS, Driver
from faith.tasks.g1.physics import Motion, Mujoco
from faith.tasks.g1.state import State

OPEN = "open"
"""Not a room, but a start as `scenario` draws it, with its push and its constant command."""
OPEN_ZONES = 3
FLEET = 128
SECONDS_BETWEEN_SHOVES = 4.0
ARRIVED_WITHIN = 0.5
UPRIGHT_ABOVE = 0.65
"""The height of the pelvis."""
THINNEST = 0.3
"""Of any zone. A pelvis that leaves one this far past where it came in has crossed it."""


def _require_among(name: str, given: Sequence[str], known: Collection[str]) -> None:
    for each in given or [""]:
        if each not in known:
            hint = did_you_mean(each, known)
            raise FaithError(
                f"env.{name} must list some of {', '.join(known)}, not '{each}'.{hint}"
            )


def _pick(options: Sequence[Tensor], chosen: Tensor) -> Tensor:
    """For each row, that row of the option that is `chosen`."""
    return torch.stack(list(options))[chosen, torch.arange(len(chosen), device=chosen.device)]


class Rooms(Avoid):
    """Each episode draws one of `kinds` and one of `driven_by`; a name given twice counts twice.

    `door` is the range of a door's width, and `shove` the most that a shove changes the speed.
    `fleet` seeds the imperfect robots, and null gives the model itself with exact sensors. `feet`
    are `ours` or `makers`. `command_changes` is for wanderers, and `held_steps` cuts short the
    episodes whose command is held, as an open start's is. `one_way_out` adds to h how far the
    pelvis is past the face that it came in by, and truncates the episode before it can cross.
    `fall_harm` adds up to that many metres as the pelvis sinks. The rest is as for `Avoid`.
    """

    def __init__(
        self,
        num_envs: int,
        horizon: int = 1000,
        kinds: Sequence[str] = ("scatter", "corridor", "doorway", "corner"),
        driven_by: Sequence[str] = ("goal", "goal", "stick", "wander"),
        door: Sequence[float] = (1.0, 1.5),
        shove: float = 0.0,
        fleet: int | None = 0,
        feet: str = "ours",
        scenario: dict[str, list[float]] | None = None,
        command_changes: float = 0.007,
        substeps: int = 4,
        down_steps: int | None = None,
        scan_dropout: float = 0.0,
        surround: bool = False,
        held_steps: int | None = None,
        one_way_out: bool = False,
        fall_harm: float = 0.0,
    ) -> None:
        _require_among("kinds", kinds, [*layouts.KINDS, OPEN])
        _require_among("driven_by", driven_by, DRIVERS)
        if len(door) != 2 or not 0 < door[0] <= door[1] <= 2:
            raise FaithError(f"env.door must be [low, high], above 0 and at most 2, not {door}.")
        self.held_steps = horizon if held_steps is None else held_steps
        require_within(
            shove=(shove, 0, 10),
            fall_harm=(fall_harm, 0, 10),
            fleet=(fleet or 0, 0, 2**31),
            held_steps=(self.held_steps, 1, 10**6),
        )
        super().__init__(
            num_envs,
            horizon,
            scenario,
            aimed_share=0.5,
            command_changes=command_changes,
            substeps=substeps,
            down_steps=down_steps,
            scan_dropout=scan_dropout,
            feet=feet,
            surround=surround,
        )
        self.kinds, self.door, self.shove, self.fleet = list(kinds), list(door), shove, fleet
        self.driven_by = torch.tensor([DRIVERS.index(name) for name in driven_by])
        self.errors = imperfect.SensorErrors()
        self.zones = nn.Buffer(torch.zeros(num_envs, layouts.ZONES, 6))
        self.driver = nn.Buffer(torch.zeros(num_envs, len(Driver._fields)))
        self.flaws = nn.Buffer(torch.zeros(num_envs, 4))
        self.biases = nn.Buffer(
            torch.zeros(num_envs, 0 if fleet is None else len(self.errors.bias))
        )
        self.one_way_out, self.entry = one_way_out, nn.Buffer(torch.zeros(num_envs, 3))
        self.fall_harm = fall_harm
        self._robots: dict[int, MjModel] = {}

    def _robot(self, number: int) -> MjModel:
        assert self.fleet is not None and isinstance(self.physics, Mujoco)
        if number not in self._robots:
            self._robots[number] = copy(self.physics.model)
            imperfect.vary(self._robots[number], self.fleet, number)
        return self._robots[number]

    def _draw(self, count: int) -> State:
        pose = self.sensing.default
        start, make = (
            self.scenario.draw(count, OPEN_ZONES, self.aimed_share, pose),
            layouts.Builder(count, pose, self.door),
        )

        def any_of(options: int) -> Tensor:
            return torch.randint(options, (count,), device=pose.device)

        some = make.uniform(1, OPEN_ZONES + 1)
        beside = zones.general(start.zones).unbind(1)
        made = {
            OPEN: make.room([make.perhaps(z, i + 1 <= some) for i, z in enumerate(beside)], (0, 0))
        }
        made |= {
            kind: layouts.KINDS[kind](make) for kind in dict.fromkeys(self.kinds) if kind != OPEN
        }
        chosen = any_of(len(self.kinds))
        parts = zip(*(made[kind] for kind in self.kinds), strict=True)
        room = layouts.Layout(*(_pick(part, chosen) for part in parts))
        is_open = _pick([make.zero + (kind == OPEN) for kind in self.kinds], chosen) > 0
        room = layouts.mirrored(room, 2 * any_of(2) - 1)

        kind = torch.where(is_open, drivers.HOLD, self.driven_by[any_of(len(self.driven_by))])
        aim = torch.where((kind == drivers.STICK)[:, None], room.zones[:, 0, :2], room.goal)
        driver = make.joined(
            kind, *aim.T, make.uniform(0.3, robot.TOP_COMMAND), make.uniform(0, 1.5)
        )
        return start._replace(
            qvel=start.qvel * is_open[:, None],
            zones=room.zones,
            command=Driver(*driver.T).command(start.qpos, start.command, change_chance=1),
            flaws=torch.cat([start.flaws, make.joined(any_of(FLEET))], dim=1),
            driver=driver,
            biases=start.biases if self.fleet is None else self.errors.biases(count),
        )

    def _begin(self, rows: Tensor | slice, start: State) -> None:
        super()._begin(rows, start)
        self.entry[rows] = 0

    def _is_over(self) -> Tensor:
        holds = Driver(*self.driver.T).kind == drivers.HOLD
        over = super()._is_over() | (holds & (self.steps >= self.held_steps))
        if self.one_way_out:
            over |= crossing.past(self.entry, self.qpos[:, :2]) > THINNEST
        return over

    def _sensor_errors(self, state: State) -> Tensor:
        return state.biases if self.fleet is None else self.errors.now(state.biases)

    def next_command(self, qpos: Tensor, command: Tensor, driver: Tensor) -> Tensor:
        return Driver(*driver.T).command(qpos, command, self.command_changes)

    def _move(self, motion: Motion, targets: Tensor) -> tuple[Motion, Tensor]:
        assert isinstance(self.physics, Mujoco)
        if self.shove:
            chance, size, turns = torch.rand(3, self.num_envs, 1, device=targets.device)
            size = self.shove * size * (chance < robot.CONTROL_PERIOD / SECONDS_BETWEEN_SHOVES)
            angle = 2 * torch.pi * turns
            motion.qvel[:, :2] += size * torch.cat([angle.cos(), angle.sin()], dim=1)
        if self.fleet is None:
            return self.physics.step(motion, targets)
        # A motor tracks what its own encoder reads.
        targets = targets - imperfect.by_sensor(self.biases)["angles"]
        # Copies of one robot step together, while its model is in the processor's cache.
        numbers, order = self.flaws[:, 3].long().sort()
        robots, back = list(map(self._robot, numbers.tolist())), order.argsort()
        ordered = Motion(motion.qpos[order], motion.qvel[order])
        motion, forces = self.physics.step(ordered, targets[order], robots)
        return Motion(motion.qpos[back], motion.qvel[back]), forces[back]

    def _conclude(self, motion: Motion, forces: Tensor, last_targets: Tensor) -> Step:
        driver, pelvis = Driver(*self.driver.T), motion.qpos[:, :2]
        left, seeks = driver.offset(motion.qpos).norm(dim=1), driver.kind == drivers.GOAL
        inside = crossing.follow(self.entry, self.zones, pelvis)
        past = crossing.past(self.entry, pelvis)
        readings = {
            "progress": Gauge(seeks * (torch.hypot(driver.x, driver.y) - left), peak=True),
            "arrived": Gauge(100.0 * (seeks & (left < ARRIVED_WITHIN)), peak=True),
            "entered": Gauge(100.0 * inside, peak=True),
            "crossed": Gauge(100.0 * (~inside & (past > THINNEST)), peak=True),
        }
        step = super()._conclude(motion, forces, last_targets)
        self.readings |= readings
        sunk = (UPRIGHT_ABOVE - motion.qpos[:, 2]) / (UPRIGHT_ABOVE - reward.FALLEN_BELOW)
        added = self.one_way_out * past + self.fall_harm * sunk.clamp(0, 1)
        self.harm.add_(added * ~step.truncated)  # a new start is upright, and outside
        return step._replace(harm=step.harm + added)
