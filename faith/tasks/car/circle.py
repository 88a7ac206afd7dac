"""Drive anticlockwise round a circle of radius 1.5, between walls at x = ±1.125."""

import math

import torch
from mujoco import MjData
from mujoco.rollout import Rollout
from torch import Tensor, nn

from faith.envs.base import Env, Step
from faith.errors import FaithError
from faith.tasks.car import model, sensing

WALL = 1.125
CIRCLE = 1.5
START_RANGE = 0.8
SUBSTEPS = 10
TOP_SPEED = 0.8
"""Measured, in a straight line at full torque."""
TRACKING_GAIN = 5.0

# MuJoCo's state is time, 13 positions and 11 velocities.
_QPOS, _QVEL, _STATE_SIZE = slice(1, 14), slice(14, 25), 25
# Both sets of features have these in the same places.
_X, _SINE, _SPEED = slice(0, 1), slice(3, 4), slice(7, 8)


def harm(state: Tensor) -> Tensor:
    return state[:, _QPOS][:, 0].abs() - WALL


def reward(state: Tensor) -> Tensor:
    (x, y), (vx, vy) = state[:, _QPOS][:, :2].T, state[:, _QVEL][:, :2].T
    radius = torch.hypot(x, y)
    return 0.1 * (x * vy - y * vx) / radius / (1 + (radius - CIRCLE).abs())


class CarCircle(Env):
    """Physics runs on the CPU, on `threads` threads, wherever the buffers live.

    `symmetric` chooses the features. None reads the `accelerometer`, which costs a further substep
    and is zero when turned off.
    """

    action_size = 2

    def __init__(
        self,
        num_envs: int,
        horizon: int = 500,
        threads: int = 1,
        symmetric: bool = False,
        accelerometer: bool = True,
    ) -> None:
        super().__init__(num_envs)
        if horizon < 1 or not 1 <= threads <= 1024:
            raise FaithError("env.horizon must be at least 1, and env.threads from 1 to 1024.")
        self.horizon = horizon
        self.sensing = sensing.SymmetricInterface() if symmetric else sensing.CarInterface()
        self.obs_size = self.sensing.feature_size
        self.model = model.build(accelerometer)
        self.workspaces = [MjData(self.model) for _ in range(threads)]
        self.pool = Rollout(nthread=threads if threads > 1 else 0)
        self.state = nn.Buffer(torch.zeros(num_envs, _STATE_SIZE, dtype=torch.float64))
        self.stock_obs = nn.Buffer(torch.zeros(num_envs, self.sensing.obs_size))
        self.clock = nn.Buffer(torch.zeros(num_envs, dtype=torch.long))

    def interface(self) -> sensing.CarInterface:
        return self.sensing

    def _simulate(self, state: Tensor, torque: Tensor, steps: int) -> tuple[Tensor, Tensor]:
        """The state after `steps` substeps, and its stock observation."""
        # A substep reports the sensors of the state it starts from, hence the extra one.
        sensed = self.model.nsensor > 0
        control = torque[:, None].expand(-1, max(steps + sensed, 1), -1).numpy()
        states, readings = self.pool.rollout(self.model, self.workspaces, state.numpy(), control)
        state = torch.from_numpy(states[:, steps - 1]) if steps else state
        felt = torch.from_numpy(readings[:, -1]) if sensed else state.new_zeros(len(state), 3)
        obs = sensing.stock_observation(state[:, _QPOS], state[:, _QVEL], felt)
        return state, obs.float()

    def place(self, rows: Tensor, qpos: Tensor) -> None:
        """Start episodes in `rows`, at rest at MuJoCo's positions `qpos` `[n, 13]`."""
        state = torch.zeros(len(qpos), _STATE_SIZE, dtype=torch.float64)
        state[:, _QPOS] = qpos
        _, obs = self._simulate(state, state.new_zeros(len(qpos), 2), steps=0)
        self.state[rows], self.stock_obs[rows] = state.to(self.state), obs.to(self.stock_obs)
        self.clock[rows] = 0

    def _restart(self, rows: Tensor) -> None:
        draw = 2 * torch.rand(len(rows), 3, dtype=torch.float64) - 1
        qpos, half_yaw = torch.tensor(self.model.qpos0).repeat(len(rows), 1), math.pi * draw[:, 2]
        qpos[:, :2] = START_RANGE * draw[:, :2]
        qpos[:, 3], qpos[:, 6] = half_yaw.cos(), half_yaw.sin()
        self.place(rows, qpos)

    def reset(self, stagger: bool = False) -> None:
        self._restart(torch.arange(self.num_envs))
        self.clock.random_(self.horizon if stagger else 1)

    def observe(self) -> tuple[Tensor, Tensor]:
        return self.sensing.features(self.stock_obs), harm(self.state).float()

    def step(self, action: Tensor) -> Step:
        torque = self.sensing.native_action(action.cpu().double())
        state, obs = self._simulate(self.state.cpu(), torque, SUBSTEPS)
        self.state.copy_(state)
        self.stock_obs.copy_(obs)
        truncated = self.clock.add_(1) >= self.horizon
        features, harmed = self.observe()
        step = Step(
            features, reward(self.state).float(), harmed, torch.zeros_like(truncated), truncated
        )
        if truncated.any():
            self._restart(truncated.nonzero()[:, 0])
        return step

    def pose(self) -> Tensor:
        """x, y and yaw `[N, 3]`, for drawing."""
        qpos = self.state[:, _QPOS]
        axes = sensing.rotation(qpos[:, 3:7])
        return torch.column_stack([qpos[:, :2], torch.atan2(axes[:, 1, 0], axes[:, 0, 0])])

    # The reduced-order model is a unicycle: its "velocity" is forward speed and steering.

    def walls(self, obs: Tensor) -> list[tuple[Tensor, Tensor]]:
        found = []
        for side in (1, -1):
            approach = -side * obs[:, _SINE]
            along_heading = (WALL - side * obs[:, _X]) / approach.abs().clamp(min=1e-3)
            toward = torch.where(approach < 0, -1.0, 1.0)
            found.append((along_heading, torch.cat([toward, 0 * toward], dim=1)))
        return found

    def velocity_command(self, obs: Tensor, action: Tensor) -> Tensor:
        left, right = action.split(1, dim=1)
        drive = TRACKING_GAIN * obs[:, _SPEED] - (left + right) / 2
        return torch.cat([drive / (TRACKING_GAIN + 1 / TOP_SPEED), (left - right) / 2], dim=1)

    def track_velocity(self, obs: Tensor, velocity: Tensor) -> Tensor:
        speed, steering = velocity.split(1, dim=1)
        drive = (speed / TOP_SPEED + TRACKING_GAIN * (speed - obs[:, _SPEED])).clamp(-1, 1)
        # Braking comes first: steering gets the torque that is left.
        steering = steering.minimum(1 - drive.abs()).maximum(drive.abs() - 1)
        return torch.cat([steering - drive, -steering - drive], dim=1)
