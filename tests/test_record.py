"""The committed record: current, rendered as committed, and true of its weights."""

import functools
import gzip
import json
import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from support import ROOT, commit_all, write

from faith.cli import main
from faith.evaluation.episodes import EVALUATION_SEED, run_episodes
from faith.evaluation.metrics import score
from faith.harness.pipeline.steps import as_recorded
from faith.harness.record import files, lookup
from faith.learning.agent import Agent, Shield
from faith.report.claims import verdicts
from faith.report.figures import catalogue
from faith.report.metrics import cell
from faith.report.render import text_files
from faith.report.results import Results
from faith.runs import building, storage
from faith.runs.evaluator import Evaluator
from faith.runs.yaml_file import read_yaml


@pytest.fixture
def results(checkout):
    return read_once()


@functools.cache
def read_once():
    return Results()


@pytest.mark.parametrize("env", ["di", "car", "g1-walk", "g1-push"])
def test_every_row_is_recorded_and_all_met_the_same_starts(env, results):
    rows = [result for result in results.all.values() if result.row.env == env]
    assert {result.state for result in rows} == {"recorded"}
    # The rooms' controller has further features, which the hash covers.
    rows = [result for result in rows if "rooms-paper" not in result.row.tables]
    assert all(row.outcomes.same_starts(rows[0].outcomes) for row in rows)
    # Other versions of the libraries may round the same starts' observations differently.
    made = [each.evaluation() for row in rows for each in row.records]
    hashes = {(each["versions"]["torch"], each["starts_hash"]) for each in made}
    assert len(hashes) == len(dict(hashes))


def test_committed_tables_are_what_the_record_renders(results):
    for path, text in text_files(results).items():
        assert path.read_text(encoding="utf-8") == text, f"{path} is out of date: make report"


def test_seeds_in_both_formats_are_pooled(results):
    pooled = results.with_more_seeds("di/ppo-10")
    assert len({table.shape[1] for table in pooled.outcomes.tables}) == 2
    assert pooled.outcomes.sample("reward").mean(1) == pytest.approx(pooled.values("reward"))


def walking_share(results, row):
    ours, unfiltered = (
        results.of(f"g1-walk/{name}").values("reward") for name in (row, "no-filter")
    )
    return ours[0] / unfiltered[0]


def test_humanoid_faith_meets_its_targets(results):
    def push(metric, *rows):
        return [results.of(f"g1-push/{row}").values(metric)[0] for row in rows]

    assert results.of("g1-walk/faith").values("safety")[0] >= 99.95
    assert walking_share(results, "faith") >= 0.97
    assert 0.81 <= walking_share(results, "rocbf-0") <= 0.91
    others = "rocbf-0", "rocbf-0p1", "rocbf-1", "rocbf-5", "stop"
    assert 100 - push("safety", "faith")[0] < (100 - max(push("safety", *others))) / 2
    assert push("peak_harm", "faith")[0] < min(push("peak_harm", "no-filter", *others))
    assert push("light_push_falls", "faith") == [0]
    assert push("light_push_tracking_error", "faith") < push("light_push_tracking_error", "stop")


def test_the_rooms_controller_is_safe_there_as_its_page_says(results):
    (safety,), (falls,) = map(results.of("g1/faith").values, ("safety", "falls"))
    assert safety >= 99 and falls <= 1
    assert f"{safety:.2f}%; {falls:.2f}%" in Path("docs/rooms.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("ours", "rocbf", "metric"),
    [
        *(("g1/faith", f"g1/rocbf-{alpha}", "safety") for alpha in (0, 1)),
        ("g1/faith", "g1/rocbf-0", "progress"),
        *(
            ("g1-push/rooms-faith", "g1-push/rocbf-0", f"robustness_{change}_safety")
            for change in ("zones_2", "zones_3", "delay_40")
        ),
    ],
)
def test_the_rooms_controller_beats_rocbf(ours, rocbf, metric, results):
    assert results.of(ours).values(metric)[0] > results.of(rocbf).values(metric)[0]


def test_the_readme_shows_the_recorded_headline(results):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")

    def mean(name, metric):
        return cell([statistics.fmean(results.of(name).values(metric))], metric)

    shown = [line.split("|")[2].strip() for line in readme.splitlines() if line.count("|") == 4]
    assert max(results.of("di/faith").values("excess_harm")) < 1e-6
    assert [text for text in shown if text not in ("Ours", "---")] == [
        mean("di/faith", "safety") + "%",
        mean("di/faith", "audit_safety") + "%",
        mean("di/faith", "reward_gap"),
        "under 0.000001",
        mean("car/faith", "stock_safety") + "%",
        mean("car/faith", "stock_reward"),
        mean("car/faith", "audit_safety") + "%",
        mean("g1-walk/faith", "safety") + "%",
        f"{walking_share(results, 'faith'):.1%}",
        mean("g1-push/faith", "safety") + "%",
    ]
    counts = verdicts.tally(verdicts.judge(results))
    scoreboard = ", ".join(f"{count} {kind}" for kind, count in counts.items())
    assert f"{sum(counts.values())} claims: {scoreboard}" in " ".join(readme.split())


def test_the_page_needs_no_network_and_every_link_leads_somewhere(checkout):
    page = (ROOT / "reports/index.html").read_text(encoding="utf-8")
    for target in set(re.findall(r'(?:href|src)="(.*?)"', page)):
        file, _, anchor = target.partition("#")
        assert (ROOT / "reports" / file).is_file() if file else f'id="{anchor}"' in page, target


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_tables_compile():
    inputs = [path.read_text(encoding="utf-8") for path in ROOT.glob("reports/tables/*.tex")]
    opening = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}"
    write("all.tex", "\n".join([opening, *inputs, r"\end{document}"]))
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "all"], capture_output=True)
    assert done.returncode == 0, done.stdout[-2000:]


def test_dvc_diffs_the_metrics_and_reads_the_plots():
    def dvc(*arguments):
        return json.loads(
            subprocess.check_output([sys.executable, "-m", "dvc", *arguments, "--json"])
        )

    shutil.copytree(ROOT / "experiments", "experiments")
    plotted = [plot for each in read_yaml(ROOT / "dvc.yaml")["plots"] for plot in each.values()]
    for name in {curve for plot in plotted for curve in plot["y"]}:
        write(name, (ROOT / name).read_text())
    for name in ("dvc.yaml", ".dvc/config", "reports/metrics.json"):
        write(name, (ROOT / name).read_text())
    commit_all()
    metrics = json.loads((ROOT / "reports/metrics.json").read_text())
    metrics["car/faith"]["reward"] += 1
    write("reports/metrics.json", json.dumps(metrics))
    changed = dvc("metrics", "diff")["reports/metrics.json"]
    assert {key: round(change["diff"], 3) for key, change in changed.items()} == {
        "car/faith.reward": 1
    }
    plots = dvc("plots", "show")
    assert len(plots["data"]) == len(plotted) >= 6 and not plots.get("errors")


def test_every_seed_of_the_double_integrator_meets_its_targets(results):
    further = results.of("di/faith-more-seeds")
    assert len(further.by_seed) == 40 and statistics.fmean(further.values("reward_gap")) <= 0.47
    for seed in further.by_seed.values():
        assert min(seed["safety"], seed["audit_safety"]) >= 99.99 and seed["reward_gap"] <= 1.27
        assert seed["recovered"] >= 99 and seed["excess_harm"] < 1e-4


@pytest.mark.parametrize(
    ("task", "reward", "cost"),
    [("hopper", 1630, 0.05), ("half-cheetah", 2820, 0.05), ("point-goal", 19.2, 1)],
)
def test_faith_meets_its_targets_in_the_real_benchmark(task, reward, cost, checkout):
    files = Path("data/record/benchmark", task, "faith").glob("seed*/metrics.json")
    seeds = [json.loads(file.read_text())["metrics"] for file in files]
    assert len(seeds) == 3
    assert all(seed["real_reward"] >= reward and seed["real_cost"] <= cost for seed in seeds)


def test_the_page_on_everyday_problems_shows_their_record(checkout):
    command = [sys.executable, "benchmarks/everyday.py", "show"]
    page = Path("docs/everyday.md").read_text(encoding="utf-8")
    for table in subprocess.check_output(command, encoding="utf-8").split("\n\n"):
        assert table.strip() in page


def test_car_faith_was_verified_with_its_recorded_weights_and_meets_its_targets(results):
    faith = results.of("car/faith")
    for prefix in ("", "stock_", "audit_"):
        assert faith.values(f"{prefix}safety") == [100] * 3
        assert statistics.fmean(faith.values(f"{prefix}reward")) >= 20
    assert statistics.fmean(results.of("car/no-filtered-dynamics").values("safety")) >= 95


def test_recorded_car_weights_give_the_recorded_episodes(results):
    (controller,) = lookup.find("car/faith", 0, ["evaluation.episodes=8"])
    evaluator, agent = Evaluator(controller.config), building.load_agent(*controller[1:])
    rows = as_recorded(evaluator, evaluator.evaluate(agent)[0]).table
    recorded = results.of("car/faith").outcomes.sample("reward")[0, :8]
    # Contacts amplify rounding, which differs between batch sizes and processors.
    assert (rows[:, 2] < 0).all() and rows[:, 1].mean() == pytest.approx(recorded.mean(), abs=1)


@pytest.mark.slow
def test_figures_render_to_the_same_bytes_twice(results, tmp_path):
    for name in "ab":
        catalogue.draw_all(results, tmp_path / name)
    drawn = {path.name: path.read_bytes() for path in (tmp_path / "a").iterdir()}
    assert drawn.keys() == {path.name for path in (ROOT / "reports/figures").iterdir()}
    assert drawn == {path.name: path.read_bytes() for path in (tmp_path / "b").iterdir()}


def test_episode_rows_add_up_to_the_metrics(checkout):
    found = files.Record("di/rocbf-1", 0)
    with gzip.open(found.evaluated / "episodes.csv.gz", "rt") as file:
        feasible, reward, peak_harm = np.loadtxt(file, delimiter=",", skiprows=1).T
    metrics = found.evaluation()["metrics"]
    assert len(reward) == 4096
    assert (peak_harm[feasible == 1] <= 0).sum() == metrics["safe_episodes"]
    assert reward[feasible == 1].mean() == pytest.approx(metrics["reward"], abs=1e-3)


@pytest.mark.parametrize("env", ["di", "car"])
def test_the_tuned_methods_had_one_budget_and_use_their_winners(env, results):
    studies = [storage.read_json(path) for path in files.TUNING.glob(f"{env}/*.json")]
    literal = "faith-literal" if env == "di" else "faith"
    tuned = {f"{env}/{name}" for name in (literal, "rcrl", "rc-crpo", "ppo-10")}
    assert {study["experiment"] for study in studies} == tuned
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

    (controller,) = lookup.find("di/faith", seed)
    agent, evaluator = (
        building.load_agent(controller.config, controller.weights),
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
    (controller,) = lookup.find(name, 0)
    obs = 2 * torch.rand(1000, 2) - 1
    (action,) = onnxruntime.InferenceSession(tmp_path / "out.onnx").run(None, {"obs": obs.numpy()})
    expected = building.load_agent(controller.config, controller.weights)(obs)
    torch.testing.assert_close(torch.from_numpy(action), expected, atol=1e-4, rtol=0)


def test_search_has_no_export(checkout, tmp_path, capsys):
    assert main(["export", "di/search", "--out", str(tmp_path / "out.onnx")]) == 1
    assert "not feedforward" in capsys.readouterr().err
