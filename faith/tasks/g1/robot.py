"""The G1's joints and motors, and its MuJoCo model on a floor."""

import io
import math
import re
from typing import NamedTuple
from xml.etree import ElementTree

import mujoco
from mujoco import mjtDisableBit, mjtGeom, mjtObj

from faith.errors import FaithError

CONTROL_PERIOD = 0.02
TOP_COMMAND = 1.0
"""The fastest command in m/s, forward and sideways alike."""
STANDING_HEIGHT = 0.76
"""The pelvis's height in the default pose."""
WEIGHT = 327.0
"""In newtons."""


class Motor(NamedTuple):
    """Its PD gains make a 10 Hz oscillator of the rotor alone, at twice critical damping."""

    armature: float
    torque_limit: float

    @property
    def stiffness(self) -> float:
        return self.armature * (20 * math.pi) ** 2

    @property
    def damping(self) -> float:
        return 4 * self.armature * 20 * math.pi


class Joint(NamedTuple):
    name: str
    motor: Motor
    default: float
    span: float
    """Radians from the default at an action of ±1."""


_HIP, _KNEE = Motor(0.01017752, 88), Motor(0.02510192, 139)
_ARM, _PAIRED, _WRIST = Motor(0.00360972, 25), Motor(0.00721945, 50), Motor(0.00425, 5)


def _leg(side: str) -> list[Joint]:
    return [
        Joint(f"{side}_hip_pitch_joint", _HIP, -0.312, 1.5),
        Joint(f"{side}_hip_roll_joint", _KNEE, 0, 1),
        Joint(f"{side}_hip_yaw_joint", _HIP, 0, 1),
        Joint(f"{side}_knee_joint", _KNEE, 0.669, 1.25),
        Joint(f"{side}_ankle_pitch_joint", _PAIRED, -0.363, 1.25),
        Joint(f"{side}_ankle_roll_joint", _PAIRED, 0, 0.5),
    ]


def _arm(side: str, outward: int) -> list[Joint]:
    return [
        Joint(f"{side}_shoulder_pitch_joint", _ARM, 0.2, 1.5),
        Joint(f"{side}_shoulder_roll_joint", _ARM, 0.2 * outward, 1),
        Joint(f"{side}_shoulder_yaw_joint", _ARM, 0, 1),
        Joint(f"{side}_elbow_joint", _ARM, 0.6, 1),
        Joint(f"{side}_wrist_roll_joint", _ARM, 0, 0.5),
        Joint(f"{side}_wrist_pitch_joint", _WRIST, 0, 0.5),
        Joint(f"{side}_wrist_yaw_joint", _WRIST, 0, 0.5),
    ]


JOINTS = [
    *_leg("left"),
    *_leg("right"),
    Joint("waist_yaw_joint", _HIP, 0, 1),
    Joint("waist_roll_joint", _PAIRED, 0, 0.75),
    Joint("waist_pitch_joint", _PAIRED, 0, 0.75),
    *_arm("left", 1),
    *_arm("right", -1),
]
FELT = "head", "left_hand", "right_hand", "torso", "pelvis"
"""The parts whose contact force with the floor is measured."""

FLOOR_FRICTION = 0.8
_CAPSULE = "foot.*_collision$"
_SOLE = (-0.045, 0.022), (-0.045, -0.022), (0.12, 0.024), (0.12, -0.024)
_NO_HELP_AT_THIS_SIZE = [
    mjtDisableBit.mjDSBL_WARMSTART,
    mjtDisableBit.mjDSBL_ISLAND,
    mjtDisableBit.mjDSBL_MIDPHASE,
]


def bare_robot(content: bytes, makers_feet: bool = False) -> mujoco.MjSpec:
    """The makers' model with only its collision shapes, and by default four spheres a sole."""
    spec = mujoco.MjSpec.from_string(ElementTree.canonicalize(from_file=io.BytesIO(content)))
    if [joint.name for joint in spec.joints[1:]] != [joint.name for joint in JOINTS]:
        raise ValueError("its joints are not the 29 of the G1, in Unitree's order")
    shapes = [geom for geom in spec.geoms if not geom.name.endswith("_collision")]
    shapes += [] if makers_feet else [geom for geom in spec.geoms if re.search(_CAPSULE, geom.name)]
    for part in [*shapes, *spec.meshes, *spec.sensors, *spec.sites, *spec.cameras, *spec.lights]:
        spec.delete(part)
    for side in ("left", "right"):
        for corner in () if makers_feet else _SOLE:
            spec.body(f"{side}_ankle_roll_link").add_geom(
                type=mjtGeom.mjGEOM_SPHERE, size=(0.01, 0, 0), pos=(*corner, -0.025)
            )
    for geom in spec.geoms:
        # Links slide on one another freely; the floor's priority gives it friction.
        geom.contype = geom.conaffinity = geom.condim = 1
    return spec


def _on_a_floor(spec: mujoco.MjSpec) -> mujoco.MjSpec:
    spec.worldbody.add_geom(
        name="floor",
        type=mjtGeom.mjGEOM_PLANE,
        size=(0, 0, 1),
        priority=1,
        friction=(FLOOR_FRICTION, 0, 0),
    )
    for name, motor, *_ in JOINTS:
        spec.joint(name).armature = motor.armature
        limit = -motor.torque_limit, motor.torque_limit
        servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT, forcerange=limit)
        servo.set_to_position(kp=motor.stiffness, kv=motor.damping)
    for part in FELT:
        spec.add_sensor(
            type=mujoco.mjtSensor.mjSENS_CONTACT,
            objtype=mjtObj.mjOBJ_GEOM,
            objname=f"{part}_collision",
            reftype=mjtObj.mjOBJ_GEOM,
            refname="floor",
            intprm=[1 << int(mujoco.mjtConDataField.mjCONDATA_FORCE), 3, 1],  # 3: the net force
        )
    return spec


def substeps(model: mujoco.MjModel) -> int:
    return round(CONTROL_PERIOD / model.opt.timestep)


def specify(content: bytes, timestep: float, makers_feet: bool = False) -> mujoco.MjSpec:
    spec = _on_a_floor(bare_robot(content, makers_feet))
    spec.option.timestep = timestep
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.tolerance = 1e-4
    spec.option.disableflags = sum(int(stage) for stage in _NO_HELP_AT_THIS_SIZE)
    return spec


def parse(content: bytes, substeps: int = 4, makers_feet: bool = False) -> mujoco.MjModel:
    """Positions: the pelvis (7), then `JOINTS`. Controls are joint targets in radians."""
    try:
        return specify(content, CONTROL_PERIOD / substeps, makers_feet).compile()
    except (ValueError, ElementTree.ParseError) as error:
        reason = " ".join(str(error).split())
        raise FaithError(f"The robot is not a usable MJCF of the G1: {reason}") from None
