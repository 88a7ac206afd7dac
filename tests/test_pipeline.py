"""`make` and DVC, on copies of the project."""

import csv
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import ROOT, run, start, wait_until, write

from faith.harness.pipeline import dvc
from faith.harness.record import files
from faith.harness.registry.rows import Registry

MINE = {"method": "ppo", "seeds": [0], "iterations": 2, "runtime": {"wandb": "disabled"}}
MINE["evaluation"] = {"episodes": 8, "validation_episodes": 8, "probe": None}


@pytest.fixture
def project(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{Path.cwd()}:{ROOT / 'tests'}")  # as if installed from here
    for name in ("faith", "baselines", "experiments"):
        shutil.copytree(ROOT / name, name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("dvc.yaml", ".dvcignore", "Makefile"):
        shutil.copy(ROOT / name, name)
    write("docs/assumptions.md", "")
    write(".dvc/config", (ROOT / ".dvc/config").read_text() + "    no_scm = true\n")
    Path(".venv").symlink_to(sys.prefix)


def set_rows(**changes):
    """A few rows at a tiny budget."""
    rows = {
        "analytic": {"oracle": {"method": "oracle", "seeds": [0]}},
        "trained": {
            name: {"method": method, "tuned": "none", "seeds": [0], "tables": ["small"]}
            | changes.get(name, {})
            for name, method in (("faith", "faith"), ("barrier", "rocbf"))
        },
        "derived": {"fixed": {"source": "faith", "safety": None, "seeds": [0]}},
    }
    write("experiments/rows/di.yaml", yaml.safe_dump({"di": rows}))
    for task in ("car", "g1-walk", "g1-push"):
        Path(f"experiments/rows/{task}.yaml").unlink(missing_ok=True)
    small = {
        "iterations": 4,
        "num_envs": 16,
        "evaluation": {"episodes": 32, "validation_episodes": 32, "probe": None},
        "runtime": {"wandb": "disabled", "checkpoint_seconds": 0},
    }
    write("experiments/overrides.yaml", yaml.safe_dump(small | changes.get("everywhere", {})))


def test_quick_table3_runs_each_kind_of_row_and_touches_no_record(project):
    rows = "oracle", "faith-literal", "fixed-filter", "search"
    sections = yaml.safe_load(Path("experiments/rows/di.yaml").read_text())["di"]
    kept = {kind: {k: each[k] for k in rows if k in each} for kind, each in sections.items()}
    write("experiments/rows/di.yaml", yaml.safe_dump({"di": kept}))
    command = ["make", "--old-file=.venv/.installed", "reproduce-table3", "QUICK=1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Training 6 runs" in done.stderr
    assert "-220.64 ± 0.23" in done.stdout
    # The paper's other rows stay in the table.
    assert sum("not run" in line for line in done.stdout.splitlines()) == 14 - len(rows)
    with Path("data/quick/reports/results.csv").open() as file:
        found = {(row["experiment"], row["seed"]) for row in csv.DictReader(file)}
    assert found == {(f"di/{name}", seed) for name in rows for seed in "012"}
    assert not any(Path(name).exists() for name in ("data/record", "reports", "dvc.lock"))
    # Evaluation completes each training run, and starts no second one.
    assert len(list(Path("data/quick/data/wandb").glob("offline-run-*"))) == len(found)


@pytest.mark.slow
def test_quick_humanoid_goes_from_the_teacher_through_each_source_to_the_subset(project, assets):
    small = {"num_envs": 16, "iterations": 4, "runtime": {"wandb": "disabled"}}
    small |= {"evaluation": {"episodes": 8, "validation_episodes": 1, "sweep_episodes": 1}}
    write("experiments/quick.yaml", yaml.safe_dump(small | {"distillation": {"rounds": 2}}))
    rows = yaml.safe_load(Path("experiments/rows/g1-push.yaml").read_text())["g1-push"]["derived"]
    kept = {name: rows[name] for name in ("faith", "faith-unfiltered")}
    kept["faith"]["safety"] |= {"batch_size": 32, "replay": {"capacity": 256}}
    write("experiments/rows/g1-push.yaml", yaml.safe_dump({"g1-push": {"derived": kept}}))
    write("experiments/tables.yaml", "table2: {common_failure: [g1-push/faith]}")
    done = run("reproduce", "--quick", "table2")
    assert done.returncode == 0, done.stdout + done.stderr
    results = Path("data/quick/reports/results.csv").read_text()
    assert "g1-push/faith-unfiltered,0,common_failures" in results
    assert Path("data/quick/reports/figures/fig6.png").is_file()


def test_in_a_checkout_a_change_to_learning_marks_what_was_made_there_and_nothing_else(project):
    def states():
        return re.findall(r"di/(?:gtcbf|mine) +(\w+)", run("list").stdout)

    shutil.copytree(ROOT / "data/record/di/gtcbf", "data/record/di/gtcbf")
    write("experiments/rows/more.yaml", yaml.safe_dump({"di": {"trained": {"mine": MINE}}}))
    script = "from faith.harness.pipeline.reproduce import reproduce as r; r(['di/mine'], 1, 0, id)"
    Path("dvc.yaml").rename("elsewhere.yaml")
    subprocess.run([sys.executable, "-c", script], check=True)
    for name, line in (("envs/gym/adapter", "EDITED = 1"), ("learning/ppo", "# A comment.")):
        write(f"faith/{name}.py", Path(f"faith/{name}.py").read_text() + line)
    assert states() == ["recorded", "recorded"]
    config = Path("faith/runs/config.py")
    write(config, config.read_text().replace("(90, 95, 100)", "(90, 100)"))
    assert states() == ["recorded", "stale"]


def test_a_checkout_with_new_rows_is_no_study_wherever_the_package_is(project):
    set_rows()
    registry = Registry()
    assert registry.own_rows and not files.study_rows(registry)


def test_a_nan_fails_one_run_and_the_command_while_the_others_go_on(project):
    set_rows(faith={"env": {"_target_": "toy_envs.Poisoned"}})
    done = run("reproduce", "small")
    assert done.returncode == 1
    assert "di/faith seed 0: NaN or infinity in the environment's harm" in done.stderr
    assert "Traceback" not in done.stderr
    assert "di/barrier,0,safety" in Path("reports/results.csv").read_text()


@pytest.mark.slow
def test_a_killed_pipeline_resumes_to_the_same_bytes(project):
    set_rows(everywhere={"iterations": 150})
    folder = Path("data/runs/di/barrier/seed0")

    def reach(iteration):
        wait_until(lambda: any(int(p.stem[-9:]) >= iteration for p in folder.glob("checkpoint-*")))

    # The command alone is killed, and its workers must not live on to hold the run.
    process = start("reproduce", "di/barrier")
    reach(10)
    process.kill()
    process.communicate()
    run("stage", "inputs")  # the rows have changed
    stage = [sys.executable, "-m", "dvc", "repro", "di-train@barrier"]
    process = subprocess.Popen(stage, start_new_session=True, stdout=subprocess.DEVNULL)
    reach(60)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    done = run("reproduce", "di/barrier")
    assert done.returncode == 0 and "Resuming" in done.stderr, done.stderr
    assert run("train", "di/barrier", "--out", "whole").returncode == 0
    assert (folder / "weights.safetensors").read_bytes() == Path(
        "whole/weights.safetensors"
    ).read_bytes()


def test_the_committed_pipeline_is_not_behind_the_registry(checkout):
    assert dvc.FILE.read_text() == dvc.text(Registry()), "run `faith stage inputs`"


def test_every_dependency_of_the_pipeline_is_in_git_so_a_fresh_clone_can_dry_run(checkout):
    tracked = map(Path, subprocess.check_output(["git", "ls-files"], text=True).splitlines())
    in_git = {each.as_posix() for path in tracked for each in (path, *path.parents)}
    needed = {dvc.HASHES.as_posix()}
    for stage in yaml.safe_load(dvc.FILE.read_text())["stages"].values():
        for key, item in stage.get("foreach", {"": ""}).items():
            deps = stage.get("do", stage).get("deps", [])
            needed |= {dep.replace("${key}", key).replace("${item}", item) for dep in deps}
    assert "data/record/di/faith/selected" in needed and not needed - in_git


def test_pulling_leaves_the_assets_alone_and_sees_one_pipeline(project, assets, tmp_path_factory):
    command = [sys.executable, "-m", "dvc"]
    remote = tmp_path_factory.mktemp("remote")
    subprocess.run([*command, "remote", "add", "--default", "shared", remote], check=True)
    done = subprocess.run([*command, "pull", "--allow-missing"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert Path("data/assets/g1/robot.xml").is_file()
    assert "harness/scaffold" not in done.stderr
