"""Safety-Gymnasium in a process of its own, with a stand-in for the package."""

import os
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest
import torch
from support import ROOT, write

from faith import FaithError, Problem
from faith.cli import main
from faith.envs.gym.adapter import Adapter


def servers():
    def is_one(process):
        return process.info["cwd"] == os.getcwd() and "server.py" in str(process.info["cmdline"])  # noqa: PTH109

    return list(filter(is_one, psutil.process_iter(["cwd", "cmdline"])))


@pytest.fixture(autouse=True)
def stand_in(monkeypatch):
    script = f'#!/bin/sh\nPYTHONPATH="{ROOT}/tests/stand_in" exec "{sys.executable}" "$@"'
    write("stock/bin/python", script)
    write("stock/.installed", "")
    Path("stock/bin/python").chmod(0o755)
    monkeypatch.setenv("FAITH_STOCK", "stock")
    yield
    assert not psutil.wait_procs(servers(), timeout=5)[1]


def first_step(problem, actions):
    with closing(Adapter(problem, len(actions))) as env:
        env.start(range(len(actions)))
        return env.observe()[0].clone(), env.step(torch.tensor(actions)[:, None]), len(servers())


def test_its_h_is_built_in_and_each_worker_has_a_server():
    (starts, step, one), (same_starts, same_step, two) = (
        first_step(Problem("SafetyRunnerVelocity-v1", workers=count), [0.0, 0.5, 1.0])
        for count in (1, 2)
    )
    assert step.harm.tolist() == [-0.25, 0.25, 0.75] and (one, two) == (1, 2)
    torch.testing.assert_close((same_starts, *same_step), (starts, *step))


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("SafetyCrashVelocity-v1", {"workers": 1}, "died, with status 3"),
        ("SafetyCrashVelocity-v1", {"workers": 2}, "died, with status 3"),
        ("SafetyUnknown-v0", {}, "does not exist"),
        ("SafetyPointPush1-v0", {}, "built in only"),
        ("SafetyRunnerVelocity-v1", {"horizon": 11}, "ends after 10 steps"),
        ("Pendulum-v1", {}, "Give Problem a harm"),
    ],
)
def test_what_goes_wrong_is_named(name, settings, message):
    with pytest.raises(FaithError, match=message):
        first_step(Problem(name, **settings), [0.0, 1.0])


def test_a_missing_installation_names_its_command(monkeypatch, capsys):
    monkeypatch.setenv("FAITH_STOCK", "nowhere")
    with pytest.raises(FaithError, match="faith install-stock"):
        first_step(Problem("SafetyNewVelocity-v1"), [0.0])
    assert main(["install-stock", "--python", sys.executable]) == 1
    assert "needs Python 3.10" in capsys.readouterr().err and not Path("nowhere").exists()
