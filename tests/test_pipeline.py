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

from faith.errors import FaithError
from faith.harness.pipeline import dvc
from faith.harness.record import files
from faith.harness.registry.rows import Registry


@pytest.fixture
def project():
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
    write("experiments/rows/car.yaml", "car: {trained: {}, derived: {}}")
    for task in ("g1-walk", "g1-push"):
        write(f"experiments/rows/{task}.yaml", f"{task}: {{trained: {{}}, derived: {{}}}}")
    stages = Path("dvc.yaml").read_text()
    write("dvc.yaml", re.sub(r"(?s)  g1-assets:.*(?=  report:)", "", stages))
    small = {
        "iterations": 4,
        "num_envs": 16,
        "evaluation": {"episodes": 32, "validation_episodes": 32, "probe": None},
        "runtime": {"wandb": "disabled", "checkpoint_seconds": 0},
    }
    write("experiments/overrides.yaml", yaml.safe_dump(small | changes.get("everywhere", {})))


def dvc_repro():
    done = subprocess.run([sys.executable, "-m", "dvc", "repro"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return set(re.findall(r"Running stage '(.+)'", done.stdout))


def test_quick_table3_runs_each_kind_of_row_and_touches_no_record(project):
    rows = "oracle", "faith", "fixed-filter", "search"
    sections = yaml.safe_load(Path("experiments/rows/di.yaml").read_text())["di"]
    kept = {kind: {k: each[k] for k in rows if k in each} for kind, each in sections.items()}
    write("experiments/rows/di.yaml", yaml.safe_dump({"di": kept}))
    command = ["make", "--old-file=.venv/.installed", "reproduce-table3", "QUICK=1"]
    as_installed = os.environ | {"PYTHONPATH": str(Path.cwd())}
    done = subprocess.run(command, capture_output=True, text=True, env=as_installed)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Training 6 runs" in done.stderr
    assert "-220.64 ± 0.23" in done.stdout
    # The paper's other rows stay in the table.
    assert sum("not run" in line for line in done.stdout.splitlines()) == 12 - len(rows)
    with Path("data/quick/reports/results.csv").open() as file:
        found = {(row["experiment"], row["seed"]) for row in csv.DictReader(file)}
    assert found == {(f"di/{name}", seed) for name in rows for seed in "012"}
    assert not any(Path(name).exists() for name in ("data/record", "reports", "dvc.lock"))
    # Evaluation completes each training run, and starts no second one.
    assert len(list(Path("data/quick/data/wandb").glob("offline-run-*"))) == len(found)


def test_quick_humanoid_goes_from_the_teacher_through_each_source_to_the_subset(project, assets):
    small = {"num_envs": 16, "iterations": 4, "runtime": {"wandb": "disabled"}}
    small |= {"evaluation": {"episodes": 8, "validation_episodes": 1, "study_episodes": 1}}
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


def test_dvc_reruns_exactly_what_a_change_touches(project):
    set_rows()
    assert len(dvc_repro()) == 11
    assert dvc_repro() == set()

    set_rows(barrier={"shield": {"alpha": 2}})
    assert re.search(r"di/barrier +stale", run("list").stdout)
    assert dvc_repro() == {"di-train@barrier", "di-select@barrier", "di-evaluate@barrier", "report"}
    assert "stale" not in run("list").stdout
    assert len(list(Path("data/runs/superseded/di/barrier").glob("*/weights.safetensors"))) == 1

    set_rows(barrier={"shield": {"alpha": 2}}, faith={"safety": {"margin": 0.5}})
    assert re.search(r"di/fixed +stale", run("list").stdout)
    assert {stage.partition("@")[2] for stage in dvc_repro()} == {"faith", "fixed", ""}
    assert "stale" not in run("list").stdout


def test_a_row_that_dvc_cannot_see_is_refused_before_training(project):
    write("experiments/rows/more.yaml", "di: {trained: {extra: {method: ppo}}}")
    done = run("reproduce", "di/extra")
    assert done.returncode == 1 and "rows/di.yaml only" in done.stderr
    assert not Path("data/runs").exists()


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


def test_every_row_has_its_stages(project):
    dvc.require_stages(list(Registry().rows.values()))
    write("dvc.yaml", Path("dvc.yaml").read_text().replace("car-evaluate-derived", "other"))
    with pytest.raises(FaithError, match="no car/fixed-filter"):
        dvc.require_stages(list(Registry().rows.values()))


def test_pulling_leaves_the_assets_alone_and_sees_one_pipeline(project, assets, tmp_path_factory):
    dvc = [sys.executable, "-m", "dvc"]
    remote = tmp_path_factory.mktemp("remote")
    subprocess.run([*dvc, "remote", "add", "--default", "shared", remote], check=True)
    done = subprocess.run([*dvc, "pull", "--allow-missing"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert Path("data/assets/g1/robot.xml").is_file()
    assert "harness/study" not in done.stderr
