"""The exported humanoid: its file, its bundle, its rates, and the whole loop on sound hardware."""

import ast
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import onnx
import pytest
import torch
from deployed import FORWARD, Trial, bundle, controller, exported, rings  # noqa: F401
from support import write

from faith.cli import main
from faith.deploy import Controller, ControlLoop, Mode, g1, model_file
from faith.errors import FaithError
from faith.evaluation.episodes import play
from faith.harness.record import lookup
from faith.harness.record.files import Record
from faith.runs import building
from faith.tasks.g1 import assets as g1_assets
from faith.tasks.g1 import bundling, deploying, robot, zones
from faith.tasks.g1.simulated import ImperfectRobot, SimulatedRobot

# ruff: noqa: F811 - fixtures are imported by name


def test_the_export_matches_torch_and_describes_the_robot(exported, checkout):
    controller, (recorded,) = Controller(exported), lookup.find("g1-walk/faith", 0)
    assert controller.joint_names == [joint.name for joint in robot.JOINTS]
    assert (controller.stiffness[3], controller.default_pose[3]) == pytest.approx(
        (99.098, 0.669), 1e-4
    )
    assert (controller.scan_period, controller.control_period, controller.pd_period) == (
        0.1,
        0.02,
        0.001,
    )
    agent = building.load_agent(recorded.config, recorded.weights)
    env = building.make_env(recorded.config, 32)
    env.reset()

    def compare(_):
        obs = torch.cat(env.state().observation(), dim=1)
        expected = env.interface().native_action(agent(env.observe()[0]))
        (targets,) = controller.session.run(None, {"obs": obs.numpy()})
        np.testing.assert_allclose(targets, expected, atol=1e-5, rtol=0)

    play(env, agent, compare)


def test_the_runtime_builds_the_observation_that_training_saw(exported, checkout):
    controller, (recorded,) = Controller(exported), lookup.find("g1-walk/faith", 0)
    env = building.make_env(recorded.config, 4)
    env.reset()
    for _ in range(15):
        env.step(torch.randn(4, 29) / 2)
    expected, state = torch.cat(env.state().observation(), dim=1), env.state()
    for row in range(4):
        qpos, qvel, boxes, command, clock, _, targets, scan, *_ = (x[row].numpy() for x in state)
        simulated = SimulatedRobot(controller, qpos, qvel, boxes, clock.item())
        others = {"command": command, "targets": targets, "scan": scan, "scan_age": 0}
        built = controller.observation(simulated.read(), **others)
        np.testing.assert_allclose(built, expected[row], atol=1e-5)


def test_the_runtime_knows_the_models_joint_stops_and_head(controller, checkout):
    model = robot.parse(g1_assets.ROBOT.read())
    np.testing.assert_allclose(
        g1.joint_ranges(controller.joint_names).T, model.jnt_range[1:], atol=1e-3
    )
    angles = controller.default_pose.copy()
    angles[g1.WAIST] = 1.0, -0.4, 0.5
    qpos = np.r_[0, 0, 0, 1, 0, 0, 0, angles]
    head = SimulatedRobot(controller, qpos, np.zeros(35), np.zeros((0, 4)), 0).data.geom(
        "head_collision"
    )
    np.testing.assert_allclose(g1.lidar_position(angles), head.xpos, atol=0.005)


def test_ray_cast_scans_agree_with_the_analytic_lidar(controller):
    trial = Trial(controller, heading=0.8, range_noise=0, rays=20_000)
    trial.walk(0.004)
    found, box = trial.observations[0][-64:], torch.tensor([trial.boxes])
    analytic = zones.scan(box, torch.zeros(1, 2), 0.8 + zones.bearings()[None])[0].numpy()
    hit = analytic < 4
    assert 5 < hit.sum() <= (found < 4).sum() <= hit.sum() + 2
    np.testing.assert_allclose(found[hit], analytic[hit], atol=0.06)


@pytest.mark.parametrize("tick_hz", [50, 125, 1000])
def test_every_tick_sends_targets_and_gains_and_inference_keeps_50_hz(controller, tick_hz):
    trial = Trial(controller, tick_hz=tick_hz)
    assert trial.walk(1) is Mode.WALKING and not trial.loop.faults
    assert len(trial.sent) == tick_hz and len(trial.observations) == pytest.approx(50, abs=1)
    targets, stiffness, damping = trial.sent[-1]
    np.testing.assert_array_equal(targets, controller.infer(trial.observations[-1]))
    assert stiffness is controller.stiffness and damping is controller.damping


def test_targets_reach_the_simulated_motors_late(controller):
    trial = Trial(controller, tick_hz=1000)
    trial.walk(0.010)
    np.testing.assert_array_equal(trial.robot.data.ctrl, controller.default_pose)
    trial.walk(0.001)
    np.testing.assert_array_equal(trial.robot.data.ctrl, trial.sent[0][0])


def test_a_driver_that_takes_torques_is_refused_before_it_moves(controller):
    simulated = Trial(controller).robot
    simulated.apply = lambda torques: None
    with pytest.raises(FaithError, match="targets, stiffness, damping"):
        ControlLoop(controller, simulated)


@pytest.mark.parametrize(
    "setup",
    [
        {"rays": 400, "gives_position": False},
        {"rays": 12_000, "dropout": 0.3, "box_height": 2.0},
        {"directions": rings(256, 12), "range_noise": 0, "dropout": 0, "latency": 0},
        {"directions": rings(48, 16), "gives_position": False, "tick_hz": 50},
    ],
    ids=["sparse", "dense", "noiseless rings", "coarse rings"],
)
def test_sound_lidars_raise_no_fault_and_a_low_box_is_kept_in_mind(controller, setup):
    trial = Trial(controller, **{"box_height": 0.3} | setup)
    trial.walk(4)
    assert trial.modes == {Mode.WALKING} and not trial.loop.faults
    assert 0.2 < trial.clearance < 0.6, "nearer than a 0.3 m box can be seen from"


def test_walls_that_hide_most_of_the_floor_are_no_fault(controller):
    trial = Trial(controller, walls=[[0, 0.8, 4, 0.1], [0, -0.8, 4, 0.1]])
    assert trial.walk(1, (-0.4, 0, 0)) is Mode.WALKING and not trial.loop.faults
    assert trial.observations[-1][-64:][[16, 48]].sum() == pytest.approx(1.4, abs=0.15)


def test_a_box_is_forgotten_only_once_the_lidar_sees_through_its_place(controller):
    nearest = {}
    for box_height in (0.3, 2.0):
        trial = Trial(controller, box_height=box_height)
        trial.walk(2.4)
        trial.robot.model.geom_pos[1, 2] = -9
        trial.walk(0.8, (0, 0, 0))
        nearest[box_height] = trial.observations[-1][-64:].min()
    assert nearest[0.3] < 0.7 and nearest[2.0] > 2


def test_dust_is_no_obstacle(controller):
    trial = Trial(controller, rays=6000)
    trial.on_points(lambda points: np.vstack([points, [0, 0.5, 0.2], [-0.6, 0, 0]]))
    trial.walk(0.3)
    assert trial.observations[-1][-64:].min() > 1.2


def test_the_file_has_pinned_versions_and_any_damage_is_found(exported, tmp_path):
    model, content = onnx.load(exported), exported.read_bytes()
    assert (model.ir_version, [each.version for each in model.opset_import]) == (8, [18])
    onnx.checker.check_model(model)
    middle, key = len(content) // 2, content.index(model_file.CHECKSUM_KEY.encode())
    for damaged in (
        content[:middle] + bytes(4096) + content[middle + 4096 :],
        content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :],
        content[:middle],
        content[:-20],
        content[:key] + b"g" + content[key + 1 :],
        content.replace(b"99.098", b"19.098"),
    ):
        (path := tmp_path / "damaged.onnx").write_bytes(damaged)
        with pytest.raises(FaithError, match="corrupted"):
            Controller(path)


def test_an_export_from_before_checksums_still_runs(exported, controller, caplog):
    model = onnx.load(exported)
    entries = {each.key: each.value for each in model.metadata_props}
    del entries[model_file.CHECKSUM_KEY]
    onnx.helper.set_model_props(model, entries | {"format_version": "1"})
    model.ir_version = 10
    onnx.save(model, "old.onnx")
    observation = np.ones(166)
    assert (Controller("old.onnx").infer(observation) == controller.infer(observation)).all()
    assert "no checksum" in caplog.text


def test_a_bundle_runs_from_its_own_folder_on_numpy_and_onnxruntime(bundle):
    script = (
        "import sys; before = set(sys.modules)\n"
        "import faith.deploy\n"
        "faith.deploy.Controller('controller.onnx')\n"
        "print(faith.__file__, *{name.partition('.')[0] for name in set(sys.modules) - before})"
    )
    command = [sys.executable, "-B", "-c", "import sys; sys.path.insert(0, '')\n" + script]
    origin, *loaded = subprocess.check_output(command, text=True, cwd=bundle).split()
    assert origin == str(bundle / "faith/__init__.py")
    assert set(loaded) - sys.stdlib_module_names == {"faith", "numpy", "onnxruntime"}
    for source in bundle.rglob("*.py"):
        ast.parse(source.read_text(), feature_version=(3, 8))


def test_a_bundle_replaces_only_its_own_files(bundle, tmp_path, checkout, monkeypatch):
    monkeypatch.setattr(bundling, "export_run", lambda _, path: path.write_bytes(b"a newer model"))
    (recorded,), folder = lookup.find("g1-walk/faith", 0), tmp_path / "bundle"
    shutil.copytree(bundle, folder)
    (folder / "driver.py").write_text("mine")
    bundling.write_bundle(recorded, folder)
    assert (folder / "controller.onnx").read_bytes() == b"a newer model"
    assert (folder / "driver.py").read_text() == "mine"
    for path in (folder / "faith/deploy/loop.py", tmp_path / "README.md"):
        path.write_text("mine")
        with pytest.raises(FaithError, match=f"would overwrite {path}"):
            bundling.write_bundle(recorded, folder if folder in path.parents else tmp_path)
        assert path.read_text() == "mine"
    assert not (tmp_path / "controller.onnx").exists()
    with pytest.raises(FaithError, match="for the humanoid"):
        bundling.write_bundle(lookup.find("di/faith", 0)[0], tmp_path / "other")


def test_the_loop_ends_episodes_as_the_table_does(exported, checkout):
    recorded = Record("g1-walk/faith", 0).episodes().table[:256, 2]
    rows = sorted([int(recorded.argmin()), int(recorded.argmax())])
    chosen = range(rows[0], rows[1] + 1, rows[1] - rows[0])
    driven = deploying.drive(exported, chosen, lambda _: None)
    assert [each.peak_harm for each in driven] == pytest.approx(recorded[rows], abs=0.2)
    assert deploying.scores(driven)["faulty_episodes"] == 0


def test_safety_by_height_by_hand():
    driven = [
        deploying.Driven(height, harm, False, 0.1, np.ones(1), Counter())
        for height, harm in [(0.4, 0.1), (0.5, -0.1), (1.9, -0.3)]
    ]
    found = deploying.scores_by_height(driven, [True, True, False], [0.3, 0.6, 1.0, 2.0])
    assert found == {
        "height_0.3_episodes": 2,
        "height_0.3_safety": 50,
        "height_0.3_same_starts_safety": 100,
        "height_1.0_episodes": 1,
        "height_1.0_safety": 100,
        "height_1.0_same_starts_safety": 0,
    }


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


def test_an_imperfect_robot_keeps_its_own_gains_and_its_sensors_biases(controller, checkout):
    qpos, biases = np.r_[0, 0, 0.76, 1, 0, 0, 0, controller.default_pose], torch.full((1, 68), 0.1)
    flawed = ImperfectRobot(controller, qpos, np.zeros(35), np.zeros((0, 4)), 0)
    flawed.vary(0, 0, biases)
    readings = [flawed.read() for _ in range(400)]
    assert np.mean([each.height for each in readings]) == pytest.approx(0.86, abs=0.003)
    np.testing.assert_allclose(np.mean([each.velocity for each in readings], 0), 0.1, atol=0.01)
    np.testing.assert_allclose(readings[0].orientation, [1, 0.05, 0.05, 0], atol=0.02)
    own = flawed.model.actuator_biasprm.copy()
    flawed.apply(qpos[7:], controller.stiffness, controller.damping)
    for _ in range(20):
        flawed.advance()
    np.testing.assert_allclose(flawed.model.actuator_biasprm, own, rtol=1e-5)
    np.testing.assert_allclose(flawed.data.ctrl, qpos[7:] - 0.1, atol=1e-6)
