"""After any edit, a rerun gives what a run from nothing does, and runs no stage needlessly."""

import json
import os
import random
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from unittest import mock

import pytest
import yaml
from support import ROOT, write

from faith.cli import main
from faith.harness.pipeline.reproduce import reproduce, run_stage
from faith.harness.record import sources
from faith.harness.record.stages import state
from faith.harness.registry.rows import Registry
from faith.report.figures import catalogue
from faith.report.render import text_files
from faith.report.results import Results

PROBLEM = """
from pathlib import Path
import faith
from limits import wall
from toy_problems import Slider
OFFSET = float(Path("offset.txt").read_text())
task = faith.Problem(Slider, lambda obs: obs[0] - wall.PLACE - OFFSET, 10)
"""
STEPS = "train", "select", "evaluate"
STAMPS = {
    "train": "data/runs/task/{}/seed0/run.json",
    "select": "data/record/task/{}/selected/seed0/provenance.json",
    "evaluate": "data/record/task/{}/evaluated/seed0/metrics.json",
}


class Study:
    """Each edit returns the stages that it makes due."""

    def __init__(self, rows, seed):
        self.rows, self.random = rows, random.Random(seed)
        assert main(["init"]) == 0
        self.settings = {"iterations": 2, "num_envs": 4, "assets": ["offset.txt"]}
        self.settings |= {"evaluation": {"episodes": 4, "validation_episodes": 2}}
        self.settings |= {"runtime": {"wandb": "disabled"}}
        first = {"first": {"method": "ppo", "seeds": [0], "tables": ["main"]}}
        copy = {name: {"source": "first", "learn": False, "seeds": [0]} for name in rows[1:]}
        write(
            "experiments/rows/task.yaml",
            yaml.safe_dump({"task": {"trained": first, "derived": copy}}),
        )
        write("problem.py", PROBLEM)
        self.module(), self.asset(), self.save()

    def save(self):
        write("experiments/overrides.yaml", yaml.safe_dump(self.settings))

    def stages(self, *steps):
        return {(row, step) for row in self.rows for step in steps}

    def training_setting(self):
        self.settings["ppo"] = {"learning_rate": self.random.uniform(0.001, 0.01)}
        self.save()
        return self.stages(*STEPS)

    def evaluation_setting(self):
        self.settings["evaluation"]["episodes"] += 1
        self.save()
        return self.stages("evaluate")

    def validation_setting(self):
        self.settings["evaluation"]["validation_episodes"] += 1
        self.save()
        return self.stages("select")  # of the one candidate

    def runtime_setting(self):
        self.settings["runtime"]["checkpoint_seconds"] = self.random.uniform(1, 9)
        self.save()
        return set()

    def module(self):
        write("limits/wall.py", f"PLACE = {self.random.uniform(0.3, 0.7)}")
        shutil.rmtree("limits/__pycache__", ignore_errors=True)
        return self.stages(*STEPS)

    def comment(self):
        write("problem.py", f"{PROBLEM}# {self.random.random()}")
        write("unrelated.py", f"VALUE = {self.random.random()}")
        return set()

    def asset(self):
        write("offset.txt", str(self.random.uniform(0, 0.1)))
        return self.stages(*STEPS)

    def damage(self):
        step = self.random.choice(STEPS)
        files = sorted(Path(STAMPS[step].format("first")).parent.glob("[!.]*"))
        (path := self.random.choice(files)).write_bytes(path.read_bytes()[:20])
        return {("first", step)}

    def kill(self):
        """Before one of the stages that an edit made due."""
        due, done = self.module(), STEPS[: self.random.randint(1, 2)]
        for step in done:
            run_stage(step, "task/first", 1)
        return due - {("first", step) for step in done}

    def written(self):
        paths = {(row, step): Path(STAMPS[step].format(row)) for row, step in self.stages(*STEPS)}
        return {stage: path.stat().st_mtime_ns for stage, path in paths.items()}


def locally():
    with (
        mock.patch.object(sys, "path", [*sys.path, str(Path.cwd())]),
        mock.patch("faith.harness.pipeline.dvc.lock"),
    ):
        reproduce([], 2, False, lambda _: None)


def through_dvc():
    path = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    path["PYTHONPATH"] = str(ROOT / "tests")  # a run in this process has put its own folder there
    done = subprocess.run([sys.executable, "-m", "dvc", "repro"], capture_output=True, env=path)
    assert done.returncode == 0, done.stderr.decode()


def results():
    stamped = {"provenance.json", "metrics.json"}
    found = {p: p.read_bytes() for p in Path("data/record").rglob("*.*") if p.name not in stamped}
    return found | {
        p: json.loads(p.read_bytes())["metrics"] for p in Path("data/record").rglob("metrics.json")
    }


def from_nothing(folder):
    shutil.copytree(".", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("data", ".dvc"))
    with chdir(folder), mock.patch.object(sys, "path", sys.path[:-1]):
        locally()
        return results()


EDITS = ["training_setting", "evaluation_setting", "validation_setting", "runtime_setting"]
EDITS += ["module", "comment", "asset", "damage", "damage", "kill"]


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize(
    ("rerun", "rows", "count"),
    [(locally, ["first", "copy"], len(EDITS)), (through_dvc, ["first"], 2)],
)
@pytest.mark.slow
def test_random_edits(rerun, rows, count, tmp_path_factory, seed=1):
    study = Study(rows, seed)
    main(["stage", "inputs"])
    sys.path[:] = [*(each for each in sys.path if each != str(Path.cwd())), str(Path.cwd())]
    locally()
    for edit in study.random.sample(EDITS, count):
        due = getattr(study, edit)()
        registry, before = Registry(), study.written()
        is_fresh = state(registry.row("task/first"), registry) == "recorded"
        assert is_fresh == (due <= {("first", "train")}), edit
        rerun()
        assert {stage for stage, time in study.written().items() if time != before[stage]} == due, (
            edit
        )
        if due != study.stages(*STEPS):  # or all of it has just been made from nothing
            assert results() == from_nothing(tmp_path_factory.mktemp("anew")), edit


def test_every_file_that_shows_a_stale_result_says_so(capsys):
    study = Study(["first"], 0)
    locally()
    study.module()
    found = Results()
    files = {path.name: text for path, text in text_files(found).items()}
    assert files["results.csv"].count(",stale\n") == len(files["results.csv"].splitlines()) - 1
    assert json.loads(files["metrics.json"])["task/first"]["state"] == "stale"
    assert all("(stale)" in files[f"main.{ending}"] for ending in ("md", "tex", "csv"))
    assert {catalogue.drawn(p).get_suptitle() for p in catalogue.figures(found)} == {
        "Stale: task/first"
    }
    assert all(column in files["main.md"] for column in ("Cost", "Length", "Training violations"))

    Path(STAMPS["evaluate"].format("first")).with_name("episodes.csv.gz").write_text("")
    assert main(["report"]) == 0 and "episodes.csv.gz is damaged" in capsys.readouterr().err
    assert "first (damaged)" in Path("reports/tables/main.md").read_text()


@pytest.mark.parametrize(
    "line",
    [
        "from parts.limits import WALL",
        "def harm(): import parts.limits",
        "gymnasium.register('Mine-v0', entry_point='parts.limits:Env')",
        "importlib.import_module('parts.limits')",
        "sys.path.insert(0, str(Path(__file__).parent / 'parts')); import limits",
    ],
)
def test_imports_are_followed_however_they_are_written(line):
    write("mine.py", f"import numpy\n{line}")
    write("parts/limits.py", "WALL = 1")
    sys.path.append(str(Path.cwd()))
    assert {path.name for path in sources.closure(["mine.task"]).values()} == {
        "mine.py",
        "limits.py",
    }
