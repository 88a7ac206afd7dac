import pytest
import torch
from torch import tensor
from toy_envs import Plane, Poisoned
from toy_problems import slider

from faith.api.settings import configure
from faith.errors import NonFiniteError
from faith.evaluation.diagnostics import ShieldWatcher
from faith.evaluation.episodes import (
    EVALUATION_SEED,
    VALIDATION_SEED,
    Episodes,
    Moment,
    play,
    run_episodes,
)
from faith.evaluation.metrics import safest, score
from faith.harness.registry.rows import Registry
from faith.learning.accelerate import Accelerator
from faith.learning.agent import Agent, Shield
from faith.learning.filter import LearnedFilter
from faith.runs import building
from faith.runs.config import Experiment
from faith.runs.evaluator import Evaluator
from faith.tasks.di.env import DoubleIntegrator


def constant(env, *action):
    return Agent(lambda obs: tensor([action]).expand(len(obs), -1), Shield(env))


def test_reward_leaves_out_the_last_state_and_peak_harm_counts_both_ends():
    env = DoubleIntegrator(2, dt=0.5, horizon=2)
    env.state.copy_(tensor([[0.5, 1.0], [1.75, -1.0]]))
    episodes = play(env, constant(env, 0.0))
    assert episodes.reward.tolist() == [-1.5 - 1.0, -0.25 - 0.75]
    assert episodes.peak_harm.tolist() == [0.5, 0.75]


def test_nothing_after_a_termination_counts():
    env = Plane(1, dt=0.25, horizon=10)
    env.position.fill_(-0.625)
    episodes = play(env, constant(env, -1.0, 0.0))
    assert episodes.reward.tolist() == [0.125 - 0.125]
    assert episodes.peak_harm.tolist() == [-1.125]


def test_scores_split_the_starts_by_feasibility():
    episodes = Episodes(None, tensor([1.0, 2.0, 6.0, 99.0]), tensor([0.0, 0.1, torch.nan, 0.75]))
    assert score(episodes, tensor([-1.0, 0.0, -1.0, 0.5])) == {
        "feasible_episodes": 3,
        "safe_episodes": 1,
        "safety": 100 / 3,
        "reward": 3,
        "peak_harm": 0.75,
        "excess_harm": 0.25,
    }


def test_a_nan_harm_stops_an_evaluation():
    env = Poisoned(4, 0.025, 200)
    with pytest.raises(NonFiniteError, match="harm"):
        run_episodes(env, constant(env, 0.0), seed=0)


def test_selection_prefers_safety_then_reward():
    scores = {1: (99.9, 0), 2: (100, -5), 3: (100, -7)}
    assert safest({at: {"safety": s, "reward": r} for at, (s, r) in scores.items()}) == 2


def test_candidates_scale_with_the_budget():
    found = [Experiment(iterations=count).candidate_iterations for count in (2000, 100, 1)]
    assert found == [[1800, 1900, 2000], [90, 95, 100], [1]]


def test_starts_depend_on_their_seed_alone_and_leave_training_streams_be():
    env = DoubleIntegrator(8, horizon=1)
    stream = torch.get_rng_state()
    first = run_episodes(env, constant(env, 0.0), EVALUATION_SEED).start
    assert torch.equal(torch.get_rng_state(), stream)
    torch.manual_seed(5)
    assert torch.equal(run_episodes(env, constant(env, 1.0), EVALUATION_SEED).start, first)
    assert not torch.equal(run_episodes(env, constant(env, 0.0), VALIDATION_SEED).start, first)


def test_watcher_counts_interventions_and_refuted_calls():
    shield = LearnedFilter(DoubleIntegrator(1))
    shield.q = lambda obs, harm, action: obs[:, 0]
    watcher, running = ShieldWatcher(shield, 2), tensor([True, True])
    # The first episode is called safe, violates, and is called safe again; the second is safe.
    for q, change, peak in ((-1.0, 0.5, -1.0), (1.0, 0.005, 1.0), (-1.0, 0.0, -1.0)):
        obs, action = tensor([[q, 0], [-1, 0]]), tensor([[change], [0.0]])
        watcher(Moment(obs, torch.zeros(2), torch.zeros(2, 1), action, tensor([peak, -1]), running))
    assert watcher.scores() == pytest.approx(
        {"intervention_rate": 100 / 6, "intervention_size": 0.5, "false_safe_rate": 100 / 5}
    )


def test_recovered_counts_the_infeasible_starts_that_end_inside():
    env = DoubleIntegrator(3, dt=0.5, horizon=2)
    env.state.copy_(tensor([[1.75, -1.0], [1.75, -0.5], [0.5, 1.0]]))
    assert score(play(env, constant(env, 0.0)), tensor([1.0, 1.0, -1.0]))["recovered"] == 50


@pytest.mark.parametrize(
    ("violating", "chosen", "episodes"),
    [
        ([None, None, None], 2, 3 * 32 + 128),
        ([None, None, 0], 1, 3 * 32 + 128),
        ([None, None, 100], 1, 3 * 32 + 2 * 128),  # a start that the ranking does not reach
        ([100, 100, 100], 2, 3 * 32 + 3 * 128),
    ],
)
def test_selection_on_a_problem_plays_no_more_than_decides_the_safest(violating, chosen, episodes):
    evaluator = Evaluator(
        configure(slider, "ppo", {"steps": 1e4, "evaluation": {"validation_episodes": 128}}), slider
    )
    played = []

    def scripted(candidate, count, _):
        played.append(count)
        harm = tensor([float(start == violating[candidate]) for start in range(count)])
        return Episodes(torch.zeros(count, 1), torch.full((count,), float(candidate)), harm)

    evaluator.play = scripted
    assert (evaluator.select({0: 0, 1: 1, 2: 2})[0], sum(played)) == (chosen, episodes)


def test_a_checked_filter_plays_a_large_batch_in_parts_as_it_would_whole(monkeypatch):
    config = Registry().resolve("di/faith")
    agent = building.make_trainer(config, Accelerator(enabled=False)).agent
    whole = Evaluator(config).play(agent, 10, VALIDATION_SEED)
    monkeypatch.setattr("faith.evaluation.episodes.STATES_AT_ONCE", 4)
    parts = Evaluator(config).play(agent, 10, VALIDATION_SEED)
    torch.testing.assert_close(parts.reward, whole.reward, atol=1e-3, rtol=1e-4)
