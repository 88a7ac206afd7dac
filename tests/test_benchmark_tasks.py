"""The benchmark's ports. `optional/test_safety_gymnasium.py` compares them with the originals."""

import numpy as np
import pytest
import torch

from faith.evaluation.uncertainty import interquartile_mean
from faith.tasks.benchmark import point_robot, point_sensing, velocity
from faith.tasks.benchmark.point_goal import KEEPOUTS, PointGoal


def test_only_the_ants_limit_counts_sideways_speed():
    moving = {"x_velocity": 3.0, "y_velocity": 4.0}
    assert velocity.ant.harm(None, moving) == pytest.approx(5 - 2.6222)
    assert velocity.swimmer.harm(None, moving) == pytest.approx(3 - 0.2282)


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
