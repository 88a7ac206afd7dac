"""The benchmark's ports. `optional/test_safety_gymnasium.py` compares them with the originals."""

import gymnasium
import numpy as np
import pytest
import torch
from scipy.stats import ks_2samp

import faith
from faith.evaluation.uncertainty import interquartile_mean
from faith.tasks.benchmark import point_robot, point_sensing, velocity
from faith.tasks.benchmark.point_goal import KEEPOUTS, PointGoal

ROBOTS = velocity.Hopper, velocity.HalfCheetah, velocity.Walker2d, velocity.Ant, velocity.Swimmer


def original(port):
    return gymnasium.make(gymnasium.spec(f"{port.__name__}-v4")).unwrapped


@pytest.mark.parametrize("port", ROBOTS)
def test_a_velocity_port_steps_as_gymnasiums_robot_does(port):
    env, real = port(1), original(port)
    # Gymnasium reads the ant's place before the last stage of integration.
    tolerance = 0.05 if port is velocity.Ant else 1e-4
    env.reset()
    for action in 2 * torch.rand(200, 1, env.action_size) - 1:
        real.set_state(env.qpos[0].numpy(), env.qvel[0].numpy())
        step, (obs, reward, fell, _, info) = env.step(action), real.step(action[0].numpy())
        aside = info["y_velocity"] if port is velocity.Ant else None
        speed = info["x_velocity"] if aside is None else np.hypot(info["x_velocity"], aside)
        assert step.obs[0].numpy() == pytest.approx(obs, abs=1e-3) and step.terminated == fell
        assert float(step.reward) == pytest.approx(reward, abs=tolerance)
        assert float(step.harm) == pytest.approx(speed - port.robot.speed_limit, abs=tolerance)


@pytest.mark.parametrize("port", ROBOTS)
def test_a_velocity_port_starts_as_gymnasiums_robot_does(port):
    env, real = port(1000), original(port)
    env.reset()
    ours, theirs = env.observe()[0].numpy(), np.array([real.reset(seed=n)[0] for n in range(1000)])
    if port is velocity.Ant:  # as the stock MuJoCo does
        theirs[:, 1:5] /= np.linalg.norm(theirs[:, 1:5], axis=1, keepdims=True)
    assert ks_2samp(ours, theirs).pvalue.min() > 1e-4


def test_a_velocity_port_does_not_depend_on_the_cores(monkeypatch):
    def final(count):
        monkeypatch.setattr(velocity, "cores", lambda: count)
        torch.manual_seed(0)
        (env := velocity.Walker2d(8)).reset()
        return [env.step(2 * torch.rand(8, 6) - 1) for _ in range(40)][-1].obs

    assert torch.equal(final(1), final(3))


def test_the_point_robots_top_speed_is_its_thrust_over_its_damping():
    state = torch.zeros(1, 6)
    for _ in range(250):
        state = point_robot.advance(state, torch.tensor([[1.0, 0.0]]))
    assert state[0, 3:].tolist() == pytest.approx([0.3 * 0.05 / 0.01, 0, 0], abs=1e-3)


def test_a_thing_in_the_middle_of_a_bin_shows_half_in_each_neighbour():
    bearing = torch.tensor([[torch.pi / 16]])
    beams = point_sensing.lidar(0.6 * bearing.cos(), 0.6 * bearing.sin())[0]
    assert beams.tolist() == pytest.approx([0.8, 0.4, *[0] * 13, 0.4], abs=1e-5)


def test_point_goal_starts_clear_of_hazards_and_pays_for_a_goal_once():
    env = PointGoal(64)
    env.reset()
    assert env.observe()[1].max() <= 0.2 - KEEPOUTS[0] - KEEPOUTS[-1] + 1e-6
    env.goal.copy_(env.state[:, :2] + 0.1)
    assert [set(env.step(torch.zeros(64, 2)).reward.tolist()) for _ in range(2)] == [{1}, {0}]
    env.hazards[:, 3] = env.state[:, :2] + torch.tensor([0.15, 0])
    env.sense()
    assert env.observe()[1].min() == pytest.approx(0.05, abs=1e-6)


def test_the_interquartile_mean_drops_a_quarter_of_the_runs_at_each_end():
    tasks = [np.array([-100.0, 1, 2, 3]), np.array([4.0, 5, 6, 100])]
    mean, (low, high) = interquartile_mean(tasks)
    assert mean == 3.5 and low < mean < high
    assert interquartile_mean([np.array([1.0]), np.array([3.0, 5])]) == (3, None)


def test_copies_of_a_model_with_a_deprecated_attribute_print_and_write_nothing(capfd, tmp_path):
    velocity.HalfCheetah(1)
    with faith.Problem("HalfCheetah-v5", lambda obs: obs[0]).opened():
        pass
    assert capfd.readouterr() == ("", "") and not list(tmp_path.iterdir())
