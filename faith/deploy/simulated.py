"""A `Robot` in MuJoCo: torque-driven joints, and a LiDAR in the head that casts real rays."""

import math

import mujoco
import numpy as np

from faith.deploy.controller import Controller
from faith.deploy.robot import Scan, State
from faith.envs.g1 import assets, robot

BOX_HEIGHT = 2.0
AZIMUTHS = np.linspace(0, 2 * math.pi, 256, endpoint=False)
ELEVATIONS = np.deg2rad(np.linspace(-52, 7, 12))
"""The field of view of the G1's Livox Mid-360, which hangs upside down."""
FARTHEST = 40.0


def _rays() -> np.ndarray:
    around, up = (grid.ravel() for grid in np.meshgrid(AZIMUTHS, ELEVATIONS))
    return np.column_stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])


class SimulatedRobot:
    """Its clock is the simulation's, so no deadline is missed however slow this machine is."""

    def __init__(
        self,
        controller: Controller,
        qpos: np.ndarray,
        qvel: np.ndarray,
        zones: np.ndarray,
        time: float,
    ) -> None:
        self.controller, self.rays = controller, _rays()
        spec = robot.specify(assets.ROBOT.read(), controller.pd_period)
        for x, y, half_x, half_y in zones:
            spec.worldbody.add_geom(
                type=mujoco.mjtGeom.mjGEOM_BOX,
                pos=(x, y, BOX_HEIGHT / 2),
                size=(half_x, half_y, BOX_HEIGHT / 2),
                contype=0,
                conaffinity=0,
            )
        for unused in (mujoco.mjtDisableBit.mjDSBL_ACTUATION, mujoco.mjtDisableBit.mjDSBL_SENSOR):
            spec.option.disableflags |= int(unused)
        self.model = spec.compile()
        self.data = data = mujoco.MjData(self.model)
        data.qpos, data.qvel, data.time = qpos, qvel, time
        self.next_scan = time

    def read(self) -> State:
        qpos, qvel = self.data.qpos, self.data.qvel
        return State(self.data.time, qpos[3:7], qpos[2], qvel[:3], qvel[3:6], qpos[7:], qvel[6:])

    def apply(self, torques: np.ndarray) -> None:
        self.data.qfrc_applied[6:] = torques

    def damp(self) -> None:
        self.data.qfrc_applied = 0
        self.model.dof_damping[6:] = self.controller.damping

    def advance(self) -> None:
        """One PD period."""
        mujoco.mj_step(self.model, self.data)

    def scan(self) -> Scan | None:
        model, data = self.model, self.data
        if data.time < self.next_scan - self.controller.pd_period / 2:
            return None
        self.next_scan += self.controller.scan_period
        mujoco.mj_kinematics(model, data)
        head, pelvis = data.geom("head_collision"), data.body("pelvis")
        torso = data.body(model.geom_bodyid[head.id])
        rays = self.rays @ torso.xmat.reshape(3, 3).T
        hit, distance = np.empty(len(rays), np.int32), np.empty(len(rays))
        mujoco.mj_multiRay(
            model, data, head.xpos, rays.ravel(), None, True, torso.id, hit, distance, None,
            len(rays), FARTHEST,
        )  # fmt: skip
        # Limbs cast shadows, and their own returns are dropped.
        kept = (hit >= 0) & (model.geom_bodyid[hit] == 0) & (distance < FARTHEST)
        points = head.xpos - pelvis.xpos + distance[kept, None] * rays[kept]
        return Scan(
            data.time, pelvis.xquat.copy(), pelvis.xpos[2], points @ pelvis.xmat.reshape(3, 3)
        )
