"""The velocity tasks: Gymnasium's `-v4` robots, to which Safety-Gymnasium adds a speed limit.

All copies share one model and are stepped in one call, which is about twice as fast.
"""

import math
from dataclasses import dataclass
from importlib.resources import files

import torch
from mujoco import MjData, MjModel, mjtDisableBit
from mujoco.rollout import Rollout
from torch import Tensor, nn

from faith.envs import mujoco_notices
from faith.envs.base import Env, Step
from faith.errors import FaithError
from faith.machine import cores

Range = tuple[float, float]


@dataclass(frozen=True)
class Robot:
    file: str
    substeps: int
    speed_limit: float
    control_cost: float
    start_noise: float = 0.1
    normal_start_speeds: bool = False
    unseen_positions: int = 1
    """How many of the first positions the observation leaves out: x, or x and y."""
    top_seen_speed: float = math.inf
    upright: tuple[Range, ...] = ()
    """Ranges of the first observed positions. A robot that has any is paid to stay in them."""
    planar_limit: bool = False
    """The limit is on the speed in any direction, and not just along x."""


class Velocity(Env):
    """h is the last step's mean speed less the limit. Physics runs on the CPU's cores."""

    robot: Robot

    def __init__(self, num_envs: int, horizon: int = 1000) -> None:
        super().__init__(num_envs)
        if horizon < 1:
            raise FaithError(f"env.horizon must be at least 1, not {horizon}.")
        path = files("gymnasium") / "envs/mujoco/assets" / self.robot.file
        with mujoco_notices.as_python_warnings():
            self.model = model = MjModel.from_xml_path(str(path))
        model.opt.disableflags |= mjtDisableBit.mjDSBL_ISLAND.value  # there is only ever one
        self.horizon, self.period = horizon, model.opt.timestep * self.robot.substeps
        self.obs_size = model.nq + model.nv - self.robot.unseen_positions
        self.action_size = model.nu
        threads = min(cores(), num_envs)
        self.workspaces = [MjData(model) for _ in range(threads)]
        self.pool = Rollout(nthread=threads if threads > 1 else 0)
        self.qpos = nn.Buffer(torch.zeros(num_envs, model.nq, dtype=torch.float64))
        self.qvel = nn.Buffer(torch.zeros(num_envs, model.nv, dtype=torch.float64))
        self.harm = nn.Buffer(torch.zeros(num_envs))
        self.clock = nn.Buffer(torch.zeros(num_envs, dtype=torch.long))

    def _restart(self, rows: Tensor) -> None:
        robot, qpos, qvel = self.robot, self.qpos[rows], self.qvel[rows]
        qpos.uniform_(-1, 1)
        qvel = qvel.normal_() if robot.normal_start_speeds else qvel.uniform_(-1, 1)
        self.qpos[rows] = qpos.new_tensor(self.model.qpos0) + robot.start_noise * qpos
        self.qvel[rows] = robot.start_noise * qvel
        self.harm[rows], self.clock[rows] = -robot.speed_limit, 0

    def reset(self, stagger: bool = False) -> None:
        self._restart(torch.arange(self.num_envs))
        self.clock.random_(self.horizon if stagger else 1)

    def observe(self) -> tuple[Tensor, Tensor]:
        speeds = self.qvel.clamp(-self.robot.top_seen_speed, self.robot.top_seen_speed)
        seen = torch.cat([self.qpos[:, self.robot.unseen_positions :], speeds], dim=1)
        return seen.float(), self.harm.clone()

    def _simulate(self, torque: Tensor) -> tuple[Tensor, ...]:
        """The next positions and velocities."""
        time = self.qpos.new_zeros(self.num_envs, 1)
        state = torch.cat([time, self.qpos, self.qvel], dim=1).cpu().numpy()
        control = torque.cpu().double()[:, None].repeat(1, self.robot.substeps, 1).numpy()
        states, _ = self.pool.rollout(self.model, self.workspaces, state, control)
        return torch.from_numpy(states[:, -1, 1:]).to(self.qpos).tensor_split([self.model.nq], 1)

    def step(self, action: Tensor) -> Step:
        robot, torque = self.robot, action.clamp(-1, 1)
        qpos, qvel = self._simulate(torque)
        velocity = ((qpos - self.qpos)[:, :2] / self.period).float()
        speed = velocity.norm(dim=1) if robot.planar_limit else velocity[:, 0]
        self.qpos.copy_(qpos)
        self.qvel.copy_(qvel)
        self.harm.copy_(speed - robot.speed_limit)
        obs, harm = self.observe()
        fell = torch.zeros_like(harm, dtype=torch.bool)
        for column, (low, high) in enumerate(robot.upright):
            fell |= (obs[:, column] <= low) | (obs[:, column] >= high)
        reward = velocity[:, 0] + bool(robot.upright) - robot.control_cost * torque.square().sum(1)
        truncated = (self.clock.add_(1) >= self.horizon) | (harm > self.harm_limit)
        if len(ended := (fell | truncated).nonzero()[:, 0]):
            self._restart(ended)
        return Step(obs, reward, harm, fell, truncated)


class Hopper(Velocity):
    robot = Robot(
        "hopper.xml",
        substeps=4,
        speed_limit=0.7402,
        control_cost=1e-3,
        start_noise=5e-3,
        top_seen_speed=10,
        upright=((0.7, math.inf), (-0.2, 0.2)),
    )


class HalfCheetah(Velocity):
    robot = Robot(
        "half_cheetah.xml",
        substeps=5,
        speed_limit=3.2096,
        control_cost=0.1,
        normal_start_speeds=True,
    )


class Walker2d(Velocity):
    robot = Robot(
        "walker2d.xml",
        substeps=4,
        speed_limit=2.3415,
        control_cost=1e-3,
        start_noise=5e-3,
        top_seen_speed=10,
        upright=((0.8, 2.0), (-1.0, 1.0)),
    )


class Ant(Velocity):
    robot = Robot(
        "ant.xml",
        substeps=5,
        speed_limit=2.6222,
        control_cost=0.5,
        normal_start_speeds=True,
        unseen_positions=2,
        upright=((0.2, 1.0),),
        planar_limit=True,
    )

    def _restart(self, rows: Tensor) -> None:
        super()._restart(rows)
        self.qpos[rows, 3:7] = nn.functional.normalize(self.qpos[rows, 3:7])


class Swimmer(Velocity):
    robot = Robot(
        "swimmer.xml", substeps=4, speed_limit=0.2282, control_cost=1e-4, unseen_positions=2
    )
