"""The humanoid's tasks: geometry against MuJoCo and by hand, sensing, reward and flaws."""

import math

import mujoco
import numpy as np
import pytest
import torch
from faith.baselines.command_filters import CommandROCBF, Stop
from torch.testing import assert_close

from faith.errors import FaithError
from faith.evaluation.episodes import run_episodes
from faith.learning.agent import Agent, Shield
from faith.tasks.g1 import body, reward, robot, teacher, zones
from faith.tasks.g1.avoid import Avoid
from faith.tasks.g1.physics import Motion, Mujoco
from faith.tasks.g1.sensing import FEATURES

pytestmark = pytest.mark.usefixtures("assets")

BOX = torch.tensor([[[2.0, 0.0, 1.0, 0.5]]])  # x from 1 to 3, y from -0.5 to 0.5
FACING = {"heading": [0, 0], "gap": [1, 1], "half_extent": [0.5, 0.5], "yaw_rate": [0, 0]}


def started(envs=1, **options):
    env = Avoid(envs, **options)
    env.reset()
    return env


def still(env):
    return torch.zeros(env.num_envs, 29)


def test_the_points_cover_every_shape_that_mujoco_places_in_any_pose():
    env = started(8)
    env.qpos[:, :3], env.qpos[:, 7:] = torch.randn(8, 3), torch.randn(8, 29)
    env.qpos[:, 3:7] = torch.nn.functional.normalize(torch.randn(8, 4))
    seen, links, model = env.state().observation(), env.sensing.body, env.physics.model
    points = torch.stack(env.state().world(links.points(seen.angles, seen.gravity)), dim=-1).numpy()
    assert len(set(links.owners.tolist())) == model.nbody - 1 == 30
    data = mujoco.MjData(model)
    for row in range(8):
        data.qpos = env.qpos[row].numpy()
        mujoco.mj_kinematics(model, data)
        head = points[links.parts[-1], row][0]
        np.testing.assert_allclose(head, data.geom("head_collision").xpos, atol=1e-4)
        for geom in range(1, model.ngeom):
            (radius, half), axis = model.geom_size[geom, :2], data.geom_xmat[geom, 2::3]
            for end in data.geom_xpos[geom] + half * np.outer([-1, 1], axis):
                uncovered = np.linalg.norm(points[:, row] - end, axis=1) - links.radii[:, 0].numpy()
                # A sole's corners stand a little proud of the foot's points.
                assert uncovered.min() + radius < (0.015 if radius < 0.02 else 1e-4)


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [(0, 0, -0.9), (0.95, 0, 0.05), (1.2, 0, 0.3), (2, 0.3, 0.3), (0.7, 0.9, -0.4), (2, 0, 0.6)],
)
def test_harm_is_the_signed_depth_of_an_inflated_point(x, y, expected):
    point = torch.tensor([[x]]), torch.tensor([[y]]), torch.tensor([[0.1]])
    assert zones.penetration(BOX, *point).item() == pytest.approx(expected, abs=1e-6)


def test_harm_and_scan_take_the_worst_of_several_zones():
    both = torch.cat([BOX, torch.tensor([[[-1.0, 0, 0.6, 0.5]]])], dim=1)
    x, y, radii = torch.tensor([[0.0], [0.2]]), torch.zeros(2, 1), torch.tensor([[0.1], [0.1]])
    assert zones.penetration(both, x, y, radii).item() == pytest.approx(-0.3)
    angles = torch.tensor([[0, math.atan(0.4), math.atan(0.6), math.pi / 2, math.pi]])
    expected = torch.tensor([[1, 1.16**0.5, zones.RANGE, zones.RANGE, 0.4]])
    assert_close(zones.scan(both, torch.zeros(1, 2), angles), expected)
    assert not zones.scan(both, torch.tensor([[2.0, 0]]), angles).any(), "inside"


@pytest.mark.parametrize("tipped", [(0, 1), (0, -1), (1, 0), (0.6, 0.8)])
def test_the_scan_stays_level_and_keeps_its_heading_through_a_fall(tipped):
    env = started(scenario=FACING | {"heading": [90, 90]})
    upright, lying = env.scan.clone(), np.zeros(4)
    assert upright[0].argmin() == 48 and upright[0, 48] == pytest.approx(1), "to its right"
    mujoco.mju_mulQuat(lying, env.qpos[0, 3:7].double().numpy(), 0.5**0.5 * np.r_[1, tipped, 0])
    env.qpos[0, 3:7] = torch.from_numpy(lying)
    env.sense()
    assert env.state().observation().gravity[0, 2] == pytest.approx(0, abs=1e-6)
    assert_close(env.scan, upright)


def test_features_need_only_the_robots_own_observation():
    env = started(16, scenario={"scan_steps": [1, 5], "scan_noise": [0, 0.02], "push": [0, 3]})
    for _ in range(7):
        env.step(torch.rand(16, 29) - 0.5)
    obs = torch.cat(env.state().observation(), dim=1)
    assert obs.shape[1] == env.interface().obs_size
    assert_close(env.interface().features(obs), env.observe()[0])


def test_the_same_scene_moved_and_turned_looks_the_same():
    env = started(4, scenario={"push": [1, 2]})
    env.step(torch.rand(4, 29) - 0.5)
    before = [each.clone() for each in env.observe()]
    quarter = torch.full((4,), math.pi / 2)
    w, x, y, z = env.qpos[:, 3:7].T.clone()
    env.qpos[:, 3:7] = 0.5**0.5 * torch.stack([w - z, x - y, y + x, z + w], dim=1)
    for vectors in (env.qpos[:, :2], env.qvel[:, :2], env.zones[:, :, :2]):
        vectors.copy_(body.turn(vectors, quarter))
    env.zones[..., 2:] = env.zones[..., 2:].flip(-1)
    env.qpos[:, :2] += 3
    env.zones[..., :2] += 3
    env.sense()
    assert_close(list(env.observe()), before, atol=1e-3, rtol=0)


def test_a_scan_is_held_and_says_how_old_it_is():
    env = started(
        scenario=FACING | {"scan_steps": [5, 5], "push": [1, 1], "push_direction": [0, 0]}
    )
    ranges, ages = [], []
    for _ in range(6):
        ranges.append(env.scan[0, 0].item())
        ages.append(env.state().observation().scan_age.item())
        estimate = env.observe()[0][0, FEATURES["distance"]].item()
        assert estimate == pytest.approx(1 - env.qpos[0, 0].item(), abs=0.015)
        env.step(still(env))
    assert ranges[:5] == [1] * 5 and ranges[5] < 0.95
    assert ages == pytest.approx([0, 0.02, 0.04, 0.06, 0.08, 0])


def test_a_whole_step_of_delay_follows_the_last_action():
    prompt, late = (started(scenario=FACING | {"delay": [d, d]}) for d in (0, 1))
    action = torch.full((1, 29), 0.3)
    for env, script in ((prompt, [0 * action, action]), (late, [action, -action])):
        for each in script:
            env.step(each)
    assert_close(late.qpos, prompt.qpos)


def test_longer_delays_follow_older_actions():
    prompt, late = (started(scenario=FACING | {"delay": [d, d]}) for d in (0, 2.5))
    first, second = torch.full((1, 29), 0.2), torch.full((1, 29), -0.4)
    for each in (0 * first, 0 * first, first / 2, (first + second) / 2):
        prompt.step(each)
    for each in (first, second, first, first):
        late.step(each)
    assert_close(late.qpos, prompt.qpos)


def test_a_dropped_beam_reads_as_no_return():
    clean, holed = (started(200, scenario=FACING, scan_dropout=p) for p in (0, 0.25))
    hits = clean.scan < zones.RANGE
    lost = holed.scan[hits] == zones.RANGE
    assert lost.float().mean() == pytest.approx(0.25, abs=0.03)
    assert torch.equal(holed.scan[hits][~lost], clean.scan[hits][~lost])


def test_a_step_gives_the_true_successor_and_leaves_the_new_start_sensed():
    ending, going = (started(3, horizon=h, scenario=FACING | {"push": [1, 1]}) for h in (1, 9))
    going.load_state_dict(ending.state_dict())
    assert_close(ending.step(still(ending))[:3], going.step(still(going))[:3])
    restarted = [each.clone() for each in ending.observe()]
    ending.sense()
    assert_close(list(ending.observe()), restarted)
    assert not ending.qpos[:, :2].any()


def test_reward_by_hand():
    env = started(scenario=FACING | {"command": [0, 0]})
    seen, feet, none = env.state().observation(), env.feet, torch.zeros(1, 5)

    def earned(forces=none, moved=0.0, **changes):
        changed = seen._replace(**{name: torch.tensor([v]) for name, v in changes.items()})
        slid = feet + torch.tensor([moved, 0, 0])
        return env.reward(
            changed,
            reward.tracking_error(changed.velocity, changed.command),
            seen.targets,
            slid,
            feet,
            forces,
        ).item()

    assert earned() == pytest.approx(5.5)
    missed = 4 * (1 - math.exp(-1.5)) + 0.5 * (1 - math.exp(-0.18))
    assert earned(command=[0.3, 0, 0]) == pytest.approx(5.5 - missed)
    assert earned(moved=0.01) == pytest.approx(5.5 - 0.3 * 2 * 0.5), "two feet at 0.5 m/s"
    assert earned(height=[0.36]) == pytest.approx(-1.6)
    costs = [5.5 - earned(robot.WEIGHT * part[None]) for part in torch.eye(5)]
    assert costs == pytest.approx([10, 3, 3, 1, 1])


def test_zones_change_harm_and_neither_motion_nor_reward():
    near, far = (started(scenario=FACING | {"gap": [g, g], "command": [0, 0]}) for g in (0.05, 3))
    for _ in range(5):
        inside, outside = near.step(still(near)), far.step(still(far))
    assert inside.harm > 0 > outside.harm and not inside.terminated
    assert torch.equal(near.qpos, far.qpos) and inside.reward == outside.reward


def test_a_fall_is_safe_and_measured_and_only_training_cuts_it_short():
    away = FACING | {"heading": [180, 180], "push": [3, 3], "push_direction": [180, 180]}
    env = Avoid(1, horizon=75, scenario=away)
    episode = run_episodes(env, Agent(lambda _: still(env), Shield(env)), seed=0)
    assert episode.peak_harm < 0 and episode.gauges["falls"] == 100
    assert episode.gauges["hand_impact"] > 50 and episode.gauges["tracking_error"] > 0.3
    env = started(horizon=75, scenario=away, down_steps=5)
    steps = [env.step(still(env)) for _ in range(50)]
    assert any(step.truncated for step in steps) and not any(step.terminated for step in steps)


def test_the_floor_force_on_a_part_is_mujocos():
    env = started()
    physics = env.physics
    physics.substeps = 1
    env.qpos[0, 2:7] = torch.tensor([0.05, 0.5**0.5, 0, -(0.5**0.5), 0])  # on its back
    _, forces = physics.step(Motion(env.qpos, env.qvel), env.targets)
    model, expected, force = physics.model, dict.fromkeys(robot.FELT, 0), np.zeros(6)
    data = mujoco.MjData(model)
    data.qpos, data.ctrl = env.qpos[0].numpy(), env.targets[0].numpy()
    mujoco.mj_forward(model, data)
    for index, contact in enumerate(data.contact):
        if (part := model.geom(contact.geom2).name.removesuffix("_collision")) in expected:
            mujoco.mj_contactForce(model, data, index, force)
            expected[part] += force[:3].copy()
    assert forces[0].tolist() == pytest.approx(list(map(np.linalg.norm, expected.values())), 1e-3)
    assert forces[0, robot.FELT.index("torso")] > 10


def test_the_teacher_walks_where_it_is_told():
    env = Avoid(4, horizon=150, aimed_share=1, scenario=FACING | {"aimed_speed": [0.4, 0.4]})
    episodes = run_episodes(env, Agent(teacher.walker(env), Shield(env)), seed=0)
    assert not episodes.gauges["falls"].any() and episodes.gauges["tracking_error"].max() < 0.2
    assert (episodes.peak_harm > 0).all(), "into the zone, a metre ahead"


def test_threads_change_no_result():
    env = started(6, scenario={"push": [0, 3]})
    motion, targets = Motion(env.qpos, env.qvel), torch.rand(6, 29)
    assert_close(
        *(Mujoco(env.physics.model, n).step(motion, targets) for n in (1, 3)), atol=0, rtol=0
    )


@pytest.mark.parametrize(
    ("alpha", "command", "expected"),
    [(0, 0.8, 0), (1, 0.8, 0.6), (5, 0.8, 0.8), (0, -0.5, -0.5)],
)
def test_rocbf_bounds_only_the_command_toward_the_zone(alpha, command, expected):
    env = started(scenario=FACING)
    obs = env.commanded(env.observe()[0], torch.tensor([[command, 0.3, 0.2]]))
    steered = CommandROCBF(env, alpha).steer(obs)
    assert steered[0, :3].tolist() == pytest.approx([expected, 0.3, 0.2], abs=1e-5)
    assert torch.equal(steered[:, 3:], obs[:, 3:]) and not Stop(env).steer(obs)[0, :3].any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scenario": {"gaps": [1, 2]}}, "Did you mean 'gap'"),
        ({"scenario": {"gap": [2, 1]}}, r"gap must be \[low, high\]"),
        ({"scenario": {"delay": [0, 11]}}, "delay must be"),
        ({"scenario": {"push": [1]}}, "push must be"),
        ({"zone_count": 9}, "zone_count must be from 1 to 4"),
        ({"down_steps": 0}, "down_steps must be"),
    ],
)
def test_a_bad_setting_is_named(options, cause):
    with pytest.raises(FaithError, match=cause):
        Avoid(1, **options)
