"""A user's own study, the examples, and the wheel, each as a new user meets it."""

import csv
import json
import os
import re
import shutil
import site
import subprocess
import sys
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import yaml
from support import ROOT, TINY, TINY_FAITH, iterate, make_trainer, run, write

from faith.cli import main
from faith.errors import FaithError
from faith.harness.pipeline.launching import Launcher
from faith.harness.registry.rows import Registry

BRIEF = {"iterations": 3, "num_envs": 4, "evaluation": {"episodes": 4, "validation_episodes": 2}}


@pytest.fixture
def study(monkeypatch):
    """As `faith init` leaves it, with one short run."""
    monkeypatch.syspath_prepend(Path.cwd())
    sys.modules.pop("problem", None)  # an earlier test's
    assert main(["init"]) == 0
    rows = yaml.safe_load(Path("experiments/rows/task.yaml").read_text())
    rows["task"]["trained"] = {"faith": rows["task"]["trained"]["faith"] | {"seeds": [0]}}
    write("experiments/rows/task.yaml", yaml.safe_dump(rows))
    write("experiments/overrides.yaml", yaml.safe_dump(BRIEF | {"runtime": {"wandb": "disabled"}}))


def recorded(folder="."):
    with Path(folder, "reports/results.csv").open() as file:
        return {(row["experiment"], row["seed"]) for row in csv.DictReader(file)}


def dvc(*arguments):
    return subprocess.check_output([sys.executable, "-m", "dvc", *arguments], text=True)


def test_a_study_reports_its_own_rows_and_shares_its_checkpoints(study, tmp_path_factory):
    done = run("reproduce")
    assert done.returncode == 0, done.stdout + done.stderr
    assert recorded() == {("task/faith", "0")} and "FAITH and the baselines" in done.stdout
    page = Path("reports/index.html").read_text()
    assert (
        "main-trade-off.png" in page
        and "not run" not in page
        and "claims" not in page.partition("</style>")[2]
    )

    assert "up to date" in dvc("status")
    weights = Path("data/runs/task/faith/seed0/weights.safetensors")
    content = weights.read_bytes()
    dvc("remote", "add", "--default", "shared", str(tmp_path_factory.mktemp("remote")))
    dvc("push")
    for folder in ("data/runs", ".dvc/cache"):
        shutil.rmtree(folder)
    dvc("pull")
    assert weights.read_bytes() == content


@pytest.mark.slow
def test_a_launcher_fills_the_same_record_and_then_has_nothing_to_do(study):
    done = run("reproduce", "hydra/launcher=submitit_local")
    assert done.returncode == 0, done.stdout + done.stderr
    assert recorded() == {("task/faith", "0")} and "Launching 1 jobs" in done.stderr
    assert main(["reproduce", "hydra/launcher=submitit_local"]) == 0
    assert len(list(Path("data/launcher").iterdir())) == 1


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["iterations=3"], "overrides.yaml"),
        (["hydra.launcher.partition=gpu"], "Name the launcher"),
        (["hydra/launcher=slurm"], "Could not find"),
        (["hydra/launcher=submitit_slurm", "hydra.launcher.partitoin=gpu"], "partitoin"),
    ],
)
def test_a_bad_launcher_is_refused_before_any_work(overrides, message):
    with pytest.raises(FaithError, match=message):
        Launcher(overrides)


def test_init_overwrites_nothing(capsys):
    write("problem.py", "mine")
    assert main(["init"]) == 1 and "problem.py is already there" in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["problem.py"]
    write("new/.gitignore", "mine")
    assert main(["init", "new"]) == 0 and Path("new/.gitignore").read_text() == "mine"


def test_a_gymnasium_run_resumes_with_new_episodes(study):
    first, resumed = (make_trainer("task/faith", *TINY_FAITH, "iterations=6") for _ in range(2))
    resumed.restore(iterate(first, 3).snapshot())
    speeds = [env.unwrapped.state[1] for env in resumed.env.copies.envs]
    np.testing.assert_allclose(resumed.env.obs[:, 2], speeds, atol=1e-6)
    assert iterate(resumed, 3).iteration == 6


def test_a_file_that_extends_itself_is_named(study):
    write("experiments/env/task.yaml", "extends: task")
    with pytest.raises(FaithError, match="extends itself"):
        Registry().resolve("task/faith")


@pytest.mark.parametrize("name", ["pendulum", "reacher"])
@pytest.mark.slow
def test_an_example_runs_briefly(name):
    done = subprocess.run(
        [sys.executable, ROOT / f"examples/{name}.py", "3"], capture_output=True, text=True
    )
    assert done.returncode == 0 and done.stdout.count("% safe") == 2, done.stderr
    assert len(list(Path("data/examples").glob("*.onnx"))) == 1


def test_every_start_of_the_pendulum_is_feasible():
    env = gymnasium.make("Pendulum-v1").unwrapped
    for angle in np.linspace(0, np.pi, 40):
        for speed in (-1, 1):
            env.state = np.array([angle, speed])
            assert max(abs(env.step([-2 * np.sign(env.state[1])])[0][2]) for _ in range(60)) < 6


def test_the_recorded_examples_are_current_and_meet_their_aim(monkeypatch):
    monkeypatch.chdir(ROOT / "examples")
    monkeypatch.syspath_prepend(ROOT / "examples")  # as the command line does
    from faith.report.render import text_files
    from faith.report.results import Results

    results = Results()
    assert {result.state for result in results.all.values()} == {"recorded"}
    for task in ("pendulum", "reacher"):
        assert min(results.of(f"{task}/faith").values("safety")) >= 99
        assert max(results.of(f"{task}/ppo").values("safety")) < 99
    assert all(path.read_text() == text for path, text in text_files(results).items())


def test_the_wheel_reproduces_a_table_in_an_empty_folder(tmp_path_factory):
    built = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", built, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(built.glob("*.whl"))).extractall(built / "site")
    # With -S, the libraries are on the path but the checkout's editable install is not.
    path = os.pathsep.join([str(built / "site"), *site.getsitepackages()])

    def faith(*arguments):
        command = [sys.executable, "-S", "-m", "faith", *arguments]
        done = subprocess.run(
            command, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "Table III" in faith("reproduce", "di/oracle", "--quick")
    assert recorded("data/quick") == {("di/oracle", seed) for seed in "012"}
    made = Path("data/quick/data/record/di/oracle/selected/seed0/provenance.json")
    assert json.loads(made.read_text())["starts"][0]["commit"] is None, "not from the checkout"
    write("baselines/__init__.py", "raise ImportError('another package of that name')")
    assert faith("train", "di/rcrl", "iterations=1", *TINY).endswith("weights.safetensors\n")
    faith("init", "study")
    assert Path("study/experiments/tuned/task/faith.yaml").is_file()


def test_a_study_whose_pipeline_is_behind_is_told_and_keeps_its_own_stages(study, capsys):
    assert main(["stage", "inputs"]) == 1 and "was behind" in capsys.readouterr().err
    assert main(["stage", "inputs"]) == 0
    by_hand = "stages: {old: {cmd: faith stage train task/faith}, mine: {cmd: echo}} # mine"
    write("dvc.yaml", by_hand)
    assert main(["stage", "inputs"]) == 1 and Path("dvc.yaml.orig").read_text() == by_hand
    stages = yaml.safe_load(Path("dvc.yaml").read_text())["stages"]
    assert "mine" in stages and "old" not in stages and "problem.py" in stages["inputs"]["deps"]


def test_play_films_a_study(study, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    assert main(["train", "task/faith", "--out", "run"]) == 0
    assert main(["play", "run", "--out", "film.gif"]) == 0
    assert Path("film.gif").read_bytes().startswith(b"GIF8")


def test_a_task_from_outside_is_one_folder_and_its_yaml():
    shutil.copytree(ROOT / "tests/outside", ".", dirs_exist_ok=True)
    done = run("reproduce")
    assert done.returncode == 0, done.stdout + done.stderr
    assert Path("reports/figures/slopes.png").is_file()
    assert "How steep the ramp is" in Path("reports/index.html").read_text()
    assert "Effort" in run("evaluate", "ramp/ppo").stdout
    write("tasks/ramp/report.py", Path("tasks/ramp/report.py").read_text() + "EDITED = 1")
    assert re.search("ramp/ppo +recorded", run("list").stdout)
    write("tasks/ramp/env.py", Path("tasks/ramp/env.py").read_text() + "EDITED = 1")
    assert re.search("ramp/ppo +stale", run("list").stdout)


def test_training_from_python_imports_nothing_of_the_harness():
    script = "import sys, faith, toy_problems as t; faith.train(t.slider, **t.BRIEF)"
    script += "; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "faith.runs.fitting" in imported
    assert not {"dvc", "wandb", "optuna", "faith.harness"} & set(imported)
