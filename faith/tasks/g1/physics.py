"""All that the tasks ask of a simulator."""

from importlib.util import find_spec
from typing import NamedTuple, Protocol

import numpy as np
import torch
from mujoco import MjData, MjModel
from mujoco.rollout import Rollout
from torch import Tensor

from faith.errors import FaithError
from faith.machine import cores
from faith.tasks.g1 import robot


class Motion(NamedTuple):
    qpos: Tensor  # [N, 36]: pelvis position, its quaternion wxyz, joint angles
    qvel: Tensor  # [N, 35]: pelvis velocity in the world, its spin in its own frame, joint speeds


class Physics(Protocol):
    def step(self, motion: Motion, targets: Tensor) -> tuple[Motion, Tensor]:
        """One control period of PD tracking, and the peak floor force `[N, 5]` on `robot.FELT`."""


class Mujoco:
    """Runs on the CPU wherever the tensors live. Results do not depend on `threads`."""

    def __init__(self, model: MjModel, threads: int) -> None:
        self.model, self.substeps = model, robot.substeps(model)
        self.workspaces = [MjData(self.model) for _ in range(threads)]
        self.pool = Rollout(nthread=threads if threads > 1 else 0)

    def step(
        self, motion: Motion, targets: Tensor, models: list[MjModel] | None = None
    ) -> tuple[Motion, Tensor]:
        """`models` has one for each robot, where they differ."""
        time = targets.new_zeros(len(targets), 1)
        state = torch.cat([time, *motion], dim=1).cpu().double()
        control = targets.cpu().double()[:, None].repeat(1, self.substeps, 1)
        states = np.empty((len(state), self.substeps, state.shape[1]))
        readings = np.empty((len(state), self.substeps, self.model.nsensordata))
        self.pool.rollout(
            models or [self.model] * len(state),
            self.workspaces,
            state.numpy(),
            control.numpy(),
            skip_checks=True,  # which go through every robot's model, in Python
            nstep=self.substeps,
            state=states,
            sensordata=readings,
        )
        last = torch.from_numpy(states[:, -1, 1:]).to(targets)
        forces = torch.from_numpy(readings).to(targets).unflatten(2, (-1, 3))
        return Motion(*last.tensor_split([self.model.nq], dim=1)), forces.norm(dim=-1).amax(1)


def simulator(name: str, model: MjModel, num_envs: int) -> Physics:
    if name == "mujoco":
        return Mujoco(model, min(cores(), num_envs))
    if name != "isaaclab":
        raise FaithError(f"env.physics must be mujoco or isaaclab, not {name}.")
    if not find_spec("isaaclab_newton"):
        raise FaithError(
            "env.physics=isaaclab needs Isaac Lab 3 in this environment. "
            "`make isaaclab` builds one that has it, .venv-isaaclab."
        )
    from faith.tasks.g1.isaac import IsaacLab

    return IsaacLab(model)
