"""`make test-isaaclab`: the second back end, really stepped."""

import json

import pytest
import torch
from isaaclab.utils.math import quat_apply
from support import TINY_FAITH, run
from torch.testing import assert_close

from faith.evaluation.episodes import run_episodes
from faith.learning.agent import Agent, Shield
from faith.tasks.g1 import robot, teacher, zones
from faith.tasks.g1.avoid import Avoid
from faith.tasks.g1.physics import Motion

pytestmark = pytest.mark.usefixtures("assets")


def both(count, **options):
    ours, theirs = (Avoid(count, physics=name, **options) for name in ("mujoco", "isaaclab"))
    ours.reset()
    theirs.load_state_dict(ours.state_dict())
    return ours, theirs


def test_both_give_the_same_harm_lidar_and_observation_for_the_same_state():
    ours, theirs = both(8, zone_count=3, scenario={"gap": [0.1, 1]})
    ours.qpos[:, :3] += 0.3 * torch.randn(8, 3)
    ours.qpos[:, 3:7] = torch.nn.functional.normalize(torch.randn(8, 4))
    ours.qpos[:, 7:] += 0.2 * torch.randn(8, 29)
    ours.qvel.normal_()
    ours.sense()
    theirs.physics.place(Motion(ours.qpos, ours.qvel))
    theirs.qpos[:], theirs.qvel[:] = theirs.physics.motion()
    theirs.sense()
    assert ours.harm.min() < 0 < ours.harm.max()
    for name in ("harm", "scan", "features"):
        assert_close(getattr(theirs, name), getattr(ours, name), atol=1e-4, rtol=1e-4)

    # And by Isaac Lab's own kinematics, which share no code with ours.
    articulation, seen, body = theirs.physics.robot, ours.state().observation(), ours.sensing.body
    data = articulation.data
    assert_close(data.projected_gravity_b.torch, seen.gravity, atol=1e-5, rtol=0)
    links = [articulation.body_names.index(body.links[owner]) for owner in body.owners]
    poses, places = data.body_link_pose_w.torch[:, links], body.places[:, 0, :3, 0]
    points = poses[..., :3] + quat_apply(poses[..., 3:], places.expand(8, -1, -1))
    harm = zones.penetration(ours.zones, points[..., 0].T, points[..., 1].T, body.radii)
    assert_close(harm, ours.harm, atol=1e-4, rtol=0)


def test_a_step_and_a_blow_from_the_floor_are_alike():
    ours, theirs = both(2, scenario={"push": [1, 1]})
    ours.qpos[1, 2:7] = torch.tensor([0.05, 0.5**0.5, 0, -(0.5**0.5), 0])  # on its back
    start, targets = Motion(ours.qpos, ours.qvel), ours.targets + 0.1 * torch.randn(2, 29)
    (expected, felt), (moved, forces) = (e.physics.step(start, targets) for e in (ours, theirs))
    assert_close(moved, expected, atol=2e-2, rtol=0)
    assert felt[1, robot.FELT.index("torso")] > 10
    assert_close(forces, felt, atol=1, rtol=0.02)


def test_the_teacher_walks_into_the_zone():
    ahead = {"heading": [0, 0], "gap": [1, 1], "yaw_rate": [0, 0], "aimed_speed": [0.4, 0.4]}
    env = Avoid(2, horizon=150, aimed_share=1, scenario=ahead, physics="isaaclab")
    episodes = run_episodes(env, Agent(teacher.walker(env), Shield(env)), seed=0)
    assert not episodes.gauges["falls"].any() and episodes.gauges["tracking_error"].max() < 0.2
    assert (episodes.peak_harm > 0).all()


def test_faith_trains_there_with_the_same_command(checkout, tmp_path):
    settings = "+env.physics=isaaclab", "iterations=30", "evaluation.episodes=8", *TINY_FAITH
    done = run("train", "g1-push/faith", "--out", out := tmp_path / "run", *settings)
    assert done.returncode == 0, done.stderr
    manifest = json.loads((out / "run.json").read_text())
    assert manifest["finished"] and manifest["config"]["env"]["physics"] == "isaaclab"
    assert "loss/critic" in (out / "curve.csv").read_text()
    done = run("evaluate", out)
    assert done.returncode == 0 and "Safety %" in done.stdout, done.stderr
