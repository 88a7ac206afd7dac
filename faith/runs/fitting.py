"""The one way to train, for Python, the command, tuning and clusters alike."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from faith.envs.gym.problem import Problem
from faith.errors import NonFiniteError
from faith.learning.accelerate import Accelerator
from faith.learning.agent import FixedPolicy
from faith.learning.trainer import Trainer
from faith.runs import building
from faith.runs.config import Experiment
from faith.runs.torch_settings import torch_settings

log = logging.getLogger(__name__)

CURVE_POINTS = 100
Point = dict[str, float]


@dataclass
class Run:
    config: Experiment
    trainer: Trainer
    accelerator: Accelerator
    curve: list[Point] = field(default_factory=list)


class Callback:
    """Resuming, saving, tracking and progress are each one of these."""

    def restore(self, run: Run) -> bool:
        """Whether it put an earlier state into `run`."""
        return False

    def restore_practice(self, run: Run, practice: Trainer) -> None:
        """The same for steering's practice, which comes before `begin`."""

    def after_practice_iteration(self, run: Run, practice: Trainer) -> None:
        pass

    def begin(self, run: Run) -> None:
        pass

    def after_iteration(self, run: Run, point: Point | None) -> None:
        """`point` is the learning curve's newest, if this iteration added one."""

    def end(self, run: Run) -> None:
        """Called only if training came to its end."""

    def close(self) -> None:
        """However training ended."""


def _iterate(run: Run) -> Point | None:
    trainer, total = run.trainer, run.config.iterations
    try:
        trainer.iterate()
    except NonFiniteError as error:
        raise NonFiniteError(f"{error} at iteration {trainer.iteration + 1}.") from None
    done = trainer.iteration
    if done * CURVE_POINTS // total == (done - 1) * CURVE_POINTS // total:
        return None
    run.curve.append({"iteration": done} | trainer.statistics())
    return run.curve[-1]


def _practise_steering(run: Run, callbacks: Sequence[Callback]) -> None:
    practice = building.steering_practice(run.trainer, run.config)
    for callback in callbacks:
        callback.restore_practice(run, practice)
    total = practice.config.iterations
    log.info("Practising steering, from iteration %d of %d.", practice.iteration, total)
    while practice.iteration < total:
        practice.iterate()
        for callback in callbacks:
            callback.after_practice_iteration(run, practice)
    run.trainer.episodes.violations.add_(practice.env.get_buffer("violations"))


def fit(
    config: Experiment,
    callbacks: Sequence[Callback] = (),
    problem: Problem | None = None,
    policy: FixedPolicy | None = None,
    source: building.Weights | None = None,
) -> Run:
    """`problem`, `policy` and `source` stand in for `env`, PPO and the source's record."""
    with torch_settings(config.runtime.threads, config.fast_matmul), ExitStack() as closing:
        accelerator = building.accelerator(config)
        run = Run(config, building.make_trainer(config, accelerator, problem, policy), accelerator)
        closing.callback(run.trainer.env.close)
        if not any(callback.restore(run) for callback in callbacks):
            building.warm_start(run.trainer, config, source)
            if config.learn and config.ppo.steering.iterations:
                _practise_steering(run, callbacks)
        for callback in callbacks:
            closing.callback(callback.close)
            callback.begin(run)
        while config.learn and run.trainer.iteration < config.iterations:
            point = _iterate(run)
            for callback in callbacks:
                callback.after_iteration(run, point)
        for callback in callbacks:
            callback.end(run)
    return run
