"""The baselines' rules, by hand. test_training.py shows that they learn."""

import pytest
import torch
from faith.baselines.reachability import safety_returns
from faith.baselines.rocbf import ROCBF
from faith.baselines.search import Search
from support import TINY, make_trainer
from torch import tensor
from toy_envs import Plane

from faith.errors import FaithError
from faith.learning.rollout import Experience
from faith.runs import timing
from faith.tasks.di.env import DoubleIntegrator


def experience(**fields):
    return Experience(**dict.fromkeys(Experience._fields) | fields)


def test_rocbf_bounds_the_speed_toward_both_walls():
    obs = tensor([[0.0, 0.0], [0.8, 0.15], [0.1, -0.5], [0.9, 1.0]])
    action = ROCBF(DoubleIntegrator(1), alpha=0.5)(obs, tensor([[0.3], [1.0], [-1.0], [1.0]]))
    assert action[:, 0].tolist() == pytest.approx([0.3, -0.5, -0.5, -1.0], abs=1e-6)


def test_rocbf_says_what_an_environment_lacks():
    with pytest.raises(FaithError, match="ReducedOrderModel"):
        ROCBF(Plane(1, 0.1, 10), alpha=1)


def test_search_keeps_then_takes_the_nearest_then_the_lowest():
    search = Search(DoubleIntegrator(1))
    search.q = lambda obs, harm, action: harm + (action[..., 0] + 0.5).abs()
    search.delta.fill_(0.25)
    harm, nominal = tensor([-5.0, -1.0, 3.0]), tensor([[0.123], [1.0], [1.0]])
    assert search(torch.zeros(3, 2), nominal, harm)[:, 0].tolist() == pytest.approx(
        [0.123, 0.25, -0.5]
    )
    assert search(torch.zeros(3, 2), nominal, harm - 9).equal(nominal)
    assert search.candidates.flatten().sort().values.equal(torch.linspace(-1, 1, 1025))


def test_the_search_that_is_timed_gives_the_actions_of_the_one_that_is_evaluated():
    torch.manual_seed(0)
    search, obs, nominal = Search(DoubleIntegrator(1)), torch.randn(64, 2), torch.rand(64, 1)
    harm = -search.q(obs, torch.zeros(64), nominal).detach() + 0.1 * torch.randn(64)
    given = {"obs": obs.numpy(), "nominal": nominal.numpy(), "harm": harm[:, None].numpy()}
    (deployed,) = timing.deployed(search, 2, 1).run(None, given)
    expected = search(obs, nominal, harm)
    assert 0 < (expected == nominal).sum() < 64
    torch.testing.assert_close(tensor(deployed), expected, atol=0.01, rtol=0)


def test_penalty_charges_violations_only():
    seen = experience(reward=tensor([1.0, 1.0]), next_harm=tensor([-0.5, 0.5]))
    assert make_trainer("di/ppo-10", *TINY).ppo.objective.reward(seen).tolist() == [1, -4]


def test_a_clearance_starts_the_penalty_outside_the_unsafe_set():
    seen = experience(reward=torch.ones(3), next_harm=tensor([-0.5, -0.125, 0.5]))
    objective = make_trainer("di/ppo-10", *TINY, "objective.clearance=0.25").ppo.objective
    assert objective.reward(seen).tolist() == [1, -0.25, -6.5]


@pytest.mark.parametrize(("progress", "reward"), [(0, 1), (0.25, 0.6875), (0.5, -4), (0.9, -4)])
def test_a_ramp_grows_the_penalty_to_beta_and_no_further(progress, reward):
    seen = experience(reward=torch.ones(1), next_harm=tensor([0.5]))
    ppo = make_trainer("di/ppo-10", *TINY, "objective.ramp=0.5").ppo
    ppo.objective.anneal(progress)
    assert ppo.objective.reward(seen).item() == reward


def test_safety_returns_carry_peaks_back_within_an_episode():
    # Three environments, whose first step goes on, is truncated, and terminates.
    seen = experience(
        harm=tensor([[-1.0] * 3, [4.0] * 3]),
        next_harm=torch.full((2, 3), 7.0),
        terminated=tensor([[False, False, True], [False] * 3]),
        ended=tensor([[False, True, True], [False] * 3]),
    )
    returns = safety_returns(seen, torch.full((2, 3), 2.0), gamma=0.5, trace=0.5)
    assert returns.tolist() == [[1.0, 0.5, 3.0], [4, 4, 4]]
    episodic = safety_returns(seen, torch.full((2, 3), 2.0), gamma=0.5, trace=0.5, episodic=True)
    assert episodic[0].tolist() == [1.0, 3.0, 3.0]


def test_rc_crpo_switches_state_by_state():
    objective = make_trainer("di/rc-crpo", *TINY, "objective.margin=0.1").ppo.objective
    combined = objective.combine(
        tensor([1.0, 2.0]), tensor([3.0, 4.0]), tensor([-0.2, -0.05]), None
    )
    assert combined.tolist() == [1, -4]


def test_rcrl_multiplier_rises_where_unsafe_and_falls_where_safe():
    objective = make_trainer("di/rcrl", *TINY, "objective.multiplier_rate=1").ppo.objective
    features = tensor([[1.0, 0.0], [-1.0, 0.0]])
    objective.returns[:2] = tensor([1.0, -1.0])
    for _ in range(200):
        objective.update(features, torch.arange(2))
    unsafe, safe = objective.multiplier(features).tolist()
    assert unsafe > 2 and safe < 0.1


def test_rcrl_logs_its_multiplier_and_how_often_that_is_at_its_cap(monkeypatch):
    objective = make_trainer("di/rcrl", *TINY).ppo.objective
    monkeypatch.setattr(objective.logit, "forward", lambda features: features)
    nothing = torch.zeros(4)
    objective.combine(nothing, nothing, nothing, tensor([[200.0], [30], [30], [40]]))
    assert list(map(float, objective.statistics().values())) == pytest.approx([50, 0.25])
