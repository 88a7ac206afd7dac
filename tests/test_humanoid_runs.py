"""Training, resuming, exporting and reporting on the humanoid."""

import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image
from support import ROOT, TINY, TINY_FAITH, iterate, make_trainer, warm_start, write, write_record

from faith.cli import main
from faith.errors import FaithError
from faith.evaluation.episodes import run_episodes
from faith.harness.pipeline.training import train
from faith.harness.record import common_failure, lookup
from faith.harness.record.files import Record
from faith.harness.record.run_folder import RunFolder
from faith.harness.registry.rows import Registry
from faith.learning.backup_rollouts import RandomActions
from faith.learning.replay import Transitions
from faith.learning.trainer import Trainer
from faith.report import tables
from faith.report.results import Results
from faith.runs import building
from faith.runs.evaluator import Evaluator

pytestmark = pytest.mark.usefixtures("assets")

WALKER = "g1-walk/no-filter"
PAPERS_ROWS = Registry().read("tables")["table2"]["common_failure"]


@pytest.fixture
def walker():
    shutil.copytree(ROOT / "data/record" / WALKER, Path("data/record", WALKER))
    return building.load_agent(Registry().resolve(WALKER), Record(WALKER, 0).weights)


def test_a_distilled_policy_walks():
    budget = "num_envs=48", "distillation.rounds=20", "distillation.batch_size=256"
    trainer = make_trainer(WALKER, *budget, "fast_matmul=false")
    env = building.make_env(Registry().resolve(WALKER, ["env.horizon=100"]), 8)
    assert run_episodes(env, trainer.agent, 0).gauges["falls"].all(), "untaught, it topples"
    warm_start(trainer)
    assert run_episodes(env, trainer.agent, 0).gauges["falls"].mean() < 30


def test_faith_starts_from_the_walker_and_leaves_it_alone_until_the_value_has_formed(walker):
    schedule = "iterations=10", "ppo.start=0", "ppo.value_warmup=0.5"
    trainer = make_trainer("g1-push/faith", *TINY_FAITH, *schedule)
    warm_start(trainer)
    policy, obs = trainer.agent.policy, torch.randn(4, trainer.env.obs_size)
    assert policy.log_std.exp().tolist() == pytest.approx([0.06] * 29), "its own noise"
    iterate(trainer, 5)
    assert torch.equal(policy(obs), walker.policy(obs))
    iterate(trainer, 1)
    assert not torch.equal(policy(obs), walker.policy(obs))


def test_refining_keeps_the_sources_controller_and_scales_and_takes_its_own_margin():
    first = "g1-walk/faith-unrefined"
    shutil.copytree(ROOT / "data/record" / first, Path("data/record", first))
    source = building.load_agent(Registry().resolve(first), Record(first, 0).weights)
    trainer = make_trainer("g1-walk/faith", *TINY_FAITH, "iterations=10")
    warm_start(trainer)
    shield, obs = iterate(trainer, trainer.survey_iterations).agent.shield, trainer.env.features
    assert torch.equal(trainer.agent(obs), source(obs))
    assert shield.delta.item() == pytest.approx(0.28 * source.shield.harm_unit.item())
    torch.testing.assert_close(
        trainer.safety.target.state_dict(), source.shield.critic.state_dict()
    )


def test_an_interrupted_practice_of_steering_resumes_to_the_same_bytes(monkeypatch, caplog):
    shutil.copytree(ROOT / "data/record/g1/walker", Path("data/record/g1/walker"))
    brief = "ppo.steering.iterations=4", "ppo.steering.decisions=2", "training_env.horizon=12"
    runtime = "runtime.compile=false", "runtime.checkpoint_seconds=0", "runtime.wandb=disabled"
    config = Registry().resolve("g1/steered", [*TINY, "iterations=1", *brief, *runtime])
    whole, resumed = (RunFolder(Path(name), "g1/steered", config) for name in ("whole", "resumed"))
    train(whole, lambda _: None)
    iterate_once = Trainer.iterate

    def interrupted(trainer):
        if trainer.iteration == 2:
            raise KeyboardInterrupt
        iterate_once(trainer)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "iterate", interrupted)
        train(resumed, lambda _: None)
    with caplog.at_level("INFO", "faith"):
        train(resumed, lambda _: None)
    assert "from iteration 2 of 4" in caplog.text
    assert resumed.outputs() == whole.outputs()
    assert not list(resumed.path.glob("practice-*"))


def test_a_restored_run_goes_on_as_the_whole_one_does():
    settings = *TINY_FAITH, "iterations=10", "training_env.horizon=12"
    whole = iterate(make_trainer("g1-walk/faith", *settings), 3)
    saved = {name: tensor.clone() for name, tensor in whole.snapshot().items()}
    iterate(whole, 3)
    resumed = make_trainer("g1-walk/faith", *settings)
    resumed.restore(saved)
    torch.testing.assert_close(iterate(resumed, 3).tensors(), whole.tensors(), atol=0, rtol=0)


def test_the_target_of_a_lookahead_by_hand():
    safety = make_trainer("g1-push/faith", *TINY_FAITH).safety
    safety.gamma.fill_(0.5)
    obs, action, ends = (
        torch.zeros(2, safety.model.normaliser.mean.numel()),
        None,
        torch.ones(2) > 0,
    )
    harm, last, steps, between = torch.tensor([[1.0, 1], [9, 2], [3, 2], [4, 5]])
    batch = Transitions(obs, action, action, obs, harm, last, ends, steps, between)
    assert safety.critic_target(batch).tolist() == [1 + 8 / 8, 1 + 4 / 4]


def test_random_actions_with_a_spread_stay_near_the_real_one():
    random, real = RandomActions(0.1), torch.tensor([0.5, 1]).repeat(4000, 1)
    drawn = random.beside(real, random.draw(real))
    assert drawn.max() == 1
    assert [drawn[:, 0].mean(), drawn[:, 0].std()] == pytest.approx([0.5, 0.1], abs=0.005)


def test_training_and_evaluation_each_see_their_own_scenario():
    trainer = make_trainer("g1-push/faith", *TINY_FAITH)
    trained, judged = trainer.env.scenario, Evaluator(trainer.config).make_env(1).scenario
    assert (trained.push, trained.delay, trained.scan_steps) == ([0, 3], [0, 1], [1, 5])
    assert (judged.push, judged.delay, judged.scan_steps) == ([0, 2], [0, 0], [1, 1])
    assert trained.heading == judged.heading == [-90, 90]


def test_a_run_stands_when_only_the_evaluated_task_changes():
    tiny = [*TINY, "iterations=2", "teacher=null"]
    assert main(["train", WALKER, "--out", "run", *tiny]) == 0

    def conflict(change):
        return RunFolder(
            Path("run"), WALKER, Registry().resolve(WALKER, [*tiny, change])
        ).conflict()

    assert conflict("env.scenario.gap=[3,4]") is None
    assert "env.scenario.gap" in conflict("training_env.scenario.gap=[3,4]")
    assert "env.scenario.heading" in conflict("env.scenario.heading=[0,0]")


def test_training_from_scratch_starts():
    write("experiments/rows/mine.yaml", "g1-walk: {trained: {scratch: {method: g1-scratch}}}")
    trainer = iterate(make_trainer("g1-walk/scratch", *TINY, "iterations=3"))
    assert trainer.agent.policy.normaliser.count > 0 and trainer.ppo.policy_optimiser.steps > 1


def test_a_command_filter_refuses_to_be_trained_through():
    with pytest.raises(FaithError, match="steers a trained policy"):
        make_trainer("g1-walk/rocbf-1", "learn=true")


@pytest.mark.parametrize("name", ["g1-push/rocbf-1", "g1-push/rooms-faith"])
def test_an_export_carries_a_command_filter_or_a_steering_network(name, checkout, tmp_path):
    assert main(["export", name, "--out", str(tmp_path / "g1.onnx")]) == 0
    (controller,) = lookup.find(name, 0)
    agent = building.load_agent(controller.config, controller.weights)
    env = building.make_env(controller.config, 32)
    env.reset()
    with torch.no_grad():
        for _ in range(10):
            env.step(agent(env.observe()[0]))
        expected = env.interface().native_action(agent(env.observe()[0]))
    obs = torch.cat(env.state().observation(), dim=1).numpy()
    (targets,) = onnxruntime.InferenceSession(tmp_path / "g1.onnx").run(None, {"obs": obs})
    np.testing.assert_allclose(targets, expected, atol=1e-5)


def test_play_shows_the_evaluation_episode_that_is_asked_for(checkout, tmp_path, capsys):
    name, out = "g1-push/no-filter", str(tmp_path / "a.gif")
    (controller,) = lookup.find(name, 0)
    agent = building.load_agent(controller.config, controller.weights)
    recorded = Record(name, 0).episodes().table[:, 2]
    for episode in (7, int(recorded.argmin())):
        film = Evaluator(controller.config).probe(agent, episode)
        assert film["harm"].max() == pytest.approx(recorded[episode], abs=0.03)
    assert main(["play", name, "--episode", "7", "--out", out]) == 0
    assert Image.open(out).n_frames == 50
    assert main(["play", name, "--episode", "4096", "--out", out]) == 1
    assert main(["play", "di/faith", "--episode", "1", "--out", out]) == 1
    errors = capsys.readouterr().err
    assert "from 0 to 4095" in errors and "takes no --episode" in errors


def test_peak_harm_is_over_the_starts_where_all_six_rows_violate():
    write_record(WALKER, [[0.0]], [[0.0]])
    with pytest.raises(FaithError, match="needs g1-push/no-filter, "):
        common_failure.write("table2", Registry())
    for name in PAPERS_ROWS[:-1]:
        write_record(name, [[0.0] * 4], [[0.4, 0.2, 0.9, -1]])
    write_record("g1-push/faith", [[0.0] * 4], [[0.1, 0.2, -1, 0.9]])
    write_record("g1-push/stop", [[0.0] * 4], [[-0.1, 0.5, 0.9, 0.9]])
    assert main(["stage", "common-failure", "table2"]) == 0
    results = Results()
    means = [
        results.of(f"g1-push/{row}").values("peak_harm") for row in ("rocbf-0", "faith", "stop")
    ]
    assert np.ravel(means) == pytest.approx([0.3, 0.15, 0.2])
    assert results.of("g1-push/faith").cell("peak_harm") == "0.1500 ± 0.0707"
    assert "over the 2 starts" in tables.build(results)["table2"].note

    write_record("g1-push/rocbf-1", [[0.0] * 4], [[-1, 0.2, 0.9, -1]])
    assert not Results().of("g1-push/faith").values("peak_harm"), "the subset is out of date"


def test_sources_may_not_go_round_in_a_circle():
    write("experiments/rows/mine.yaml", "di: {derived: {a: {source: b}, b: {source: a}}}")
    with pytest.raises(FaithError, match="round in a circle"):
        Registry().row("di/a")
