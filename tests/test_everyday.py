"""The everyday problems and their planner."""

import numpy as np
import pytest
import torch

from faith.evaluation import stress
from faith.runs.building import problem_in
from faith.tasks.everyday import NAMES, scoring
from faith.tasks.everyday.exact_filter import exact_filter
from faith.tasks.everyday.planner import Planner
from faith.tasks.everyday.problems import SYSTEMS


@pytest.mark.parametrize("name", NAMES)
def test_the_named_problem_is_its_system_and_the_pilot_needs_a_filter(name):
    system, problem = SYSTEMS[name], problem_in({"_target_": f"everyday/{name}"})
    env = problem.env()
    env.reset(seed=0)
    batch, action = env.state[:, None], np.array(system.high)
    obs, reward, *_, info = env.step(action)
    rng = np.random.default_rng(0)
    system.start(rng)
    batch = system.step(batch, action[:, None], rng)
    np.testing.assert_allclose(obs, system.observe(batch)[:, 0], rtol=1e-6)
    assert [reward, info["harm"]] == pytest.approx([system.reward(batch)[0], system.harm(batch)[0]])
    assert scoring.play(system, lambda state: system.pilot(system.observe(state))).safety < 80


@pytest.mark.parametrize(
    ("name", "state", "action", "after", "harm"),
    [
        ("unicycle", [0, 0, 0, 1, 1, 1], [2, 0], [0.115, 0, 0, 1.15, 1, 1], -0.35),
        ("quadrotor", [0] * 8, [0, 0], [0, -0.015696, 0, 0, -0.3924, 0, 0, 0], -0.6),
        ("cruise", [10, 20, 10, 0], [-5], [8.08, 19, 9.4, -3], -6.08),
        ("swing-up", [0] * 4, [10], [0.016, -0.032, 0.4, -0.8], -0.584),
    ],
)
def test_one_step_by_hand(name, state, action, after, harm):
    system = SYSTEMS[name]
    state = system.step(np.array(state, float), np.array(action, float), None)
    assert [*state, system.harm(state)] == pytest.approx([*after, harm])


def test_the_planner_is_safe_and_far_better_than_idling():
    system = SYSTEMS["reactor"]
    planned = scoring.play(system, Planner(system, 2, np.random.default_rng(0)), 2)
    idle = scoring.play(system, lambda _: np.full((1, 2), system.idle), 2)
    assert planned.safety == 100 and planned.reward > 4 * idle.reward


def test_the_stress_test_holds_its_inputs_and_reaches_every_corner():
    obs = torch.zeros(4, 1)
    assert stress.saturated_driver(2)(obs).tolist() == [[-1, -1], [1, -1], [-1, 1], [1, 1]]
    many = stress.saturated_driver(70)
    assert many(obs).equal(many(obs)) and many(obs).abs().eq(1).all()
    driver = stress.random_driver(2)
    first, *held, drawn = (driver(obs) for _ in range(stress.HELD_STEPS + 1))
    assert all(map(first.equal, held)) and not drawn.equal(first)


def test_the_exact_filter_brakes_no_more_than_it_must():
    # At 1 m/s behind a parked car, a step covers 0.2 × (1 + 0.2 a) m, and the next one stops it.
    state = np.array([[2.16, 1, 0, 0], [50, 1, 0, 0], [1, 1, 0, 0]]).T
    action = exact_filter(SYSTEMS["cruise"], state, np.full((1, 3), 9.0))
    assert action[0].tolist() == pytest.approx([-1, 2, -5], abs=0.002)
