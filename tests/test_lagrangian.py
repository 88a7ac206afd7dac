"""The Lagrangian baselines."""

import pytest
import torch
from faith.baselines.lagrangian import EpisodeCost, PIDLagrangian, PPOLagrangian
from torch import tensor
from toy_problems import slider

import faith
from faith.envs.gym.adapter import Adapter
from faith.learning.config import PPOConfig

PARTS = Adapter(slider, 2), PPOConfig(hidden=[4]), 8


def test_the_mean_cost_is_of_whole_episodes_across_rollouts():
    costs = EpisodeCost(2)
    costs.update(tensor([[1.0, 1], [1, 0]]), tensor([[True, True], [False, False]]))
    assert costs.episodes == 0
    costs.update(tensor([[1.0, 0], [1, 0]]), tensor([[False, True], [True, False]]))
    assert (costs.episodes, costs.mean) == (2, (3 + 0) / 2)


def test_the_multiplier_ascends_the_excess_and_is_never_negative():
    objective, seen = PPOLagrangian(*PARTS, cost_limit=25, multiplier_rate=0.5), []
    for excess in (7.0, 7.0, *[-100.0] * 9):
        with torch.no_grad():
            objective.follow(tensor(excess))
        seen.append(objective.multiplier.item())
    assert [*seen[:2], seen[-1]] == pytest.approx([0.5, 1, 0], abs=1e-4)


def test_the_pid_terms():
    objective = PIDLagrangian(*PARTS, cost_limit=25, kp=2, ki=0.1, kd=3)
    objective.follow(tensor(20.0))
    assert objective.multiplier.item() == pytest.approx(2 * 1 + 0.1 * 20 + 3 * 1)
    objective.follow(tensor(-100.0))
    assert objective.multiplier == objective.integral == 0


def test_the_default_gains_fall_with_an_episodes_length(monkeypatch):
    monkeypatch.setattr(PARTS[0], "horizon", 1000)
    objective = PIDLagrangian(*PARTS, cost_limit=25, kp=None, ki=None, kd=0)
    assert (objective.kp, objective.ki) == pytest.approx((0.005, 0.0003))


@pytest.mark.parametrize(("method", "limit"), [("ppo-lag", 0), ("pid-lag", 0), ("ppo-lag", 25)])
def test_they_keep_to_their_limit(method, limit):
    """An episode has 20 steps, so a limit of 25 never binds, and passing the wall pays."""
    sizes = {"iterations": 40, "num_envs": 16, "rollout_steps": 20, "ppo": {"hidden": [16]}}
    sizes["evaluation"] = {"validation_episodes": 4, "episodes": 32}
    controller = faith.train(slider, method, objective={"cost_limit": limit}, **sizes)
    cost, multiplier = controller.evaluate()["cost"], controller.history[-1]["schedule/multiplier"]
    assert (cost > 12 and multiplier == 0) if limit else (cost < 1 and multiplier > 0)
