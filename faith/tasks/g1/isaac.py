"""The G1 in Isaac Lab 3, on its Newton back end. No other file imports Isaac Lab."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import torch
import warp
from isaaclab.actuators import ImplicitActuatorCfg
from isaaclab.assets import ArticulationCfg, AssetBaseCfg
from isaaclab.scene import InteractiveScene, InteractiveSceneCfg
from isaaclab.sensors import ContactSensorCfg
from isaaclab.sim import SimulationCfg, SimulationContext, UsdFileCfg, use_stage
from isaaclab.utils.math import quat_apply
from isaaclab.utils.timer import Timer
from isaaclab_newton.physics import MJWarpSolverCfg, NewtonCfg
from mujoco import MjModel
from torch import Tensor

from faith.tasks.g1 import robot, usd
from faith.tasks.g1.physics import Motion

ROBOT = "{ENV_REGEX_NS}/Robot"
FLOOR = "/World/floor"


def _scene(num_envs: int, folder: Path) -> InteractiveScene:
    motors = {
        f"motor{index}": ImplicitActuatorCfg(
            joint_names_expr=[joint.name for joint in robot.JOINTS if joint.motor == motor],
            stiffness=motor.stiffness,
            damping=motor.damping,
            armature=motor.armature,
            joint_effort_limit=motor.torque_limit,
        )
        for index, motor in enumerate(dict.fromkeys(joint.motor for joint in robot.JOINTS))
    }
    # Newton keeps each robot in a world of its own, so all can share the tasks' origin.
    layout = InteractiveSceneCfg(num_envs=num_envs, env_spacing=0.0)
    layout.floor = AssetBaseCfg(prim_path=FLOOR, spawn=UsdFileCfg(usd_path=usd.floor(folder)))
    layout.robot = ArticulationCfg(
        prim_path=ROBOT,
        spawn=UsdFileCfg(usd_path=usd.g1(folder)),
        init_state=ArticulationCfg.InitialStateCfg(pos=(0, 0, 1)),
        joint_ordering=[joint.name for joint in robot.JOINTS],
        actuators=motors,
    )
    layout.touch = ContactSensorCfg(
        prim_path=f"{ROBOT}/.*",
        sensor_shape_prim_expr=[f"{ROBOT}/.*/{part}_collision" for part in robot.FELT],
        filter_shape_prim_expr=[f"{FLOOR}/.*"],
        track_friction_forces=True,
    )
    return InteractiveScene(layout)


class IsaacLab:
    """Starts at its first step, on the device of the tensors that it is given.

    A process has one simulation at a time. It holds no state between steps, so the last
    environment to step takes it over.
    """

    def __init__(self, model: MjModel) -> None:
        self.model = model
        self.simulation: SimulationContext | None = None

    def _start(self, num_envs: int, device: torch.device) -> None:
        SimulationContext.clear_instance()
        warp.config.quiet, Timer.enable_display_output = True, False
        solver = MJWarpSolverCfg(integrator="implicitfast", njmax=256, nconmax=48)
        settings = SimulationCfg(
            device=str(device),
            dt=float(self.model.opt.timestep),
            physics=NewtonCfg(solver_cfg=solver, use_cuda_graph=device.type == "cuda"),
            save_logs_to_file=False,
        )
        self.files = tempfile.TemporaryDirectory()
        self.simulation = SimulationContext(settings)
        with use_stage(self.simulation.stage):
            self.scene = _scene(num_envs, Path(self.files.name))
            self.simulation.reset()
        self.robot, self.touch = self.scene["robot"], self.scene["touch"]
        names = [name.rpartition("/")[2] for name in self.touch.sensor_names]
        self.felt = [names.index(f"{part}_collision") for part in robot.FELT]

    def place(self, motion: Motion) -> None:
        qpos, qvel = motion
        if self.simulation is None or self.simulation is not SimulationContext.instance():
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                self._start(len(qpos), qpos.device)
        xyzw = qpos[:, 3:7].roll(-1, 1)
        self.robot.write_root_link_pose_to_sim_index(root_pose=torch.cat([qpos[:, :3], xyzw], 1))
        velocity = torch.cat([qvel[:, :3], quat_apply(xyzw, qvel[:, 3:6])], 1)
        self.robot.write_root_link_velocity_to_sim_index(root_velocity=velocity)
        self.robot.write_joint_state_to_sim_index(
            position=qpos[:, 7:].contiguous(), velocity=qvel[:, 6:].contiguous()
        )

    def motion(self) -> Motion:
        def joined(*parts: Any) -> Tensor:
            return torch.cat([part.torch for part in parts], dim=1)

        data = self.robot.data
        qpos = joined(data.root_link_pose_w, data.joint_pos)
        qpos[:, 3:7] = qpos[:, 3:7].roll(1, 1)
        return Motion(
            qpos, joined(data.root_link_lin_vel_w, data.root_link_ang_vel_b, data.joint_vel)
        )

    def step(self, motion: Motion, targets: Tensor) -> tuple[Motion, Tensor]:
        self.place(motion)
        assert self.simulation
        self.robot.actuators.target_command.set_position_index(value=targets)
        forces = []
        for _ in range(robot.substeps(self.model)):
            self.scene.write_data_to_sim()
            self.simulation.step(render=False)
            self.scene.update(self.simulation.cfg.dt)
            touch = self.touch.data
            force = touch.normal_force_matrix_w.torch + touch.friction_force_matrix_w.torch
            forces.append(force[:, self.felt, 0].norm(dim=-1))
        return self.motion(), torch.stack(forces).amax(0)
