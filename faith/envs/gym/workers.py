"""Steps separate environments on several cores, with the same results as on one.

A worker is a fork of this process. It takes over its copies in the state that they are in, so
nothing has to be pickled, and workers can start once stepping has proved slow.
"""

import multiprocessing
import pickle
import signal
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import psutil
import torch

from faith.envs.gym.batch import Batch, Outcomes, States
from faith.envs.gym.copies import Singles
from faith.envs.gym.spaces import Spaces
from faith.errors import FaithError
from faith.machine import cores

SECONDS_BEFORE_FORKING = 1.0
LEAST_SECONDS_A_SHARE = 4e-4
"""With less work than this in a step, a worker costs more in messages than it saves."""
HANG_IN_A_FORK = "jax", "tensorflow"


def outside_resources() -> tuple[int, int]:
    """The open files and threads, by which a connection to a simulator shows."""
    process = psutil.Process()
    return (process.num_fds(), process.num_threads()) if sys.platform == "linux" else (0, 0)


def can_fork() -> bool:
    may_have_children = sys.platform == "linux" and not multiprocessing.current_process().daemon
    return may_have_children and not sys.modules.keys() & HANG_IN_A_FORK


def _sendable(error: Exception) -> Exception:
    trace = traceback.format_exc()
    try:
        error = pickle.loads(pickle.dumps(error))
    except Exception:
        error = RuntimeError(repr(error))
    if not isinstance(error, FaithError):
        error.add_note(f"In a worker process:\n{trace}")
    return error


def _serve(batch: Batch, pipe: Connection, parents_ends: list[Connection]) -> None:
    for end in parents_ends:  # so that the pipe closes if the parent dies
        end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__  # a progress bar's may be locked
    torch.set_num_threads(1)
    # Or every worker would repeat the same draws.
    np.random.seed()
    torch.default_generator.seed()
    with suppress(EOFError, ConnectionError):
        while True:
            method, argument = pipe.recv()
            try:
                answer = tuple(getattr(batch, method)(argument))
            except Exception as error:
                pipe.send(_sendable(error))
            else:
                pipe.send(answer)


class SharedBatch(Batch):
    """This process keeps the first share of the copies, and each worker takes another."""

    copies: Singles

    def __init__(self, copies: Singles, spaces: Spaces, processes: int | None) -> None:
        """With no number of `processes`, it finds one from how long steps take."""
        super().__init__(copies, spaces)
        self.own, self.edges = Batch(copies, spaces), [0, len(copies.envs)]
        self.pipes: list[Connection] = []
        self.workers: list[Any] = []
        self.steps, self.seconds, self.decided = 0, 0.0, False
        if processes:
            self._share(processes)

    def _share(self, processes: int) -> None:
        envs, context = self.copies.envs, multiprocessing.get_context("fork")
        processes, self.decided = max(min(processes, len(envs)), 1), True
        self.edges = [index * len(envs) // processes for index in range(processes + 1)]
        self.own, *others = (
            Batch(Singles(self.copies.problem, envs[first:end]), self.spaces)
            for first, end in pairwise(self.edges)
        )
        for batch in others:
            ours, theirs = context.Pipe()
            self.pipes.append(ours)
            worker = context.Process(target=_serve, args=(batch, theirs, self.pipes), daemon=True)
            worker.start()
            self.workers.append(worker)
            theirs.close()

    def close(self) -> None:
        for worker in self.workers:
            worker.kill()
            worker.join()
        for pipe in self.pipes:
            pipe.close()

    def _each(self, method: str, arguments: list[Any]) -> list[np.ndarray]:
        """Call `method` on each share that has an argument, and join the columns."""
        own, *others = arguments
        asked = [(pipe, each) for pipe, each in zip(self.pipes, others, strict=True) if len(each)]
        for pipe, argument in asked:
            with _reporting_death():
                pipe.send((method, argument))
        answers = [getattr(self.own, method)(own)] if len(own) else []
        with _reporting_death():
            answers += [pipe.recv() for pipe, _ in asked]
        for answer in answers:
            if isinstance(answer, Exception):
                raise answer
        return [np.concatenate(parts) for parts in zip(*answers, strict=True)]

    def reset(self, seeds: Sequence[int]) -> States:
        return States(*self._each("reset", [seeds[a:b] for a, b in pairwise(self.edges)]))

    def restart(self, rows: np.ndarray) -> States:
        shares = [rows[(a <= rows) & (rows < b)] - a for a, b in pairwise(self.edges)]
        return States(*self._each("restart", shares))

    def step(self, actions: np.ndarray) -> Outcomes:
        began = time.thread_time()
        outcomes = Outcomes(*self._each("step", [actions[a:b] for a, b in pairwise(self.edges)]))
        self.steps, self.seconds = self.steps + 1, self.seconds + time.thread_time() - began
        if not self.decided and self.seconds > SECONDS_BEFORE_FORKING:
            self._share(min(cores(), int(self.seconds / self.steps / LEAST_SECONDS_A_SHARE)))
        return outcomes


@contextmanager
def _reporting_death() -> Iterator[None]:
    try:
        yield
    except (EOFError, ConnectionError):
        raise FaithError(
            "A process that stepped the environment died. With Problem(workers=1) there is none."
        ) from None
