"""Side-by-side timing, shared by the benchmarks."""

import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack

import torch

from faith.envs.gym.problem import Problem
from faith.learning.accelerate import Accelerator
from faith.runs import building
from faith.runs.config import Experiment
from faith.runs.torch_settings import torch_settings

Learn = Callable[[int], object]

ROUNDS = 5
UNTIL_EXIT = ExitStack()


def ours(config: Experiment, accelerate: Accelerator, problem: Problem | None = None) -> Learn:
    """Our training loop, past the iterations that only measure the task's scales."""
    UNTIL_EXIT.enter_context(torch_settings(config.runtime.threads, config.fast_matmul))
    trainer = building.make_trainer(config, accelerate, problem)

    def learn(iterations: int) -> None:
        for _ in range(iterations):
            trainer.iterate()

    learn(trainer.survey_iterations)
    return learn


def _seconds(learn: Learn, iterations: int) -> float:
    started = time.perf_counter()
    learn(iterations)
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return (time.perf_counter() - started) / iterations


def seconds_per_iteration(learners: dict[str, Learn], iterations: int) -> dict[str, float]:
    """After a warm-up, the median of rounds in which the learners take turns."""
    for learn in learners.values():
        learn(2)
    rounds = [[_seconds(learn, iterations) for learn in learners.values()] for _ in range(ROUNDS)]
    return dict(zip(learners, map(statistics.median, zip(*rounds, strict=True)), strict=True))
