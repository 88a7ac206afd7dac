"""The car as a MuJoCo model, from Safety-Gymnasium's dimensions. +y is the wheels' end."""

import mujoco
from mujoco import mjtDisableBit, mjtGeom, mjtJoint, mjtObj, mjtSensor

TIMESTEP = 0.004
RIDE_HEIGHT = 0.1
MOTOR_LIMIT = 0.02
"""The stock action range is ±1, but the motors saturate here."""

_RADIUS = 0.05
_BOXES = [  # centre, half-extents
    ((0, 0, 0), (0.1, 0.1, 0.05)),
    ((0, 0.15, 0), (0.1, 0.01, 0.05)),
    ((0, 0.125, 0), (0.01, 0.025, 0.03)),
    ((0, -0.165, 0), (0.05, 0.01, 0.05)),
    ((0, -0.13, 0.04), (0.05, 0.03, 0.01)),
]
# No part of the car can reach another, so only the floor is checked for contacts.
_MATERIAL = {"condim": 6, "density": 5, "conaffinity": 0}
_DAMPING = 0.001
_NO_HELP_AT_THIS_SIZE = [
    mjtDisableBit.mjDSBL_WARMSTART,
    mjtDisableBit.mjDSBL_ISLAND,
    mjtDisableBit.mjDSBL_MIDPHASE,
]


def build(accelerometer: bool) -> mujoco.MjModel:
    """Positions: the chassis (7), two wheels, the caster ball (4)."""
    spec = mujoco.MjSpec()
    spec.option.timestep = TIMESTEP
    # Solved this far, contacts do not depend on the solver's version or its warm start.
    spec.option.tolerance = 1e-12
    spec.option.disableflags = sum(int(stage) for stage in _NO_HELP_AT_THIS_SIZE)
    spec.worldbody.add_geom(type=mjtGeom.mjGEOM_PLANE, size=(5, 5, 0.1), condim=6)

    chassis = spec.worldbody.add_body(pos=(0, 0, RIDE_HEIGHT))
    chassis.add_freejoint()
    chassis.add_site(name="imu")
    for centre, size in _BOXES:
        chassis.add_geom(type=mjtGeom.mjGEOM_BOX, pos=centre, size=size, **_MATERIAL)
    if accelerometer:
        kind = mjtSensor.mjSENS_ACCELEROMETER
        spec.add_sensor(type=kind, objtype=mjtObj.mjOBJ_SITE, objname="imu")

    for name, side in (("left", -1), ("right", 1)):
        wheel = chassis.add_body(pos=(0.1 * side, 0.1, -_RADIUS))
        wheel.add_joint(name=name, axis=(1, 0, 0), damping=_DAMPING)
        low, high = sorted((0.005 * side, 0.055 * side))
        axle = low, 0, 0, high, 0, 0
        wheel.add_geom(type=mjtGeom.mjGEOM_CYLINDER, fromto=axle, size=(_RADIUS, 0, 0), **_MATERIAL)
        spec.add_actuator(
            target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT, forcerange=(-MOTOR_LIMIT, MOTOR_LIMIT)
        )

    caster = chassis.add_body(pos=(0, -0.1, -_RADIUS))
    caster.add_joint(type=mjtJoint.mjJNT_BALL, damping=_DAMPING)
    caster.add_geom(size=(_RADIUS, 0, 0), **_MATERIAL)
    return spec.compile()
