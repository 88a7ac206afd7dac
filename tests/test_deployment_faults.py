"""Each fault, caused in the simulated robot as it walks at a box, and what the loop then does."""

import cmath
import math
from itertools import cycle

import mujoco
import numpy as np
import pytest
from deployed import FORWARD, Trial, bundle, controller, exported  # noqa: F401

from faith.deploy import Mode, geometry

# ruff: noqa: F811 - fixtures are imported by name
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
HEAD = np.array([0, 0, 0.474])


@pytest.fixture
def walking(controller):
    trial = Trial(controller)
    assert trial.walk(0.3) is Mode.WALKING and not trial.loop.faults
    return trial


def assert_stands(trial, fault):
    assert trial.loop.mode is Mode.STANDING and set(trial.loop.faults) == {fault}, trial.loop.causes
    assert not trial.observations[-1][:3].any() and trial.robot.data.qpos[2] > 0.65


def assert_damped(trial, fault, cause):
    assert trial.loop.mode is Mode.DAMPED and cause in trial.loop.causes[fault]
    *driven, (_, stiffness, damping) = trial.sent
    assert np.isfinite(driven).all() and not stiffness.any() and damping.all()
    trial.repair()
    assert trial.walk(0.04) is Mode.DAMPED and len(trial.sent) == len(driven) + 1
    assert not trial.robot.model.actuator_gainprm[:, 0].any()


def ahead(points, degrees=90):
    return np.abs(np.arctan2(points[:, 1], points[:, 0])) < math.radians(degrees)


def ahead_reads(value):
    return lambda points: np.where(ahead(points)[:, None], value(points), points)


def along_rays(metres):
    return lambda points: (
        HEAD + metres * (points - HEAD) / np.linalg.norm(points - HEAD, axis=1)[:, None]
    )


def frozen(change=lambda old, _: old, count=1):
    """Repeats the first `count` values that it is given."""
    kept = []
    replay = cycle(range(count))

    def repeat(new):
        if len(kept) < count:
            kept.append(new)
            return new
        return change(kept[next(replay)], new)

    return repeat


def cloud_faults():
    random = np.random.default_rng(0)

    def retransformed(old, _):
        return old @ geometry.rotation([1, *random.normal(0, 0.003, 3)]) + random.normal(0, 0.01, 3)

    return {
        "front half missing": ("blind", lambda points: points[~ahead(points)]),
        "40 degrees missing": ("blind", lambda points: points[~ahead(points, 20)]),
        "rear half missing": ("blind", lambda points: points[ahead(points)]),
        "only far returns": ("blind", lambda points: points[np.hypot(*points.T[:2]) > 3]),
        "front half NaN": ("blind", ahead_reads(lambda _: math.nan)),
        "front half infinite": ("blind", ahead_reads(lambda _: math.inf)),
        "front half 65.535 m": ("blind", ahead_reads(along_rays(65.535))),
        "front half 10 m": ("blind", ahead_reads(along_rays(10))),
        "front half zeros": ("blind", ahead_reads(lambda _: 0)),
        "front half zeros at the head": ("blind", ahead_reads(lambda _: HEAD)),
        "front half frozen": (
            "blind",
            frozen(lambda old, new: np.vstack([old[ahead(old)], new[~ahead(new)]])),
        ),
        "frozen": ("frozen scan", frozen()),
        "frozen and shuffled": ("frozen scan", frozen(lambda old, _: random.permutation(old))),
        "frozen and transformed": ("frozen scan", frozen(retransformed)),
        "frozen under noise": ("frozen scan", frozen(lambda old, _: random.normal(old, 0.01))),
        "two buffers replayed": ("frozen scan", frozen(count=2)),
        "millimetres": ("bad scan", lambda points: 1000 * points),
        "feet": ("bad scan", lambda points: points / 0.3048),
        "in the LiDAR's frame": ("bad scan", lambda points: points - HEAD),
        "upside down": ("bad scan", lambda points: points * (1, -1, -1)),
        "all 65.535 m": ("bad scan", along_rays(65.535)),
        "all zeros at the head": ("bad scan", lambda points: 0 * points + HEAD),
        "covered": ("bad scan", along_rays(0.12)),
        "empty": ("bad scan", lambda _: np.array([])),
        "None": ("bad scan", lambda _: None),
        "transposed": ("bad scan", np.transpose),
    }


@pytest.mark.parametrize("name", cloud_faults())
def test_a_faulty_cloud_stops_the_robot_and_the_box_is_kept_in_mind(walking, name):
    fault, change = cloud_faults()[name]
    walking.on_points(change)
    walking.walk(0.9)
    assert_stands(walking, fault)
    gap = 1.5 - walking.robot.data.qpos[0]
    assert gap > 0.9 and walking.observations[-1][-64:].min() == pytest.approx(gap, abs=0.15)


@pytest.mark.parametrize("name", ["front half missing", "frozen", "frozen under noise"])
def test_a_lidar_faulty_from_the_start_never_lets_the_robot_reach_the_box(controller, name):
    trial, (fault, change) = Trial(controller), cloud_faults()[name]
    trial.on_points(change)
    trial.walk(4)
    assert_stands(trial, fault)
    assert trial.clearance > 1


@pytest.mark.parametrize(
    ("fault", "change"),
    [
        ("stale scan", lambda _: None),
        ("stale scan", lambda scan: scan._replace(time=0.2)),
        ("stale scan", lambda scan: scan._replace(time=scan.time + 1e9)),
        ("bad scan", lambda scan: scan.points),
        ("bad scan", lambda scan: scan._replace(orientation=np.zeros(4))),
        ("bad scan", lambda scan: scan._replace(orientation=np.array([0, 0, 0, 1]))),
        ("bad scan", lambda scan: scan._replace(height=math.nan)),
        ("bad scan", lambda scan: scan._replace(position=scan.position + 1)),
    ],
)
def test_a_sweep_with_a_wrong_time_or_pose_stops_the_robot(walking, fault, change):
    walking.on_scan(change)
    walking.walk(0.3)
    assert_stands(walking, fault)


def test_one_lost_sweep_is_no_fault_and_walking_resumes_a_second_after_more(walking):
    walking.on_scan(lambda _: None)
    walking.walk(0.1)
    walking.repair()
    assert walking.walk(0.2) is Mode.WALKING and not walking.loop.faults
    walking.on_scan(lambda _: None)
    walking.walk(0.3)
    walking.repair()
    assert walking.walk(0.9) is Mode.STANDING and walking.walk(0.3) is Mode.WALKING


def test_the_robot_waits_for_its_first_sweep_with_no_fault(controller):
    trial = Trial(controller)
    trial.robot.scan()
    assert trial.walk(0.1) is Mode.STANDING
    assert trial.walk(0.1) is Mode.WALKING and not trial.loop.faults


@pytest.mark.parametrize("command", [None, (math.nan, 0, 0), (0.5, 0), "fast", (None, 0, 0), 0.5])
def test_a_bad_command_stops_the_robot(walking, command):
    walking.walk(0.04, command)
    assert_stands(walking, "bad command")


def test_commands_are_limited(walking):
    assert walking.walk(0.02, (9, -9, 0.5)) is Mode.WALKING
    assert walking.observations[-1][:3].tolist() == [1, -1, 0.5]


def changed(field, change):
    return lambda state: state._replace(**{field: change(getattr(state, field))})


@pytest.mark.parametrize(
    ("field", "change", "cause"),
    [
        ("orientation", np.zeros_like, "norm 0"),
        ("orientation", lambda quaternion: 1.1 * quaternion, "norm 1.1"),
        ("angles", np.degrees, "out of range"),
        ("angles", lambda angles: angles + np.eye(29)[5], "left_ankle_roll_joint"),
        ("angles", lambda angles: angles[:23], "shape (23,)"),
        ("angles", lambda angles: angles * math.nan, "NaN"),
        ("speeds", lambda speeds: speeds + 16000, "State.speeds"),
        ("spin", lambda spin: spin + math.inf, "infinity"),
        ("height", lambda height: 1000 * height, "State.height"),
        ("velocity", lambda _: None, "State.velocity"),
    ],
)
def test_an_implausible_state_damps_the_motors_for_good(walking, field, change, cause):
    walking.on_state(changed(field, change))
    walking.walk(0.02)
    assert_damped(walking, "bad state", cause)


@pytest.mark.parametrize("field", ["orientation", "spin", "angles", "speeds"])
def test_a_frozen_sensor_under_a_running_clock_damps_the_motors(walking, field):
    walking.on_state(changed(field, frozen()))
    walking.walk(0.16)
    assert_damped(walking, "frozen state", field)


@pytest.mark.parametrize(
    ("change", "fault", "cause"),
    [
        (lambda _: 0.3, "stuck clock", "stayed at 0.300"),
        (lambda time: 0.3 + 1e-6 * time, "stuck clock", "stayed at 0.300"),
        (lambda time: time + 0.2, "lost time", "0.201 s"),
        (lambda time: time - 0.5, "lost time", "-0.499 s"),
        (lambda _: math.nan, "lost time", "nan"),
        (lambda _: None, "lost time", "None"),
    ],
)
def test_a_broken_clock_damps_the_motors(controller, change, fault, cause):
    trial = Trial(controller, tick_hz=1000)
    trial.walk(0.297)
    trial.on_state(changed("time", change))
    trial.walk(0.11)
    assert_damped(trial, fault, cause)


def test_a_coarse_clock_is_no_fault_and_a_late_tick_stops_the_robot(walking):
    walking.on_state(changed("time", lambda time: math.ceil(100 * time) / 100))
    assert walking.walk(0.3) is Mode.WALKING and not walking.loop.faults
    walking.robot.advance(30)
    walking.walk(0.02)
    assert_stands(walking, "missed deadline")


def test_lying_face_down_damps_the_motors(controller):
    trial = Trial(controller)
    trial.robot.data.qpos[2:7] = 0.15, 0.5**0.5, 0, 0.5**0.5, 0
    trial.walk(0.02)
    assert_damped(trial, "fallen", "90°")


def test_a_fall_damps_the_motors(walking):
    walking.robot.data.xfrc_applied[walking.robot.model.body("torso_link").id, 1] = 600
    walking.walk(0.8)
    assert_damped(walking, "fallen", "tilted")


def test_a_stuck_joint_stops_the_robot(walking):
    knee = frozen()
    walking.on_state(
        changed("angles", lambda angles: np.r_[angles[:3], knee(angles[3]), angles[4:]])
    )
    walking.walk(0.8)
    assert "left_knee_joint" in walking.loop.causes["stuck joint"]
    assert walking.loop.mode is Mode.STANDING


def relocalised(reading):
    """In a world that is turned by a radian, and shifted."""
    orientation, turn = np.zeros(4), cmath.rect(1, 1)
    mujoco.mju_mulQuat(orientation, [math.cos(0.5), 0, 0, math.sin(0.5)], reading.orientation)
    place = turn * complex(*reading.position[:2]) + 7
    reading = reading._replace(orientation=orientation, position=[place.real, place.imag])
    if not hasattr(reading, "velocity"):
        return reading
    velocity = turn * complex(*reading.velocity[:2])
    return reading._replace(velocity=[velocity.real, velocity.imag, reading.velocity[2]])


@pytest.mark.parametrize(
    "change",
    [
        relocalised,
        changed("position", lambda position: position + 5),
        changed("position", lambda position: position * math.nan),
        changed("position", frozen()),
    ],
    ids=["heading jumps", "position jumps", "position is NaN", "position freezes"],
)
def test_bad_odometry_stops_the_robot_and_does_not_move_a_remembered_box(controller, change):
    trial = Trial(controller, box_height=0.3)
    trial.walk(1.9)
    trial.on_state(change)
    trial.on_scan(change if change is relocalised else lambda scan: scan._replace(position=None))
    trial.walk(0.6)
    assert_stands(trial, "bad odometry")
    gap = 1.5 - trial.robot.data.qpos[0]
    assert gap < 0.65 and trial.observations[-1][-64:].min() == pytest.approx(gap, abs=0.12)


def test_a_frozen_velocity_stops_the_robot(walking):
    walking.on_state(changed("velocity", frozen()))
    walking.walk(0.6)
    assert_stands(walking, "bad odometry")


def test_targets_that_are_no_numbers_are_never_sent(walking):
    walking.loop.controller.infer = lambda _: np.full(29, math.nan)
    walking.walk(0.02)
    assert_damped(walking, "bad model", "NaN")


@pytest.mark.parametrize("ending", ["time", "command", "driver"])
def test_however_a_run_ends_the_motors_are_damped(walking, ending):
    walking.on_state(lambda state: walking.robot.advance(2) or state)
    if ending == "time":
        walking.loop.run(lambda: FORWARD, seconds=0.1)
        assert walking.robot.data.time == pytest.approx(0.4, abs=0.005)
    else:
        walking.on_scan(lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            walking.loop.run(lambda: 1 / 0 if ending == "command" else FORWARD)
    assert walking.loop.mode is Mode.DAMPED and not walking.sent[-1][1].any()
