"""Runs jobs side by side, each in a process of its own, behind progress bars."""

import logging
import multiprocessing
import os
import pkgutil
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, wait
from types import SimpleNamespace
from typing import Any

from faith.errors import FaithError
from faith.runs.progress import Board

log = logging.getLogger(__name__)

# A server that has imported torch once forks every worker, which saves seconds a job.
_PROCESSES = multiprocessing.get_context("forkserver")


class WorkerDiedError(FaithError):
    """A job was killed from outside; nothing is known to be wrong with it."""


@dataclass
class Job:
    title: str
    function: str
    """`module:name`, imported by the worker only, and called with `progress=` as well."""
    arguments: dict[str, Any] = field(default_factory=dict)
    cost: float = 1.0
    """Relative to the other jobs, for the time left."""
    trains: bool = False


def pass_on_import_path() -> None:
    """Left alone, a new Python would import from its current folder, not from where we do."""
    os.environ.update(PYTHONSAFEPATH="1", PYTHONPATH=os.pathsep.join(filter(None, sys.path)))


def _prepare_server(job: Job) -> None:
    pass_on_import_path()
    # torch imports this late, in every run that trains, and it takes seconds.
    late = ["torch._dynamo"] * job.trains
    _PROCESSES.set_forkserver_preload([job.function.partition(":")[0], *late])


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    wait([parent.sentinel])
    os._exit(1)


def _work(job: Job, pipe: Connection) -> None:
    # An orphan would hold its run folder against the command that comes to resume it.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    queue: Any = SimpleNamespace(put_nowait=lambda entry: pipe.send(("log", entry)))
    logging.getLogger("faith").addHandler(QueueHandler(queue))
    logging.getLogger("faith").setLevel(logging.INFO)
    try:
        function = pkgutil.resolve_name(job.function)
        result = function(**job.arguments, progress=lambda share: pipe.send(("progress", share)))
        pipe.send(("result", result))
    except KeyboardInterrupt:
        pass
    except (FaithError, OSError) as error:
        pipe.send(("error", str(error)))
    except Exception:
        pipe.send(("error", traceback.format_exc()))


class JobBoard(Board):
    def run(self, job: Job) -> Any:
        """The job's result. Several threads may each run one."""
        _prepare_server(job)
        ours, theirs = _PROCESSES.Pipe(duplex=False)
        worker = _PROCESSES.Process(target=_work, args=(job, theirs))
        worker.start()
        theirs.close()
        try:
            with ours, self.track(job.title, job.cost) as progress:
                while True:
                    kind, value = ours.recv()
                    if kind == "result":
                        return value
                    if kind == "error":
                        raise FaithError(f"{job.title}: {value}")
                    if kind == "log":
                        log.handle(value)
                    else:
                        progress(value)
        except EOFError:
            raise WorkerDiedError(f"{job.title}: its process was stopped.") from None
        finally:
            worker.join()


@contextmanager
def worker_threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """Threads that each wait on a job. Ctrl-C, or an error that escapes, stops every job."""
    with ThreadPoolExecutor(count) as pool:
        try:
            yield pool
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            for worker in multiprocessing.active_children():
                worker.kill()
            raise


def run_all(title: str, jobs: Sequence[Job], workers: int) -> list[Job]:
    """Returns the jobs that failed; a failure stops no other job."""

    def attempt(job: Job) -> bool:
        try:
            board.run(job)
        except FaithError as error:
            log.error("%s", error)
            return False
        log.info("%s: %s done; %s left", title, job.title, board.time_left())
        return True

    with JobBoard(title, sum(job.cost for job in jobs)) as board, worker_threads(workers) as pool:
        return [job for job, ok in zip(jobs, pool.map(attempt, jobs), strict=True) if not ok]
