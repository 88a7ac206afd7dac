"""Progress bars, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Self

from rich import progress as bars
from rich.console import Console

SECONDS_BETWEEN_LINES = 10

Progress = Callable[[float], None]
"""Told what share of a job is done."""

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class Board:
    """A bar for each running job, under one for all of them."""

    def __init__(self, title: str = "", total: float | None = None) -> None:
        self.bars = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            bars.TimeRemainingColumn(),
            console=console,
            transient=True,
            refresh_per_second=2,
            disable=not console.is_terminal,
        )
        self.overall = self.bars.add_task(title, total=total, visible=total is not None)

    def __enter__(self) -> Self:
        self.bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.bars.stop()

    def time_left(self) -> str:
        task = self.bars.tasks[0]
        if not (task.total and task.completed and task.elapsed):
            return "unknown"
        seconds = task.elapsed * max(task.total - task.completed, 0) / task.completed
        return str(timedelta(seconds=round(seconds)))

    @contextmanager
    def track(self, title: str, cost: float = 1.0) -> Iterator[Progress]:
        task, done, told = self.bars.add_task(title, total=1), 0.0, time.monotonic()

        def progress(share: float) -> None:
            nonlocal done, told
            self.bars.update(task, completed=share)
            self.bars.advance(self.overall, cost * (share - done))
            done = share
            # A log or a notebook has no bars, so it gets a line now and then.
            if self.bars.disable and time.monotonic() - told > SECONDS_BETWEEN_LINES:
                told = time.monotonic()
                left = next(t.time_remaining for t in self.bars.tasks if t.id == task) or 0
                console.print(f"{title}: {share:.0%}, {timedelta(seconds=left)} left")

        try:
            yield progress
        finally:
            self.bars.advance(self.overall, cost * (1 - done))
            self.bars.remove_task(task)
