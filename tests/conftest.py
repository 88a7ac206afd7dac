import os
import shutil
import signal
from pathlib import Path
from unittest import mock

import pytest
import torch
from hypothesis import settings

TESTS = Path(__file__).parent

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Commands under test import the faulty environments in toy_envs.py.
os.environ["PYTHONPATH"] = str(TESTS)
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)
# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def empty_project(tmp_path, monkeypatch):
    """Every test starts seeded, in a folder of its own."""
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    torch.set_flush_denormal(False)  # training turns it on, and Hypothesis refuses that
    torch.set_float32_matmul_precision("highest")
    with mock.patch.dict(os.environ):  # a command run in this process passes on its import path
        yield


@pytest.fixture
def checkout(monkeypatch):
    """For tests that read the committed record."""
    monkeypatch.chdir(TESTS.parent)


@pytest.fixture
def assets():
    """The humanoid's files, which `make test` fetches."""
    shutil.copytree(TESTS.parent / "data/assets", "data/assets")
