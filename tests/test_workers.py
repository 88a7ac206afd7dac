"""Environments that are stepped on several cores."""

import multiprocessing
import os
import tempfile
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import torch
from toy_problems import BRIEF, Named, Slider, slider, wall

import faith
from faith import FaithError, Problem
from faith.envs.gym import workers
from faith.envs.gym.adapter import Adapter


@pytest.fixture
def always_slow(monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_BEFORE_FORKING", 1e-3)
    monkeypatch.setattr(workers, "LEAST_SECONDS_A_SHARE", 1e-9)
    monkeypatch.setattr(workers, "cores", lambda: 3)


def children():
    return len(multiprocessing.active_children())


def drive(problem, steps=60):
    """Everything that the steps returned, and the workers that were running at the end."""
    torch.manual_seed(0)
    with closing(Adapter(problem, 7)) as env:
        env.reset(stagger=True)
        seen = [(*env.step(torch.linspace(-1, 1, 7)[:, None]),) for _ in range(steps)]
        return seen, children()


@pytest.mark.parametrize(
    "problem",
    [
        Problem(lambda: Slider(ends_above=1.2), wall, 20),
        Problem(Named, lambda obs: obs["x"][0] - 1, 20),
        Problem("InvertedPendulum-v5", lambda obs, info, env: env.unwrapped.data.qpos[0] - 0.1),
    ],
)
def test_results_do_not_depend_on_the_workers_or_on_when_they_start(problem, always_slow):
    alone, none = drive(replace(problem, workers=1))
    for count, expected in ((2, 1), (99, 6), (None, 2)):
        shared, running = drive(replace(problem, workers=count))
        torch.testing.assert_close(shared, alone, atol=0, rtol=0)
        assert (none, running, children()) == (0, expected, 0)


def test_training_gives_the_same_weights():
    first, second = (faith.train(replace(slider, workers=count), **BRIEF) for count in (1, 3))
    torch.testing.assert_close(first.agent.state_dict(), second.agent.state_dict(), atol=0, rtol=0)


class GloballyNoisy(Slider):
    def step(self, action):
        self.x += 0.01 * np.random.normal()
        return super().step(action)


class Connected(Slider):
    def __init__(self):
        super().__init__()
        self.file = tempfile.TemporaryFile()  # noqa: SIM115

    def close(self):
        self.file.close()


@pytest.mark.parametrize("env", [GloballyNoisy, Connected])
def test_copies_that_depend_on_the_process_stay_in_it(env, always_slow):
    assert drive(Problem(env, wall, 20))[1] == 0


class Unpicklable(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} {second}")


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (lambda: 1 / 0, ZeroDivisionError, "In a worker"),
        (lambda: (_ for _ in ()).throw(Unpicklable("no", "way")), RuntimeError, "no way"),
        (lambda: os._exit(1), FaithError, "died"),
    ],
)
def test_a_fault_in_a_worker_is_reported_and_leaves_nothing_running(fault, error, message):
    parent = os.getpid()
    with pytest.raises(error, match=message):
        drive(
            Problem(
                Slider, lambda obs: wall(obs) if os.getpid() == parent else fault(), 20, workers=3
            )
        )
    assert children() == 0
