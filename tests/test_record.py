"""The committed record: current, rendered as committed, and true of its weights."""

import gzip
import statistics

import numpy as np
import onnxruntime
import pytest
import torch
from support import ROOT

from faith.cli import main
from faith.evaluation.episodes import EVALUATION_SEED, run_episodes
from faith.evaluation.metrics import score
from faith.harness import assemble, controllers, record, storage
from faith.harness.evaluating import Evaluator
from faith.learning.agent import Agent, Shield
from faith.report import figures
from faith.report.render import text_files
from faith.report.results import Results


@pytest.fixture
def results(checkout):
    return Results()


def test_every_row_is_recorded_and_all_met_the_same_starts(results):
    assert {result.state for result in results.all.values()} == {"recorded"}
    found = [each for row in results.registry.rows.values() for each in record.records(row)]
    assert len({each.evaluation()["starts_hash"] for each in found}) == 1


def test_committed_tables_are_what_the_record_renders(results):
    for path, text in text_files(results).items():
        assert path.read_text(encoding="utf-8") == text, f"{path} is out of date: make report"


def test_the_readme_shows_the_recorded_headline(results):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    for metric, style in (("safety", ".2f"), ("reward_gap", ".2f"), ("audit_safety", ".4f")):
        assert format(statistics.fmean(results.all["di/faith"].values(metric)), style) in readme


def test_figures_render_to_the_same_bytes_twice(results, tmp_path):
    for name in "ab":
        figures.draw_all(results, tmp_path / name)
    drawn = {path.name: path.read_bytes() for path in (tmp_path / "a").iterdir()}
    assert drawn.keys() == {path.name for path in (ROOT / "reports/figures").iterdir()}
    assert drawn == {path.name: path.read_bytes() for path in (tmp_path / "b").iterdir()}


def test_episode_rows_add_up_to_the_metrics(checkout):
    found = record.Record("di/rocbf-1", 0)
    with gzip.open(found.evaluated / "episodes.csv.gz", "rt") as file:
        feasible, reward, peak_harm = np.loadtxt(file, delimiter=",", skiprows=1).T
    metrics = found.evaluation()["metrics"]
    assert len(reward) == 4096
    assert (peak_harm[feasible == 1] <= 0).sum() == metrics["safe_episodes"]
    assert reward[feasible == 1].mean() == pytest.approx(metrics["reward"], abs=1e-3)


def test_the_tuned_methods_had_one_budget_and_use_their_winners(results):
    studies = [storage.read_json(path) for path in record.TUNING.glob("di/*.json")]
    assert {s["experiment"] for s in studies} == {"di/faith", "di/rcrl", "di/rc-crpo", "di/ppo-10"}
    assert len({(len(s["history"]), s["env_steps_per_run"]) for s in studies}) == 1
    for study in studies:
        winner = [f"{k}={v}" for k, v in study["history"][study["winner"]]["parameters"].items()]
        name = study["experiment"]
        assert results.registry.resolve(name) == results.registry.resolve(name, winner, tuned=False)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_exported_faith_matches_torch_and_the_record(seed, results, tmp_path):
    path = tmp_path / "faith.onnx"
    assert main(["export", "di/faith", "--seed", str(seed), "--out", str(path)]) == 0
    assert str(ROOT).encode() not in path.read_bytes()
    session = onnxruntime.InferenceSession(path)

    def exported(obs):
        return torch.from_numpy(session.run(["action"], {"obs": obs.numpy()})[0])

    (controller,) = controllers.find("di/faith", seed)
    agent, evaluator = (
        assemble.load_agent(controller.config, controller.weights),
        Evaluator(controller.config),
    )
    for obs in (torch.zeros(1, 2), 2 * torch.rand(5000, 2) - 1):
        torch.testing.assert_close(exported(obs), agent(obs), atol=1e-3, rtol=0)

    env = evaluator.make_env(4096)
    episodes = run_episodes(env, Agent(exported, Shield(env)), EVALUATION_SEED)
    scores = score(episodes, evaluator.safety_value(episodes.start))
    assert scores["safety"] >= 99.9
    assert scores["reward"] >= results.all["di/oracle"].by_seed[seed]["reward"] - 2.5
    assert scores["reward"] == pytest.approx(
        results.all["di/faith"].by_seed[seed]["reward"], abs=0.01
    )


@pytest.mark.parametrize("name", ["di/gtcbf", "di/rocbf-3", "di/rcrl"])
def test_baselines_export(name, checkout, tmp_path):
    assert main(["export", name, "--out", str(tmp_path / "out.onnx")]) == 0
    (controller,) = controllers.find(name, 0)
    obs = 2 * torch.rand(1000, 2) - 1
    (action,) = onnxruntime.InferenceSession(tmp_path / "out.onnx").run(None, {"obs": obs.numpy()})
    expected = assemble.load_agent(controller.config, controller.weights)(obs)
    torch.testing.assert_close(torch.from_numpy(action), expected, atol=1e-4, rtol=0)


def test_search_has_no_export(checkout, tmp_path, capsys):
    assert main(["export", "di/search", "--out", str(tmp_path / "out.onnx")]) == 1
    assert "not feedforward" in capsys.readouterr().err
