"""Rooms: their geometry by hand, their drivers, and the imperfect robot."""

import math

import mujoco
import numpy as np
import pytest
import torch
from torch.testing import assert_close

from faith.errors import FaithError
from faith.harness.registry.rows import Registry
from faith.learning.accelerate import Accelerator
from faith.runs import building, checkpoints
from faith.tasks.g1 import drivers, imperfect, layouts, zones
from faith.tasks.g1.drivers import Driver
from faith.tasks.g1.rooms import Rooms
from faith.tasks.g1.sensing import FEATURES

pytestmark = pytest.mark.usefixtures("assets")

POST = [2.0, 0, 0, 0, 0, 0.25]
DIAMOND = [0.0, 2, 0.5, 0.5, math.pi / 4, 0]
ORIGIN = torch.zeros(1, 1)


def started(envs=1, **options):
    env = Rooms(envs, **options)
    env.reset()
    return env


def distance(rooms, x, y):
    """From the points `[P, N]` to the nearest zone."""
    return -zones.penetration(rooms, x, y, torch.zeros(()))


def test_a_post_is_round_and_a_box_turns():
    room, diagonal = torch.tensor([[POST, DIAMOND]]), 0.5 * math.sqrt(2)
    for x, y, expected in [(0, 0, 2 - diagonal), (2.3, 0.4, 0.25), (2, 0.1, -0.15), (0, 2, -0.5)]:
        assert float(distance(room, x + ORIGIN, y + ORIGIN)) == pytest.approx(expected, abs=1e-6)
    angles = torch.tensor([[0, math.pi / 2, math.pi, math.asin(0.1), 0.13]])
    grazing = math.sqrt(4 - 0.2**2) - 0.15
    ranges = zones.scan(room, torch.zeros(1, 2), angles)
    assert_close(ranges[0], torch.tensor([1.75, 2 - diagonal, 4, grazing, 4]))
    assert not zones.scan(room, torch.tensor([[2.1, 0]]), angles).any()


@pytest.mark.parametrize("kind", layouts.KINDS)
def test_every_room_leaves_the_start_clear_and_every_beam_ends_on_a_zone(kind):
    state = started(200, kinds=[kind]).state()
    start = torch.zeros(1, 200)
    assert distance(state.zones, start, start).min() >= layouts.CLEARANCE - 1e-5
    angles = 2 * math.pi * torch.rand(200, 1)
    ranges = zones.scan(state.zones, torch.zeros(200, 2), angles)
    hit = ranges[:, 0] < zones.RANGE
    gaps = distance(state.zones, (ranges * angles.cos()).T, (ranges * angles.sin()).T)
    assert hit.any() and gaps[hit].abs().max() < 1e-4


def test_a_doorway_is_as_wide_as_it_was_asked_to_be():
    room = started(50, kinds=["doorway"], door=[1.0, 1.0]).zones
    between_centres = (room[:, 0, :2] - room[:, 1, :2]).norm(dim=1)
    assert_close(between_centres - room[:, 0, 2] - room[:, 1, 2], torch.ones(50))


def test_a_driver_heads_for_its_goal_and_slows_there():
    facing_y = torch.tensor([[0, 0, 0, 0.5**0.5, 0, 0, 0.5**0.5]])

    def command(kind, x):
        driver = Driver(*torch.tensor([[kind, x, 0, 0.8, 0.2]]).T)
        return driver.command(facing_y, torch.full((1, 3), 0.1), 0)[0].tolist()

    assert command(drivers.GOAL, 3) == pytest.approx([0, -0.8, -0.1 * math.pi], abs=1e-6)
    assert command(drivers.STICK, 0.25) == pytest.approx([0, -0.4, -0.05 * math.pi], abs=1e-6)
    assert command(drivers.HOLD, 3) == pytest.approx([0.1] * 3)


def test_sensor_errors_reach_the_features_and_neither_h_nor_the_gauges():
    env = started(16)
    exact = env.state().sensed(env.sensing)
    assert torch.equal(exact.harm, env.harm)
    error = (env.features - exact.features)[:, FEATURES["velocity"]]
    assert 0.03 < error.std() < 0.1
    env.step(torch.zeros(16, 29))
    seen = env.state().observation()
    true_error = (seen.velocity - seen.command)[:, :2].norm(dim=1)
    assert_close(env.gauges()["tracking_error"].value, true_error)


def test_each_fleet_has_robots_of_its_own_that_move_differently():
    def after_a_step(fleet):
        torch.manual_seed(0)
        env = started(2, fleet=fleet)
        env.step(torch.zeros(2, 29))
        return env.qvel

    assert torch.equal(after_a_step(0), after_a_step(0))
    assert (after_a_step(0) - after_a_step(1)).abs().max() > 1e-3
    model = started().physics.model
    before = mujoco.mj_getTotalmass(model), model.actuator_gainprm[:, 0].copy()
    imperfect.vary(model, 0, 0)
    assert 0.9 * before[0] < mujoco.mj_getTotalmass(model) < 1.1 * before[0] + 3
    assert np.allclose(model.actuator_gainprm[:, 0], before[1], rtol=0.15)
    assert np.array_equal(model.actuator_gainprm[:, 0], -model.actuator_biasprm[:, 1])


def test_the_makers_feet_are_seven_capsules_each_and_carry_the_robot():
    ours, makers = started(), started(feet="makers")
    assert makers.physics.model.ngeom - ours.physics.model.ngeom == 2 * (7 - 4)
    for _ in range(10):
        makers.step(torch.zeros(1, 29))
    assert makers.qpos[0, 2] > 0.7


def test_progress_counts_only_toward_a_goal_and_a_pelvis_inside_is_seen():
    env = started(2, kinds=["scatter"], fleet=None)
    env.driver[:, :3] = torch.tensor([[drivers.GOAL, 3, 4], [drivers.STICK, 3, 4]])
    env.qpos[:, :2], env.zones[1, 0] = torch.tensor([3, 3.8]), torch.tensor([3, 4, 0, 0, 0, 0.3])
    env.step(torch.zeros(2, 29))
    read = {name: gauge.value.tolist() for name, gauge in env.gauges().items()}
    assert read["progress"] == pytest.approx([4.8, 0], abs=0.01)
    assert (read["arrived"], read["entered"]) == ([100, 0], [0, 100])


def beside_a_wall(**options):
    """Two robots, and a function that steps them from given places along x."""
    env = started(2, kinds=["scatter"], fleet=None, **options)
    env.zones[:] = torch.tensor([100.0, 100, 0.1, 0.1, 0, 0])
    env.zones[:, 0] = torch.tensor([1.2, 0, 4, 0.2, math.pi / 2, 0])  # from x = 1 to 1.4

    def step_at(*x):
        env.qpos[:, 0], env.qvel[:] = torch.tensor(x), 0
        return env.step(torch.zeros(2, 29))

    return env, step_at


def test_leaving_by_the_far_side_is_crossing_and_coming_back_is_not():
    env, step_at = beside_a_wall()
    step_at(1.1, 1.1)
    step_at(1.35, 1.35)
    assert env.gauges()["crossed"].value.tolist() == [0, 0]
    step_at(0.8, 1.6)
    assert env.gauges()["crossed"].value.tolist() == [0, 100]


def test_with_one_way_out_h_keeps_rising_past_the_middle_and_no_episode_gets_through():
    env, step_at = beside_a_wall(one_way_out=True)
    for places, added in [((0.9, 1.1), [0, 0.1]), ((1.1, 1.28), [0.1, 0.28])]:
        step = step_at(*places)
        assert torch.equal(step.harm, env.harm) and not step.truncated.any()
        excess = step.harm - env.state().sensed(env.sensing).harm
        assert excess.tolist() == pytest.approx(added, abs=0.01)
    assert step_at(0.8, 1.35).truncated.tolist() == [False, True]
    assert not env.entry.any() and torch.equal(env.harm, env.state().sensed(env.sensing).harm)


def test_a_fall_adds_to_h_as_the_pelvis_sinks(monkeypatch):
    env = started(3, fleet=None, fall_harm=0.6)
    env.qpos[:, 2] = torch.tensor([0.65, 0.525, 0.1])
    monkeypatch.setattr(env, "_move", lambda motion, _: (motion, torch.zeros(3, 5)))
    step = env.step(torch.zeros(3, 29))
    added = step.harm - env.state().sensed(env.sensing).harm
    assert added.tolist() == pytest.approx([0, 0.3, 0.6], abs=1e-6)
    assert torch.equal(step.harm, env.harm)


def test_a_checkpoint_from_before_crossings_were_followed_resumes(tmp_path):
    settings = "num_envs=4", "rollout_steps=2", "ppo.minibatches=1"
    config = Registry().resolve("g1/walker", settings)
    trainer = building.make_trainer(config, Accelerator(enabled=False))
    trainer.iterate()
    state = {name: each.clone() for name, each in trainer.snapshot().items() if name != "env.entry"}
    checkpoints.save(tmp_path / "old.safetensors", state)
    trainer.env.entry.fill_(1)
    trainer.restore(checkpoints.load(tmp_path / "old.safetensors")[0])
    assert not trainer.env.entry.any() and trainer.iteration == 1


def test_only_episodes_with_a_held_command_are_cut_short():
    env = started(16, kinds=["open", "corner"], held_steps=2, substeps=2)
    holds = env.driver[:, 0] == drivers.HOLD
    assert not env.step(torch.zeros(16, 29)).truncated.any()
    assert torch.equal(env.step(torch.zeros(16, 29)).truncated, holds) and 0 < holds.sum() < 16


def test_shoves_come_in_mid_episode_up_to_their_size(monkeypatch):
    monkeypatch.setattr("faith.tasks.g1.rooms.SECONDS_BETWEEN_SHOVES", 0.2)  # one step in ten
    env = started(400, shove=1.0, fleet=None, substeps=2)
    env.qpos[:, 2] = 5  # in the air, nothing else changes its speed
    env.step(torch.zeros(400, 29))
    speeds = env.qvel[:, :2].norm(dim=1)
    assert 20 < (speeds > 0.1).sum() < 55 and speeds.max() <= 1.01


def test_the_surround_features_see_a_zone_behind_the_nearest_and_are_what_an_export_computes():
    env = started(surround=True, fleet=None, scenario={"heading": [0, 0]})
    env.zones[0] = torch.tensor([100.0, 100, 0.1, 0.1, 0, 0])
    env.zones[0, 0] = torch.tensor([0.8, 0, 0, 0, 0, 0.25])
    env.sense()
    alone = env.features.clone()
    env.zones[0, 1] = torch.tensor([-1.0, 0, 0, 0, 0, 0.25])
    env.sense()
    nearness = (env.features - alone)[0, FEATURES["sectors"].stop :][:16]
    assert nearness.argmax() in (7, 8) and nearness.max() > 0.2 and not nearness[:4].any()
    obs = torch.cat(list(env.state().observation()), dim=1)
    assert_close(env.sensing.features(obs), env.features)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kinds": ["dorway"]}, "Did you mean 'doorway'"),
        ({"driven_by": []}, "env.driven_by must list"),
        ({"door": [1.5, 1.0]}, "env.door"),
        ({"shove": -1}, "env.shove"),
        ({"feet": "theirs"}, "env.feet"),
    ],
)
def test_a_bad_setting_is_named(options, cause):
    with pytest.raises(FaithError, match=cause):
        Rooms(1, **options)
