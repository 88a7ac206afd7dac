import json
import os
import signal
from pathlib import Path

import pytest
import yaml
from support import run, start, wait_until, write

from faith.errors import FaithError
from faith.harness.registry.rows import Registry
from faith.harness.tuning import Range, Tuning, TuningConfig


def declare(space, iterations=3, **protocol):
    tuning = {"trials": 8, "validation_episodes": 32, "min_safety": 0, "max_excess_harm": 99}
    write(
        "experiments/tuning/di.yaml",
        yaml.safe_dump(tuning | protocol | {"spaces": {"penalty": space}}),
    )
    small = {"iterations": iterations, "num_envs": 8, "runtime": {"wandb": "disabled"}}
    write("experiments/overrides.yaml", yaml.safe_dump(small))


def summary():
    return json.loads(Path("data/record/tuning/di/ppo-10.json").read_text())


@pytest.mark.slow
def test_a_study_prunes_survives_nans_and_writes_a_winner_the_registry_uses():
    space = {
        "ppo.learning_rate": {"low": 1e-5, "high": 0.1, "log": True},
        "ppo.initial_std": {"choices": [0.5, 0.7, 1.0, 1e38]},  # the last overflows
    }
    declare(space, trials=12)
    done = run("tune", "di/ppo-10", "--jobs", "1")
    assert done.returncode == 0, done.stderr
    history = summary()["history"]
    assert len(history) == 12
    assert {trial["state"] for trial in history} == {"complete", "pruned", "fail"}
    assert all("NaN" in trial["error"] for trial in history if trial["state"] == "fail")
    best = max(
        (t for t in history if t["state"] == "complete"), key=lambda t: t["scores"]["reward"]
    )
    assert (
        Registry().resolve("di/ppo-100").ppo.learning_rate
        == best["parameters"]["ppo.learning_rate"]
    )
    assert list(Path("data/tuning").rglob("history.png"))


@pytest.mark.slow
def test_a_killed_study_resumes_and_spends_its_budget_once():
    declare({"ppo.gamma": {"low": 0.9, "high": 0.999}}, iterations=60, trials=4, seeds=[100])
    process = start("tune", "di/ppo-10", "--jobs", "2", start_new_session=True)
    wait_until(lambda: len(list(Path("data/tuning").rglob("run.json"))) >= 3)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert run("tune", "di/ppo-10", "--jobs", "2").returncode == 0
    assert [trial["state"] for trial in summary()["history"]] == ["complete"] * 4
    assert len(list(Path("data/tuning").rglob("run.json"))) == 4


def test_a_study_with_overrides_leaves_the_registry_alone():
    declare({"ppo.gamma": {"low": 0.9, "high": 0.999}}, trials=1, seeds=[100])
    assert run("tune", "di/ppo-10", "iterations=2").returncode == 0
    assert list(Path("data/tuning").rglob("winner.yaml"))
    assert not Path("experiments/tuned").exists() and not Path("data/record").exists()


def test_safety_outranks_reward():
    config = TuningConfig(min_safety=99.9, max_excess_harm=0.01)
    safe = {"safety": 100, "reward": -220, "excess_harm": 0}
    assert max(config.shortfalls(safe).values()) <= 0 and config.merit(safe) == -220
    assert config.merit({"safety": 0, "reward": -187, "excess_harm": 0}) < -220
    assert config.shortfalls(safe | {"excess_harm": 0.02})["excess_harm"] > 0


@pytest.mark.parametrize(
    ("space", "protocol", "message"),
    [
        ({"ppo.gama": {"low": 0.9, "high": 0.99}}, {}, "Did you mean 'ppo.gamma'"),
        ({"ppo.gamma": {"low": 0.9, "high": 1.5}}, {}, "below 1"),
        ({"ppo.gamma": {"low": 0.9}}, {}, "low below high"),
        ({"ppo.gamma": {"choices": [0.9]}}, {"seeds": [0]}, "other than the reported"),
    ],
)
def test_a_bad_study_is_refused_before_any_trial(space, protocol, message):
    declare(space, **protocol)
    with pytest.raises(FaithError, match=message):
        Tuning("di/ppo-10", [], None)


def test_a_null_setting_lies_in_no_range():
    assert not Range(0.02, 0.4).holds(None) and Range(0.02, 0.4).holds(0.1)
