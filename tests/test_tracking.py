"""W&B, offline."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import TINY, TINY_FAITH, run, start, wait_until, write, write_record

from faith.cli import main
from faith.errors import FaithError
from faith.harness import tracking
from faith.report import dashboard
from faith.report.results import Results


def leet(*arguments):
    """W&B's own reading of an offline run."""
    command = [sys.executable, "-m", "wandb", "leet", *map(str, arguments)]
    quiet = os.environ | {"WANDB_ERROR_REPORTING": "false"}
    return json.loads(subprocess.check_output(command, env=quiet))


@pytest.mark.slow
def test_a_killed_and_resumed_run_is_one_offline_run_with_its_whole_history():
    settings = [setting for setting in TINY_FAITH if "wandb" not in setting]
    command = "train", "di/faith", "--out", "run", *settings, "iterations=100", "env.horizon=10"
    process = start(*command, "runtime.checkpoint_seconds=0")
    wait_until(lambda: any(int(p.stem[-9:]) >= 20 for p in Path("run").glob("checkpoint-*")))
    process.kill()
    process.communicate()
    done = run(*command)
    assert done.returncode == 0 and "Resuming" in done.stderr and "W&B" not in done.stderr
    (log,) = Path("run/wandb").glob("offline-run-*/*.wandb")
    logged = "di/faith", "loss/critic", "schedule/lambda", "train/safety", "polyak", "weights-"
    assert all(key.encode() in log.read_bytes() for key in logged)
    history = leet("history", "--keys", "iteration", log.parent)
    assert [row["iteration"] for row in history["rows"]] == list(range(1, 101))


def test_a_tracking_failure_does_not_stop_training():
    write("broken/wandb.py", "raise RuntimeError('no tracking today')")
    settings = *TINY, "iterations=2", "runtime.wandb=offline"
    broken = os.environ | {"PYTHONPATH": "broken"}
    done = run("train", "di/ppo-1", "--out", "run", *settings, env=broken)
    assert done.returncode == 0 and "no tracking today" in done.stderr
    assert json.loads(Path("run/run.json").read_text())["finished"]


def test_the_dashboard_builds_its_runs_from_the_record_once():
    write_record("car/no-backup-replay", [[18.0, 19.0]], [[-1.0, 1.0]])
    online = os.environ | {"WANDB_MODE": "online"}  # browsing must upload nothing
    done = run("dashboard", env=online)
    assert done.returncode == 0 and not done.stderr, done.stderr
    runs = sorted(Path("data/wandb").glob("*run-*"))
    assert len(runs) == 2 and all(path.name.startswith("offline") for path in runs)
    found = [leet("summary", "--keys", "evaluation/*,tables/table4", path) for path in runs]
    summaries = {each["name"]: each["summary"] for each in found}
    assert summaries["car/no-backup-replay/seed0"]["evaluation/reward"] == 18.5
    assert any(key.startswith("tables/table4") for key in summaries["report"])
    assert main(["dashboard"]) == 0
    assert sorted(Path("data/wandb").glob("*run-*")) == runs


def test_the_dashboard_definition_serialises():
    spec = dashboard.workspace(Results(), "team")._to_model().model_dump_json()
    assert all(key in spec for key in ("train/safety", "evaluation/reward", "tables/table4"))


def test_a_failure_in_one_run_does_not_send_the_next_into_it():
    first = tracking.Tracker("first", "offline")
    first.log({"iteration": 1, "refused": object(), 3: 4})
    second = tracking.Tracker("second", "offline")
    assert first.run is None and second.run.id == "second"
    second.finish()


def test_a_sync_that_uploaded_nothing_is_not_claimed(monkeypatch):
    monkeypatch.setattr(dashboard, "_wandb", lambda *_: None)  # it exits with 0 after a failure
    for name in ("a/run-a.wandb", "b/run-b.wandb", "b/run-b.wandb.synced"):
        write(f"data/wandb/offline-run-{name}", "")
    with pytest.raises(FaithError, match="1 of 2 runs were not uploaded, such as offline-run-a"):
        dashboard.sync(Results(), "team")
