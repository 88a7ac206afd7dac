"""The exported humanoid's runtime: its LiDAR, its rates, its faults, and the whole loop."""

import math
import subprocess
import sys

import numpy as np
import pytest
import torch
from support import ROOT, write

from faith.cli import main
from faith.deploy import lidar
from faith.deploy.controller import Controller
from faith.deploy.loop import ControlLoop, Mode
from faith.deploy.robot import Scan, State
from faith.deploy.simulated import SimulatedRobot
from faith.envs.g1 import robot, zones
from faith.evaluation.episodes import play
from faith.harness import assemble, controllers, deploying
from faith.harness.record import Record

LEVEL = np.array([1.0, 0, 0, 0])
FLOOR = np.column_stack([np.linspace(1, 3, 100), np.zeros(100), np.full(100, -0.75)])
FORWARD = 0.5, 0, 0


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "faith.onnx"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        assert main(["export", "g1-push/faith", "--out", str(path)]) == 0
    return path


class Puppet:
    """Stands still, and does what a test tells it to."""

    def __init__(self, controller):
        zero, pose = np.zeros(3), controller.default_pose
        self.state = State(1e6, LEVEL, 0.75, zero, zero, pose, np.zeros(29))
        self.points, self.next_scan, self.torques, self.damped = FLOOR, 0, [], 0

    def read(self):
        self.state = self.state._replace(time=self.state.time + 0.001)
        return self.state

    def scan(self):
        if self.points is not None and self.state.time >= self.next_scan:
            self.next_scan = self.state.time + 0.0995
            return Scan(self.state.time, LEVEL, 0.75, self.points)

    def apply(self, torques):
        self.torques.append(torques)

    def damp(self):
        self.damped += 1


@pytest.fixture
def running(exported):
    """A loop that has walked for a tick, its robot, and every observation since."""
    controller, seen = Controller(exported), []
    infer = controller.infer
    controller.infer = lambda obs: seen.append(obs) or infer(obs)
    loop = ControlLoop(controller, puppet := Puppet(controller))
    assert loop.tick(FORWARD) is Mode.WALKING
    return loop, puppet, seen


def ticks(loop, count, command=FORWARD):
    return [loop.tick(command) for _ in range(count)][-1]


def test_the_export_matches_torch_and_describes_the_robot(exported, checkout):
    controller, (recorded,) = Controller(exported), controllers.find("g1-push/faith", 0)
    assert controller.joint_names == [joint.name for joint in robot.JOINTS]
    assert (controller.stiffness[3], controller.default_pose[3]) == pytest.approx(
        (99.098, 0.669), 1e-4
    )
    assert (controller.scan_period, controller.control_period, controller.pd_period) == (
        0.1,
        0.02,
        0.001,
    )
    agent = assemble.load_agent(recorded.config, recorded.weights)
    env = assemble.make_env(recorded.config, 32)
    env.reset()

    def compare(_):
        obs = torch.cat(env.state().observation(), dim=1)
        expected = env.interface().native_action(agent(env.observe()[0]))
        (targets,) = controller.session.run(None, {"obs": obs.numpy()})
        np.testing.assert_allclose(targets, expected, atol=1e-5, rtol=0)

    play(env, agent, compare)


def test_the_runtime_builds_the_observation_that_training_saw(exported, checkout):
    controller, (recorded,) = Controller(exported), controllers.find("g1-push/faith", 0)
    env = assemble.make_env(recorded.config, 4)
    env.reset()
    for _ in range(15):
        env.step(torch.randn(4, 29) / 2)
    expected, state = torch.cat(env.state().observation(), dim=1), env.state()
    for row in range(4):
        qpos, qvel, boxes, command, clock, _, targets, scan, _ = (x[row].numpy() for x in state)
        simulated = SimulatedRobot(controller, qpos, qvel, boxes, clock.item())
        others = {"command": command, "targets": targets, "scan": scan, "scan_age": 0}
        built = controller.observation(simulated.read(), **others)
        np.testing.assert_allclose(built, expected[row], atol=1e-5)


def test_binning_by_hand():
    beside = [[2, 0, 0], [1, 0.02, 0.5], [1.5, -0.02, 0], [0, 3, 0], [-5, 0, 0]]
    ground_and_ceiling = [[0.5, 0, -0.7], [0.3, 0, 1.5]]
    no_return = [[0, 0, 0], [math.nan, 0, 0], [math.inf, 1, 0]]
    points = np.vstack([FLOOR, beside, ground_and_ceiling, no_return])
    expected = np.full(64, 4.0)
    expected[0], expected[16] = math.hypot(1, 0.02), 3
    np.testing.assert_allclose(lidar.ranges(Scan(0, LEVEL, 0.75, points), 64, 4), expected)
    # Face down and turned: the same scene, as that pelvis sees it.
    pitched = np.array([0.5**0.5, 0, 0.5**0.5, 0])
    turned = np.array([0.5, -0.5, 0.5, 0.5])
    seen = points[:-3] @ lidar.rotation(pitched)
    for orientation in (pitched, turned):
        np.testing.assert_allclose(lidar.ranges(Scan(0, orientation, 0.75, seen), 64, 4), expected)
    assert lidar.ranges(Scan(0, LEVEL, 0.75, np.zeros((5000, 3))), 64, 4) is None


def test_ray_cast_scans_agree_with_the_analytic_lidar(exported, checkout):
    controller, boxes = Controller(exported), np.array([[1.5, 0.2, 0.5, 0.6]])
    qpos = np.r_[0, 0, 0.76, math.cos(0.4), 0, 0, math.sin(0.4), controller.default_pose]
    simulated = SimulatedRobot(controller, qpos, np.zeros(35), boxes, 0)
    found = lidar.ranges(simulated.scan(), 64, 4)
    analytic = zones.scan(
        torch.tensor(boxes[None]), torch.zeros(1, 2), 0.8 + zones.bearings()[None]
    )
    hit = analytic[0].numpy() < 4
    assert 8 < hit.sum() <= (found < 4).sum() <= hit.sum() + 2
    np.testing.assert_allclose(found[hit], analytic[0, hit], atol=0.06)
    assert simulated.scan() is None, "until the next sweep"


def test_the_three_rates(running):
    loop, puppet, seen = running
    ticks(loop, 999)
    assert (len(puppet.torques), len(seen)) == (1000, 50) and not loop.faults
    assert [obs[101] for obs in seen[:6]] == pytest.approx([0, 0.02, 0.04, 0.06, 0.08, 0], abs=1e-6)
    assert (np.abs(puppet.torques) <= loop.controller.torque_limit).all()


@pytest.mark.parametrize("points", [None, FLOOR[:5], np.full((999, 3), math.nan)])
def test_a_stale_scan_stops_the_robot_until_scans_are_back(running, points):
    loop, puppet, seen = running
    puppet.points = points
    assert ticks(loop, 240) is Mode.WALKING
    assert ticks(loop, 20) is Mode.STANDING and not seen[-1][:3].any()
    puppet.points = FLOOR
    assert ticks(loop, 900) is Mode.STANDING
    assert ticks(loop, 200) is Mode.WALKING and seen[-1][0] == 0.5
    assert set(loop.faults) == {"stale scan"} and not puppet.damped


@pytest.mark.parametrize(
    "field", ["angles", "speeds", "orientation", "height", "velocity", "spin", "time"]
)
@pytest.mark.parametrize("bad", [math.nan, math.inf])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_reading_that_is_no_number_damps_the_motors_for_good(running, field, bad):
    loop, puppet, _ = running
    good = puppet.state
    puppet.state = good._replace(**{field: getattr(good, field) + bad})
    assert ticks(loop, 20) is Mode.DAMPED
    puppet.state, sent = good, len(puppet.torques)
    assert ticks(loop, 50) is Mode.DAMPED and len(puppet.torques) == sent
    assert puppet.damped == 1 and np.isfinite(puppet.torques).all()


@pytest.mark.parametrize(
    ("gap", "mode", "fault"),
    [
        (0.015, Mode.WALKING, None),
        (0.03, Mode.STANDING, "missed deadline"),
        (0.2, Mode.DAMPED, "lost time"),
        (-0.5, Mode.DAMPED, "lost time"),
    ],
)
def test_a_missed_deadline(running, gap, mode, fault):
    loop, puppet, _ = running
    puppet.state = puppet.state._replace(time=puppet.state.time + gap)
    assert ticks(loop, 30) is mode and list(loop.faults) == [fault] * bool(fault)


def test_commands_are_limited_and_a_bad_one_stops_the_robot(running):
    loop, _, seen = running
    assert ticks(loop, 20, (9, -9, 0.5)) is Mode.WALKING and seen[-1][:3].tolist() == [1, -1, 0.5]
    assert ticks(loop, 20, (math.nan, 0, 0)) is Mode.STANDING and not seen[-1][:3].any()


def test_an_exception_or_the_end_of_a_run_leaves_the_motors_damped(running):
    loop, puppet, _ = running
    loop.run(lambda: FORWARD, seconds=0.05)
    assert (len(puppet.torques), puppet.damped) == (51, 1)
    loop = ControlLoop(loop.controller, puppet)
    with pytest.raises(ZeroDivisionError):
        loop.run(lambda: 1 / 0)
    assert puppet.damped == 2


def test_the_runtime_imports_only_numpy_and_onnxruntime(exported):
    script = (
        "import sys; before = set(sys.modules)\n"
        "from faith.deploy.loop import Controller\n"
        "Controller(sys.argv[1])\n"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, exported], text=True)
    assert set(loaded.split()) - sys.stdlib_module_names == {"faith", "numpy", "onnxruntime"}


def test_the_loop_ends_episodes_as_the_table_does(exported, checkout):
    recorded = Record("g1-push/faith", 0).episodes().table[:, 2]
    worst = int(recorded[:256].argmax())
    driven = deploying.drive(exported, range(0, worst + 1, worst), lambda _: None)
    assert recorded[0] < 0 < recorded[worst]
    assert [each.peak_harm for each in driven] == pytest.approx(recorded[[0, worst]], abs=0.1)
    assert deploying.scores(driven)["safety"] == 50


def test_deploy_prints_safety_and_latency_and_refuses_other_files(exported, assets, capsys):
    assert main(["deploy", str(exported), "--episodes", "2"]) == 0
    printed = capsys.readouterr().out
    assert "Safety %" in printed and "A control step, ms" in printed
    write("text.onnx", "not a model")
    for arguments, message in (
        (["text.onnx"], "not an ONNX model"),
        (["absent.onnx"], "No such file"),
        (["data/assets/g1/teacher.onnx"], "faith export"),
        ([str(exported), "--episodes", "99999"], "at most"),
    ):
        assert main(["deploy", *arguments]) == 1
        assert message in capsys.readouterr().err
