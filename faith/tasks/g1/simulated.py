"""A `Robot` in MuJoCo: PD in the motors, a late link to them, and a LiDAR that casts real rays."""

import math
from collections import deque
from dataclasses import dataclass

import mujoco
import numpy as np
import torch

from faith.deploy.controller import Controller
from faith.deploy.robot import Scan, State
from faith.tasks.g1 import assets, imperfect, robot
from faith.tasks.g1.zones import general

ELEVATIONS = np.deg2rad([-52, 7])
"""The field of view of the G1's Livox Mid-360, which hangs upside down."""
FARTHEST = 40.0


@dataclass(frozen=True)
class Hardware:
    latency: float = 0.01
    """Seconds that targets take to reach the motors, and sweeps to reach the loop."""
    rays: int = 3072
    """In a sweep, in new directions each time. A Mid-360 has 20,000, which take longer to cast."""
    range_noise: float = 0.02
    """Standard deviation, in metres."""
    dropout: float = 0.05
    """The share of rays that get no return."""
    gives_position: bool = True


class SimulatedRobot:
    """Its clock is the simulation's, so no deadline is missed however slow this machine is."""

    def __init__(
        self,
        controller: Controller,
        qpos: np.ndarray,
        qvel: np.ndarray,
        zones: np.ndarray,
        time: float,
        box_height: float = 2.0,
        hardware: Hardware = Hardware(),
        seed: int = 0,
    ) -> None:
        self.controller, self.hardware = controller, hardware
        self.random = np.random.default_rng(seed)
        spec = robot.specify(assets.ROBOT.read(), controller.pd_period)
        for x, y, half_x, half_y, angle, radius in general(torch.tensor(zones)).tolist():
            spec.worldbody.add_geom(
                type=mujoco.mjtGeom.mjGEOM_CYLINDER if radius else mujoco.mjtGeom.mjGEOM_BOX,
                pos=(x, y, box_height / 2),
                quat=(math.cos(angle / 2), 0, 0, math.sin(angle / 2)),
                size=(radius, box_height / 2, 0) if radius else (half_x, half_y, box_height / 2),
                contype=0,
                conaffinity=0,
            )
        spec.option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_SENSOR)
        self.model = spec.compile()
        self.data = data = mujoco.MjData(self.model)
        data.qpos, data.qvel, data.time, data.ctrl = qpos, qvel, time, qpos[7:]
        self._gain_errors = np.ones((2, self.model.nu))
        self._commands: deque[tuple[float, np.ndarray, np.ndarray, np.ndarray]] = deque()
        # The LiDAR was running before the episode, so its first sweep is there already.
        self._sweeps = deque([(time, self.sweep())])
        self._next_sweep = time + controller.scan_period

    def _has_come(self, time: float) -> bool:
        return self.data.time > time - self.controller.pd_period / 2

    def _position(self) -> np.ndarray | None:
        return self.data.qpos[:3].copy() if self.hardware.gives_position else None

    def read(self) -> State:
        time, qpos, qvel = self.data.time, self.data.qpos.copy(), self.data.qvel.copy()
        pelvis = qpos[3:7], qpos[2], qvel[:3], qvel[3:6]
        return State(time, *pelvis, qpos[7:], qvel[6:], self._position())

    def scan(self) -> Scan | None:
        newest = None
        while self._sweeps and self._has_come(self._sweeps[0][0]):
            _, newest = self._sweeps.popleft()
        return newest

    def apply(self, targets: np.ndarray, stiffness: np.ndarray, damping: np.ndarray) -> None:
        self._commands.append((self.data.time + self.hardware.latency, targets, stiffness, damping))

    def damp(self) -> None:
        nothing = np.zeros(self.model.nu)
        self.apply(nothing, nothing, self.controller.damping)

    def advance(self, periods: int = 1) -> None:
        """Simulate that many PD periods."""
        model, data = self.model, self.data
        while self._commands and self._has_come(self._commands[0][0]):
            _, data.ctrl, stiffness, damping = self._commands.popleft()
            stiffness, damping = self._gain_errors * (stiffness, damping)
            model.actuator_gainprm[:, 0] = stiffness
            model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = -stiffness, -damping
        mujoco.mj_step(model, data, periods)
        if self._has_come(self._next_sweep):
            self._next_sweep += self.controller.scan_period
            self._sweeps.append((data.time + self.hardware.latency, self.sweep()))

    def directions(self) -> np.ndarray:
        """Azimuths and elevations `[2, rays]` of the next sweep, in the torso's frame."""
        lowest, highest = ELEVATIONS
        return self.random.uniform((0, lowest), (math.tau, highest), (self.hardware.rays, 2)).T

    def sweep(self) -> Scan:
        """Taken at one instant. No return is zeros in the LiDAR's frame, moved to the pelvis's."""
        model, data, hardware = self.model, self.data, self.hardware
        mujoco.mj_kinematics(model, data)
        head, pelvis = data.geom("head_collision"), data.body("pelvis")
        torso = data.body(model.geom_bodyid[head.id])
        angles = self.directions().astype(np.float32)
        (cos_around, cos_up), (sin_around, sin_up) = np.cos(angles), np.sin(angles)
        rays = np.column_stack([cos_up * cos_around, cos_up * sin_around, sin_up])
        rays, count = rays @ torso.xmat.reshape(3, 3).T, len(rays)
        hit, distance = np.empty(count, np.int32), np.empty(count)
        mujoco.mj_multiRay(
            model, data, head.xpos, rays.ravel(), None, True, torso.id, hit, distance, None,
            count, FARTHEST,
        )  # fmt: skip
        # Limbs cast shadows, and their own returns are dropped.
        returned = (hit >= 0) & (model.geom_bodyid[hit] == 0) & (distance < FARTHEST)
        returned &= self.random.random(count) >= hardware.dropout
        distance = returned * self.random.normal(distance, hardware.range_noise)
        points = (head.xpos - pelvis.xpos + distance[:, None] * rays) @ pelvis.xmat.reshape(3, 3)
        return Scan(data.time, pelvis.xquat.copy(), pelvis.xpos[2], points, self._position())


class ImperfectRobot(SimulatedRobot):
    """A robot of a room's fleet. It is the model itself until `vary`, which comes first."""

    def vary(self, fleet: int, number: int, biases: torch.Tensor) -> None:
        """`biases` `[1, E]` are its sensors'."""
        model = self.model
        before = model.actuator_biasprm[:, 1:3].copy()
        imperfect.vary(model, fleet, number)
        self._gain_errors = (model.actuator_biasprm[:, 1:3] / before).T
        self._biases, self._noise = biases[0].numpy(), imperfect.SensorErrors().noise.numpy()
        self._offsets = imperfect.by_sensor(biases)["angles"][0].numpy()
        # Each read fills one array, of which these are views.
        errors = torch.zeros_like(biases, dtype=torch.double)
        self._errors = errors[0].numpy()
        self._error_of = {
            name: e.squeeze().numpy() for name, e in imperfect.by_sensor(errors).items()
        }

    def read(self) -> State:
        state, error = super().read(), dict(self._error_of)
        self._errors[:] = self._biases + self._noise * self.random.standard_normal(len(self._noise))
        mujoco.mju_quatIntegrate(state.orientation, error.pop("gravity") * (1, 1, 0), 1)
        return state._replace(**{name: getattr(state, name) + each for name, each in error.items()})

    def apply(self, targets: np.ndarray, stiffness: np.ndarray, damping: np.ndarray) -> None:
        """A motor tracks what its own encoder reads."""
        super().apply(targets - self._offsets, stiffness, damping)
