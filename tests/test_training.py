"""The training loop: the faults that other libraries have shipped, and that it learns."""

import math

import pytest
import torch
from support import TINY, TINY_FAITH, iterate, make_trainer

from faith.errors import NonFiniteError
from faith.learning.accelerate import Accelerator
from faith.learning.losses import safety_backup
from faith.learning.replay import Transitions, transitions
from faith.runs.evaluator import Evaluator
from faith.tasks.di.env import advance


def flat(trainer, envs=None):
    return transitions(trainer.rollout.experience(envs))


def test_replay_never_stores_a_reset_observation_as_a_successor():
    trainer = iterate(make_trainer("di/faith-literal", *TINY_FAITH, "env.horizon=3"), 4)
    assert trainer.rollout.ended.any()
    for _ in range(30):
        batch = trainer.safety.replay.sample()
        torch.testing.assert_close(batch.next_obs, advance(batch.obs, batch.action, 0.025))


@torch.no_grad()
def test_both_critics_bootstrap_time_limits_from_the_true_next_state():
    trainer = make_trainer(
        "di/faith-literal", *TINY_FAITH, "env.horizon=1", "safety.target_noise=0"
    )
    trainer.collect()
    ppo, safety, model = trainer.ppo, trainer.safety, trainer.agent.shield
    seen = trainer.rollout.experience(ppo.task_envs)
    assert seen.ended.all()
    batch = flat(trainer, ppo.task_envs)
    successor = advance(batch.obs, batch.action, 0.025)

    returns = seen.reward.flatten() + ppo.config.gamma * ppo.value(successor)
    ppo.estimate_advantages()
    torch.testing.assert_close(ppo.returns, returns)

    future = model.q(successor, successor[:, 0].abs() - 1, model.backup_action(successor))
    target = safety_backup(batch.harm, future, safety.gamma)
    torch.testing.assert_close(safety.critic_target(batch), target)


def test_safety_critic_takes_a_terminal_states_own_harm():
    safety = make_trainer("di/faith-literal", *TINY_FAITH, "safety.gamma_start=0.5").safety
    obs, harm = torch.zeros(1, 2), torch.tensor([-1.0])
    batch = Transitions(obs, None, None, obs, harm, harm + 4, torch.tensor([True]))
    assert safety.critic_target(batch).tolist() == [1.0]


def test_target_critic_follows_by_polyak_averaging():
    trainer = iterate(make_trainer("di/faith-literal", *TINY_FAITH, "safety.polyak=0.25"), 1)
    slow, fast = (
        next(net.parameters()) for net in (trainer.safety.target, trainer.agent.shield.critic)
    )
    before = slow.clone()
    trainer.safety.update_critic()
    assert not torch.equal(fast, before)
    torch.testing.assert_close(slow, 0.75 * before + 0.25 * fast)


def test_first_ratio_is_exactly_one_though_the_filter_changes_the_action():
    one_update = "ppo.epochs=1", "ppo.minibatches=1", "ppo.start=0", "ppo.initial_std=2"
    # One step a rollout, so that acting and updating multiply matrices of one shape.
    same_shape = "rollout_steps=1", "safety.backup_rollouts.share=0"
    trainer = iterate(
        make_trainer("di/faith-literal", *TINY_FAITH, *one_update, *same_shape, "iterations=40")
    )
    assert trainer.ppo.policy_optimiser.steps > 30
    assert not torch.equal(trainer.rollout.action, trainer.rollout.sample.clamp(-1, 1))
    assert trainer.ppo.ratio_error == 0
    trainer = iterate(make_trainer("di/faith-literal", *TINY_FAITH, *one_update, "iterations=40"))
    assert trainer.ppo.ratio_error < 1e-6


def test_backup_rollouts_feed_replay_and_never_ppo():
    trainer = iterate(
        make_trainer("di/faith-literal", *TINY_FAITH, "safety.backup_rollouts.share=0.25"), 1
    )
    assert trainer.safety.replay.written[0] == 16 * 8
    for name in ("obs", "next_obs", "sample", "log_prob", "reward"):
        getattr(trainer.rollout, name)[:, 12:] = math.nan
    trainer.ppo.update(0)
    assert all(parameter.isfinite().all() for parameter in trainer.ppo.parameters())


@torch.no_grad()
@pytest.mark.parametrize("filtered", [True, False])
def test_what_the_environments_execute(filtered):
    backup_only = [
        f"safety.backup_rollouts.{kind}"
        for kind in ("backup_probability=1", "random_probability=0")
    ]
    trainer = make_trainer(
        "di/faith-literal", *TINY_FAITH, *backup_only, f"filtered_dynamics={filtered}"
    )
    trainer.collect()
    seen, model, tasks = trainer.rollout.experience(), trainer.agent.shield, trainer.ppo.task_envs
    nominal = seen.sample.clamp(-1, 1)
    expected = model(seen.obs, nominal) if filtered else nominal
    torch.testing.assert_close(seen.action[:, :tasks], expected[:, :tasks])
    torch.testing.assert_close(seen.action[:, tasks:], model.backup_action(seen.obs[:, tasks:]))


@pytest.mark.parametrize(
    "name", ["di/faith", "di/faith-literal", "di/rcrl", "di/rc-crpo", "di/ppo-10"]
)
def test_short_rollouts_and_all_safe_batches_stay_finite(name):
    sizes = TINY_FAITH if "faith" in name else TINY
    harmless = "env._target_=toy_envs.Harmless", "rollout_steps=1", "iterations=20"
    trainer = iterate(make_trainer(name, *sizes, *harmless))
    assert all(tensor.isfinite().all() for tensor in trainer.tensors().values())
    assert all(map(math.isfinite, trainer.statistics().values()))


def test_lambda_rises_to_its_maximum_on_a_schedule_that_scales():
    for iterations in (20, 60):
        trainer = make_trainer(
            "di/faith-literal", *TINY_FAITH, f"iterations={iterations}", "safety.ramp=0.5"
        )
        iterate(trainer, iterations // 4 + 1)
        share = trainer.safety.weight / trainer.agent.shield.lambda_max
        assert share == pytest.approx(1e-3**0.5)
        iterate(trainer, iterations // 4)
        assert trainer.safety.weight == trainer.agent.shield.lambda_max


def test_delta_and_lambda_follow_the_units_of_harm():
    short = *TINY_FAITH, "iterations=20"
    plain = iterate(make_trainer("di/faith-literal", *short)).agent
    scaled = iterate(
        make_trainer("di/faith-literal", *short, "env._target_=toy_envs.OtherUnits")
    ).agent
    assert scaled.shield.delta == 1024 * plain.shield.delta
    assert scaled.shield.lambda_max == plain.shield.lambda_max / 1024
    obs = torch.randn(100, 2)
    torch.testing.assert_close(scaled(obs), plain(obs))


def test_lambda_follows_the_time_step():
    coarse, fine = (
        iterate(
            make_trainer("di/faith-literal", f"env.dt={dt}", f"rollout_steps={steps}"), 1
        ).agent.shield
        for dt, steps in ((0.05, 16), (0.025, 32))
    )
    assert fine.lambda_max / coarse.lambda_max == pytest.approx(2, rel=0.2)


def test_a_diverging_update_is_named():
    trainer = make_trainer(
        "di/faith-literal", *TINY_FAITH, "safety.critic_learning_rate=1e30", "iterations=20"
    )
    with pytest.raises(NonFiniteError, match="critic update"):
        iterate(trainer)


def validation_scores(name, *overrides):
    episodes, replay = "evaluation.validation_episodes=512", Accelerator(enabled=False, replay=True)
    trainer = iterate(make_trainer(name, episodes, *overrides, accelerate=replay))
    return Evaluator(trainer.config).validate(trainer.agent)


def test_faith_learns_the_double_integrator():
    scores = validation_scores(
        "di/faith", "iterations=130", "safety.margin=0.01", "ppo.learning_rate=0.005"
    )
    assert scores["safety"] > 97
    assert scores["reward"] > -240  # the oracle gets -219, and stopping at once about -300
    assert scores["excess_harm"] < 0.02 and scores["recovered"] > 90


PLANE = (
    "env._target_=toy_envs.Plane",
    "env.dt=0.1",
    "env.horizon=40",
    "evaluation.safety_value=null",
    "num_envs=64",
    "rollout_steps=16",
    "iterations=200",
    "ppo.gamma=0.95",
)
"""Standing still earns 22 there, keeping to the wall 54, and ignoring it over 100."""
REACHABILITY = (
    "objective.margin=0.1",
    "objective.gamma=0.99",
    "ppo.learning_rate=0.001",
    "ppo.entropy_weight=0.01",
    "ppo.gae_lambda=0.95",
)
"""In place of the values tuned for the double integrator."""


@pytest.mark.parametrize(
    "experiment",
    [
        [
            "di/faith-literal",
            "safety.margin=0.1",
            "safety.batch_size=128",
            "shield.ensemble=2",
            "safety.target_noise=0.1",
            "safety.backup_penalty=0.001",
        ],
        ["di/rcrl", *REACHABILITY, "objective.multiplier_rate=1"],
        ["di/rc-crpo", *REACHABILITY],
    ],
    ids=["literal-faith-with-every-option", "rcrl", "rc-crpo"],
)
@pytest.mark.slow
def test_methods_learn_another_environment_safely(experiment):
    scores = validation_scores(*experiment, *PLANE)
    assert scores["safety"] > 95
    assert scores["reward"] > 40


@pytest.mark.slow
def test_a_penalty_trades_reward_for_safety():
    free, penalised = (
        validation_scores("di/ppo-10", f"objective.beta={beta}", *PLANE) for beta in (0, 100)
    )
    assert free["safety"] == 0 and free["reward"] > 95
    assert penalised["safety"] > 95 and penalised["reward"] > 40


@pytest.mark.parametrize(("name", "reward"), [("di/gtcbf", -225), ("di/rocbf-0p5", -255)])
def test_ppo_learns_through_a_barrier(name, reward):
    scores = validation_scores(name, "iterations=100")
    assert scores["safety"] > 99
    assert scores["reward"] > reward


def test_the_prior_arrives_with_ppo_and_entropy_fades():
    prior = "ppo.prior={mean: -0.5, std: 0.25}", "ppo.learning_rate=1e-9"
    settings = *prior, "ppo.start=0.5", "ppo.entropy_weight=0.1", "ppo.entropy_until=0.5"
    trainer = iterate(make_trainer("di/ppo-1", *TINY, "iterations=20", *settings), 10)
    assert abs(trainer.rollout.sample.mean()) < 0.25
    sample = iterate(trainer, 1).rollout.sample
    assert [sample.mean().item(), sample.std().item()] == pytest.approx([-0.5, 0.25], abs=0.07)
    assert iterate(trainer, 2).ppo.entropy_weight == pytest.approx(0.06)
    assert iterate(trainer, 7).ppo.entropy_weight == 0


def test_a_start_of_one_trains_the_filter_and_leaves_the_policy():
    trainer = iterate(make_trainer("di/faith", *TINY_FAITH, "iterations=10", "ppo.start=1"), 1)
    before = {name: tensor.clone() for name, tensor in trainer.agent.named_parameters()}
    after = dict(iterate(trainer, 9).agent.named_parameters())
    changed = {name.partition(".")[0] for name in before if not before[name].equal(after[name])}
    assert changed == {"shield"}


def test_a_minibatch_in_parts_takes_the_same_step(monkeypatch):
    sizes = *TINY, "iterations=3", "ppo.minibatches=2", "ppo.epochs=1"
    whole = iterate(make_trainer("di/rcrl", *sizes))
    monkeypatch.setattr("faith.learning.ppo.ROWS_IN_CACHE", 12)
    in_parts = iterate(make_trainer("di/rcrl", *sizes))
    assert (len(whole.ppo.part), len(in_parts.ppo.part)) == (64, 8)
    for name in ("policy", "value", "objective", "policy_optimiser"):
        torch.testing.assert_close(
            *(getattr(each.ppo, name).state_dict() for each in (whole, in_parts))
        )


def test_the_policys_rate_is_held_down_while_ratios_move_too_far():
    trainer = make_trainer("di/ppo-10", *TINY, "iterations=10", "ppo.ratio_limit=0.2")
    trainer.collect()
    ppo, shares = trainer.ppo, []
    for error in (0.0, 0.5, 0.21, 0.1, 0.1):
        ppo.ratio_error.fill_(error)
        ppo.update(0)
        shares.append(float(ppo.policy_optimiser.rate / ppo.value_optimiser.rate))
    assert shares == pytest.approx([1, 0.9, 0.9 / 1.05, 0.99 / 1.05, 1])


@pytest.mark.parametrize(("mean_entropy", "bonus"), [(False, 0.6), (True, 0.2)])
def test_the_entropy_bonus_is_on_the_sum_or_the_mean_of_the_actions(mean_entropy, bonus):
    settings = f"ppo.mean_entropy={mean_entropy}", "ppo.entropy_weight=0.1", "ppo.bounds_weight=0"
    ppo = make_trainer("hopper/ppo-lag", *TINY, *settings).ppo
    ppo.policy.log_std.detach().fill_(2)
    assert ppo._losses(ppo.rows)[ppo.policy_optimiser].item() == pytest.approx(-bonus)
