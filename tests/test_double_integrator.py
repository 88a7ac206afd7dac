import numpy as np
import pytest
import torch
from scipy.optimize import linprog

from faith.evaluation.episodes import play, run_episodes
from faith.learning.agent import Agent, Policy
from faith.learning.config import PPOConfig
from faith.tasks.di.env import DoubleIntegrator, advance
from faith.tasks.di.gtcbf import GroundTruthCBF
from faith.tasks.di.oracle import Oracle, safety_value


def env_at(states, **options):
    env = DoubleIntegrator(len(states), **options)
    env.state.copy_(torch.as_tensor(states))
    return env


def oracle_for(env):
    return Agent(Policy(2, 1, PPOConfig(hidden=[])), Oracle(env))


def test_one_step_by_hand():
    step = env_at([[0.5, -0.4], [-2.5, 0.0]]).step(torch.tensor([[1.0], [-7.0]]))
    expected = torch.tensor([[0.4903125, -0.375], [-2.5003125, -0.025]])
    torch.testing.assert_close(step.obs, expected)
    assert step.reward.tolist() == [-1.5, -0.5]
    assert step.harm.tolist() == pytest.approx([-0.5096875, 1.5003125])
    assert not step.terminated.any() and not step.truncated.any()


def test_time_limit_reports_the_true_successor_and_resets():
    env = env_at([[3.0, 1.0]], horizon=1)
    step = env.step(torch.zeros(1, 1))
    assert step.truncated.all() and not step.terminated.any()
    assert step.obs[0].tolist() == pytest.approx([3.025, 1.0])
    assert env.observe()[0].abs().max() <= 1


@pytest.mark.parametrize(("dt", "levels"), [(0.025, 1), (0.1, 4)])
def test_safety_value_matches_grid_value_iteration(dt, levels):
    """On a lattice that the dynamics map to itself, so that the iteration is exact."""
    p_unit, v_unit = dt**2 / (2 * levels), dt / levels
    p_max, v_max = round(1.7 / p_unit), round(1 / v_unit)
    p, v = np.meshgrid(np.arange(-p_max, p_max + 1), np.arange(-v_max, v_max + 1), indexing="ij")
    harm = np.abs(p) * p_unit - 1
    successors = []
    for push in range(-levels, levels + 1):
        next_p, next_v = p + 2 * v + push, v + push
        inside = (np.abs(next_p) <= p_max) & (np.abs(next_v) <= v_max)
        successors.append(np.where(inside, (next_p + p_max) * p.shape[1] + next_v + v_max, -1))
    value = harm
    for _ in range(round(1.2 / dt)):
        padded = np.append(value, np.inf)
        value = np.maximum(harm, np.min([padded[index] for index in successors], axis=0))
    states = torch.tensor(np.stack([p * p_unit, v * v_unit], -1).reshape(-1, 2))
    analytic = safety_value(DoubleIntegrator(1, dt), states).numpy().reshape(p.shape)
    compared = (np.abs(harm + 1) <= 1.1) & (value > -0.99)
    np.testing.assert_allclose(analytic[compared], value[compared], atol=1e-9)


def test_oracle_is_safe_when_feasible_and_optimal_when_not():
    env = DoubleIntegrator(4096)
    episodes = run_episodes(env, oracle_for(env), seed=1)
    value = safety_value(env, episodes.start)
    assert (value > 0).double().mean() == pytest.approx(1 / 12, abs=0.015)
    assert (episodes.peak_harm[value <= 0] <= 0).all()
    torch.testing.assert_close(episodes.peak_harm[value > 0], value[value > 0].float())


@pytest.mark.parametrize("start", [(0.0, 0.0), (0.6, -0.9), (-0.2, 0.5), (0.3, -0.6), (0.9, 0.4)])
def test_oracle_reward_matches_a_linear_programme(start):
    env = env_at([start])
    dt, step = env.dt, np.arange(201)[:, None]
    effect = np.clip(step - np.arange(200) - 0.5, 0, None) * dt**2
    drift = start[0] + step[:, 0] * dt * start[1]
    best = -np.inf
    for side in (-1, 1):
        limits = np.vstack([effect, -effect]), np.concatenate([1 - drift, 1 + drift])
        plan = linprog(-side * effect[:200].sum(0), *limits, bounds=(-1, 1))
        best = max(best, (np.abs(drift + effect @ plan.x)[:200] - 2).sum())
    assert float(play(env, oracle_for(env)).reward) == pytest.approx(best, abs=2e-3)


def test_ground_truth_filter_is_the_least_change_that_stays_feasible():
    env = DoubleIntegrator(1)
    states, nominal = 2 * torch.rand(20000, 2) - 1, 2 * torch.rand(20000, 1) - 1
    action = GroundTruthCBF(env)(states, nominal)

    def value_after(taken):
        return safety_value(env, advance(states.double(), taken, env.dt))

    feasible, changed = safety_value(env, states) < -1e-5, (action != nominal)[:, 0]
    assert (value_after(action)[feasible] <= 0).all()
    assert not changed[value_after(nominal) < -1e-5].any()
    assert (feasible & changed).sum() > 20
    assert (value_after(action)[feasible & changed] > -2e-6).all()
