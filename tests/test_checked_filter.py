"""The checked filter and its learner, against values worked out by hand."""

import math

import pytest
import torch
from gymnasium.spaces import Box
from support import TINY_FAITH, iterate, make_trainer
from toy_problems import BRIEF, Slider, slider, wall

import faith
from faith import FaithError, Problem
from faith.api.settings import configure
from faith.envs.gym.adapter import Adapter
from faith.learning import losses
from faith.learning.accelerate import Accelerator
from faith.learning.checked_filter import CheckedFilter, Forecast, first_accepted
from faith.learning.checked_safety import CheckedSafetyLearner, harm_unit
from faith.learning.config import ReplayConfig, SafetyConfig
from faith.learning.margin_feedback import NARROWEST, WIDEST, MarginFeedback
from faith.learning.networks import clip_inward
from faith.learning.replay import Transitions
from faith.learning.rollout import Rollout
from faith.learning.stress_rollouts import BACKUP_STEPS, StressRollouts

tensor = torch.tensor


@pytest.fixture
def model():
    return CheckedFilter(Adapter(slider, 1), hidden=[4])


@pytest.mark.parametrize(
    ("excess", "action"),
    [
        ([-1, 1, 1], 1.0),  # an accepted nominal action is not changed at all
        ([1, -3, -9], 0.75),
        ([3, 1, -1], -0.5),
        ([1, -1, 1], 0.5),  # the first crossing counts
        ([1, 2, 3], -1.0),  # with nothing accepted, the backup action
    ],
)
def test_the_first_accepted_point_of_the_path_is_executed(excess, action):
    path = tensor([1.0, 0.0, -1.0]).view(3, 1, 1)
    assert first_accepted(path, tensor(excess).float()[:, None]).item() == pytest.approx(action)


def test_the_filter_keeps_its_margin_and_its_reserve(model):
    model.harm_unit.fill_(10)
    model.delta.fill_(0.5)
    model.corrected = lambda obs, nominal: nominal
    model.backup_action = lambda obs: -torch.ones_like(obs)
    model.forecast = lambda obs, a: Forecast(
        0.3 * a[..., 0] - 0.2, torch.full(a.shape[:-1], math.log(0.02)), a[..., 0], a[..., 0]
    )
    # The margin is 2 × 0.05. The backup action has a slack of 0.4, of which half is kept.
    action = model(torch.zeros(2, 1), tensor([[1.0], [-0.5]]))
    assert action[:, 0].tolist() == pytest.approx([-1 / 3, -0.5])


def test_q_undoes_the_compression_and_is_never_below_h(model):
    model.harm_unit.fill_(4)
    assert model.compress(tensor([0, 2, 1e9])).tolist() == pytest.approx(
        [0, math.asinh(1) / 2, math.asinh(4) / 2]
    )
    model.forecast = lambda *_: Forecast(model.compress(tensor([-3.0, -3.0])), *[None] * 3)
    assert model.q(None, tensor([-5.0, 1.0]), None).tolist() == pytest.approx([-3, 1])


def test_an_ensemble_trains_every_member_and_believes_the_worst():
    trainer = make_trainer("di/faith", *TINY_FAITH, "shield.ensemble=2", "iterations=2")
    model, obs, action = trainer.agent.shield, torch.randn(9, 2), torch.randn(9, 1)
    before = [member.layers[-1].clone() for member in model.critic]
    iterate(trainer)
    assert all((a != b.layers[-1]).all() for a, b in zip(before, model.critic, strict=True))
    first, second = model.forecasts(obs, action).peak
    assert model.forecast(obs, action).peak.equal(first.maximum(second))


def test_the_harm_unit_ignores_states_that_run_away():
    seen = Rollout(3, 2, 1, 1).experience()
    seen.harm.copy_(tensor([[-1, -1], [-4, 50], [-6, 1e6]]))
    assert harm_unit(seen) == 3


def test_the_critics_targets(model):
    config = SafetyConfig(gamma_start=0.5, lookahead=2, replay=ReplayConfig(capacity=8))
    learner = CheckedSafetyLearner(
        model, Adapter(slider, 1), Rollout(2, 1, 1, 1), 1, config, Accelerator(enabled=False)
    )
    model.forecast = lambda *_: Forecast(
        tensor([0.2, 0.2, -0.9, 50]), torch.full((4,), math.log(0.1)), *torch.ones(2, 4)
    )
    zeros, harm = torch.zeros(4, 1), torch.full((4,), -0.2)
    batch = Transitions(
        *(zeros, zeros, zeros, zeros + 4, harm, harm),
        terminated=tensor([False, True, False, False]),
        steps=torch.full((4,), 2.0),
        harm_between=harm,
    )
    peak, unrest, variance = learner.targets(batch)
    ceiling = math.asinh(4) / 2
    assert peak.tolist() == pytest.approx([-0.1, -0.2, -0.2, -0.2 + (ceiling + 0.2) / 4])
    assert unrest[0, :2].tolist() == pytest.approx([0.19 * -0.2 + 0.81, -0.2])
    assert unrest[1, :2].tolist() == pytest.approx([0.19 * 1 + 0.81, 1])
    assert variance.tolist() == pytest.approx([0.009025, 0, 0, 0.009025])


def test_the_spread_rests_at_the_root_of_the_mean_variance():
    log_spread = tensor(math.log(0.2), requires_grad=True)
    losses.spread_loss(log_spread, tensor([0.0, 0.08])).backward()
    assert log_spread.grad.item() == pytest.approx(0, abs=1e-4)


def test_the_bounds_loss_counts_only_what_lies_outside():
    assert losses.bounds_loss(tensor([[0.9, -3.0], [2.0, 1.0]])) == (4 + 1) / 2


@pytest.mark.parametrize(
    ("accepted", "guarded", "harm", "misses"),
    [
        ([1, 0, 0], [1, 1, 1], [-0.3, -0.2, -0.3], 0),
        ([1, 0, 0], [1, 1, 1], [-0.3, -0.07, -0.3], 0),  # or a wide margin would keep itself wide
        ([1, 0, 0], [1, 1, 1], [-0.3, -0.05, -0.05], 1),  # one excursion is one near miss
        ([1, 0, 0], [1, 1, 1], [-0.05, 0.1, 0.1], 11),
        ([1, 0, 0], [1, 0, 1], [-0.3, -0.2, 0.1], 0),  # an unfiltered step is to blame
        ([0, 0, 0], [1, 1, 1], [-0.05, 0.1, 0.1], 0),  # as is a start that was never accepted
    ],
)
def test_near_misses_count_only_where_the_filter_is_at_fault(accepted, guarded, harm, misses):
    feedback = MarginFeedback(1, 1, horizon=3)
    accepted, guarded = (tensor(each).bool()[:, None] for each in (accepted, guarded))
    margin, ended = torch.full((3, 1), 0.2), torch.zeros_like(accepted)
    feedback.count(accepted, margin, guarded, tensor(harm)[:, None], ended)
    assert feedback.counts[0].tolist() == pytest.approx([misses / 10, 0])


def test_delta_follows_the_worse_group_within_its_limits():
    def adjusted(misses, step=0.01):
        feedback = MarginFeedback(2, 1, horizon=10)
        feedback.counts.copy_(tensor([misses, [1000.0, 1000.0]]))
        return feedback.adjusted(tensor(0.05), 0.02, 0.1, step).item()

    assert adjusted([0, 2]) == pytest.approx(0.05)
    assert adjusted([4, 0]) == pytest.approx(0.05 * math.exp(0.1))
    assert adjusted([999, 0]) == pytest.approx(0.05 * math.exp(0.3))
    assert [adjusted([0, 0], 1), adjusted([9, 9], 1)] == pytest.approx([NARROWEST, WIDEST])


def test_a_probe_is_a_few_unfiltered_steps_and_then_the_backup_actor():
    stress, task = StressRollouts(1, 1, horizon=50), torch.zeros(1, 1)
    steps = ""
    for _ in range(200):
        stress.drive(task)
        steps += {7: "f", 9: "b"}.get(stress(task + 7, task + 9).item(), "u")
    probes = [each for each in steps.split("f")[:-1] if each]
    assert probes and all(each.lstrip("u") == "b" * BACKUP_STEPS for each in probes)
    assert all(1 <= each.count("u") <= 4 for each in probes)


def test_an_episode_is_truncated_once_h_passes_the_limit():
    env = Adapter(slider, 1)
    env.harm_limit = 0.3
    env.reset()
    while (step := env.step(torch.ones(1, 1))).harm <= 0.3:
        assert not step.truncated
    assert step.truncated and not step.terminated and env.observe()[1] < 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"method": "ppo", "shield": {"_target_": "learned-filter"}, "safety": {"margin": None}},
            "must be a number",
        ),
        ({"safety": {"margin": 0.1, "near_miss_rate": 0.1}}, "margin is fixed"),
        ({"safety": {"target_noise": 0.1}}, "a checked one"),
        ({"shield": {"reserve": 1.0}}, "below 1"),
        ({"shield": {"doubling_spread": 0}}, "above 0"),
        ({"ppo": {"activation": "relu"}}, "tanh or silu"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(FaithError, match=message):
        faith.train(slider, **settings, **BRIEF)


def test_the_defaults_are_the_dataclasses():
    assert configure(slider, "faith", {}).safety == SafetyConfig()


def test_a_saturated_backup_action_is_pushed_some_way_past_its_limit():
    action = tensor([1.2, 1.7, 1.7], requires_grad=True)
    clip_inward(action, overshoot=0.5).backward(tensor([-1.0, -1.0, 1.0]))
    assert action.grad.tolist() == [-1, 0, 1]


@torch.no_grad()
def test_without_filtered_dynamics_the_stress_rollouts_still_meet_the_filter():
    trainer = make_trainer("di/no-filtered-dynamics", *TINY_FAITH)
    trainer.agent.shield.forward = lambda obs, nominal: 0 * nominal + 0.125
    trainer.collect()
    seen, tasks, guarded = trainer.rollout.experience(), 10, trainer.safety.guarded
    assert seen.action[:, :tasks].equal(seen.sample[:, :tasks].clamp(-1, 1))
    filtered = seen.action[:, tasks:, 0] == 0.125
    assert filtered.any() and guarded[:, tasks:][filtered].all() and not guarded[:, :tasks].any()


class Coasting(Slider):
    """The action accelerates it, so braking has to begin well before the wall."""

    observation_space = Box(-math.inf, math.inf, (2,))

    def observe(self):
        return tensor([self.x, self.speed]).numpy(), {}

    def reset(self, seed=None, options=None):
        self.speed = 0.0
        return super().reset(seed)

    def step(self, action):
        self.speed += 0.003 * (action.item() - 5)
        self.x += self.speed
        return self.observe()[0], -abs(self.x - 1.5), False, False, {}


def test_a_filter_learns_to_brake_in_time_for_any_driver():
    guard = faith.learn_filter(
        Problem(Coasting, wall, 30),
        lambda obs: 10 + 0 * obs[:, :1],
        batched=True,
        iterations=90,
        num_envs=32,
        rollout_steps=16,
        safety={"batch_size": 128, "critic_updates": 16, "filter_updates": 6},
        evaluation={"validation_episodes": 8, "episodes": 64},
    )
    scores = guard.evaluate()
    assert [scores[f"safety{each}"] for each in ("", "_random", "_saturated")] == [100] * 3
    idle = guard.evaluate(policy=lambda obs: [5.0])
    assert scores["reward"] > idle["reward"] + 8 and "safety_random" not in idle
