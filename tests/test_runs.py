"""Nothing is lost: each test really causes the fault it is about."""

import json
import shutil
import signal
from pathlib import Path

import pytest
import torch
from support import ROOT, TINY_FAITH, iterate, make_trainer, run, start, wait_until, write

from faith.cli import main
from faith.harness.record import inputs, sources
from faith.harness.registry.rows import Registry
from faith.report.tables import scores_by_seed
from faith.runs import checkpoints, storage
from faith.runs.evaluator import Evaluator

SETTINGS = [*TINY_FAITH, "iterations=100", "runtime.checkpoint_seconds=0"]
TRAIN = ["train", "di/faith", "--out", "run", *SETTINGS]
OUTPUTS = "weights.safetensors", "candidate-90.safetensors", "curve.csv"


def outputs(folder):
    return {name: Path(folder, name).read_bytes() for name in OUTPUTS}


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    assert run(*TRAIN, cwd=folder).returncode == 0
    return outputs(folder / "run")


def saved():
    return sorted(Path("run").glob("checkpoint-*.safetensors"))


def manifest():
    return json.loads(Path("run/run.json").read_text())


def start_and_reach(iteration):
    process = start(*TRAIN)
    wait_until(lambda: any(int(path.stem[-9:]) >= iteration for path in saved()))
    return process


def interrupt(how=signal.SIGKILL, at=40):
    process = start_and_reach(at)
    process.send_signal(how)
    error = process.communicate()[1]
    assert not manifest()["finished"]
    return process.returncode, error


def test_one_seed_gives_the_same_bytes_and_another_does_not(uninterrupted):
    assert main(TRAIN) == 0
    assert outputs("run") == uninterrupted
    assert main([*TRAIN, "seed=1", "--out", "other"]) == 0
    assert outputs("other")["weights.safetensors"] != uninterrupted["weights.safetensors"]


def test_kill_and_ctrl_c_resume_to_the_same_bytes(uninterrupted):
    interrupt(signal.SIGKILL, at=3)
    status, error = interrupt(signal.SIGINT, at=60)
    assert status == 130 and "Traceback" not in error
    assert main(TRAIN) == 0
    assert outputs("run") == uninterrupted
    first, second, third = (each["from_iteration"] for each in manifest()["starts"])
    assert first == 0 and second >= 3 and third >= 60


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("victim", ["checkpoint-000000070", "weights"])
def test_a_full_disk_loses_nothing(victim, uninterrupted, capsys):
    Path("run").mkdir()
    Path(f"run/.{victim}.safetensors.unfinished").symlink_to("/dev/full")
    assert main(TRAIN) == 1
    assert "No space left on device" in capsys.readouterr().err
    assert main(TRAIN) == 0
    assert manifest()["starts"][1]["from_iteration"] >= 69
    assert outputs("run") == uninterrupted


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b[:-1] + bytes([b[-1] ^ 1])]
)
def test_a_damaged_checkpoint_is_named_and_the_one_before_is_used(damage, uninterrupted, capsys):
    interrupt()
    *_, before, newest = saved()
    newest.write_bytes(damage(newest.read_bytes()))
    assert main(TRAIN) == 0
    assert f"{newest} is damaged" in capsys.readouterr().err
    assert manifest()["starts"][1]["from_iteration"] == int(before.stem[-9:])
    assert outputs("run") == uninterrupted


def test_damaged_final_weights_are_named_and_made_again(capsys):
    short, weights = [*TRAIN, "iterations=3"], Path("run/weights.safetensors")
    assert main(short) == 0
    whole = weights.read_bytes()
    weights.write_bytes(whole[:100])
    assert main(["evaluate", "run"]) == 1
    assert main(short) == 0
    assert capsys.readouterr().err.count(f"{weights} is damaged") == 2
    assert weights.read_bytes() == whole


@pytest.mark.slow
def test_two_processes_cannot_write_one_run(uninterrupted, capsys):
    first = start_and_reach(1)
    first.send_signal(signal.SIGSTOP)
    status = main(TRAIN)
    first.send_signal(signal.SIGCONT)
    first.communicate()
    assert status == 1 and "Another process is writing" in capsys.readouterr().err
    assert outputs("run") == uninterrupted


def test_another_config_is_refused_and_the_run_left_as_it_was(capsys):
    short = [*TRAIN, "iterations=2"]
    assert main(short) == 0
    before = {path: path.read_bytes() for path in Path("run").glob("[!.]*")}
    for flags in ([], ["--accept-code-change"]):
        assert main([*short, "safety.margin=0.5", *flags]) == 1
        assert "safety.margin was" in capsys.readouterr().err
    assert main([*short, "runtime.checkpoint_seconds=9"]) == 0
    assert "already trained" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in before} == before


def test_a_folder_of_other_files_is_not_written_into(capsys):
    write("run/weights.safetensors", "mine")
    assert main(TRAIN) == 1
    assert "not a run" in capsys.readouterr().err
    assert Path("run/weights.safetensors").read_text() == "mine"


@pytest.mark.slow
def test_other_learning_code_needs_a_flag_and_shows_in_the_provenance():
    # `python -m faith` prefers this copy, which the test can edit, to the installed package.
    for name in ("faith", "baselines", "experiments"):
        shutil.copytree(ROOT / name, name)
    interrupt()
    with Path("faith/report/tables.py").open("a") as unrelated:
        unrelated.write("EDITED = True\n")
    interrupt(at=55)
    old = manifest()["code_hash"]
    with Path("faith/learning/losses.py").open("a") as learning:
        learning.write("EDITED = True\n")
    refused = run(*TRAIN)
    assert refused.returncode == 1 and "--accept-code-change" in refused.stderr
    assert run(*TRAIN, "--accept-code-change").returncode == 0
    assert manifest()["earlier_code"] == [old] != [manifest()["code_hash"]]


def test_a_stage_depends_on_the_code_that_it_runs_and_no_other():
    def runs(name, step="train"):
        config = Registry().resolve(name)
        entry = "faith.runs.fitting" if step == "train" else "faith.runs.evaluator"
        return {*inputs.modules_of(step, config), *sources.closure([entry], gymnasium=False)}

    assert runs("di/ppo-1") == runs("di/ppo-10") != runs("di/rcrl")
    assert {"faith.baselines.reachability", "faith.runs.config"} <= runs("di/rcrl")
    walker = runs("g1-walk/no-filter")
    assert {"faith.tasks.g1.teacher", "faith.tasks.g1.robot", "faith.learning.ppo"} <= walker
    unrelated = "gym", "deploy", "report", "figures", "evaluation", "tasks.di", "labels"
    assert not [name for name in walker for part in unrelated if part in name]
    assert "faith.tasks.g1.probe" in runs("g1-walk/no-filter", "evaluate") - walker


@pytest.mark.parametrize(
    ("field", "name"), [("harm", "harm"), ("reward", "reward"), ("obs", "observation")]
)
def test_a_nan_stops_the_run_is_named_and_keeps_the_last_good_checkpoint(field, name, capsys):
    assert main([*TRAIN, "env._target_=toy_envs.Poisoned", f"+env.field={field}"]) == 1
    assert f"the environment's {name} at iteration 13" in capsys.readouterr().err
    state, _ = checkpoints.load(saved()[-1])
    assert state["iteration"] == 12
    assert all(tensor.isfinite().all() for tensor in state.values())
    assert not Path("run/weights.safetensors").exists()


def test_evaluation_in_a_fresh_process_equals_evaluation_in_the_training_process():
    settings = *TINY_FAITH, "iterations=30", "evaluation.episodes=256"
    trainer = iterate(make_trainer("di/faith", *settings))
    _, scores, _ = Evaluator(trainer.config).evaluate(trainer.agent)
    assert main(["train", "di/faith", "--out", "run", *settings]) == 0
    weights, _ = checkpoints.load(Path("run/weights.safetensors"))
    torch.testing.assert_close(weights, dict(trainer.agent.state_dict()), atol=0, rtol=0)
    assert run("evaluate", "run", "--plot", "paths.png").stdout.startswith(
        scores_by_seed({0: scores}).text()
    )
    assert Path("paths.png").read_bytes().startswith(b"\x89PNG")


def test_files_from_a_later_format_are_refused():
    write("later.json", '{"format_version": 3}')
    with pytest.raises(storage.FaithError, match="upgrade faith-rl"):
        storage.read_json(Path("later.json"))
