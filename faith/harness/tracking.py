"""Weights & Biases. Offline unless asked, and never a reason for training to stop."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from faith.harness.schema import Experiment

log = logging.getLogger(__name__)


class Tracker:
    def __init__(self, name: str, config: Experiment, folder: Path) -> None:
        self.run: Any = None
        mode = config.runtime.wandb or os.environ.get("WANDB_MODE")
        if mode == "disabled":
            return
        with self._guard():
            # Even offline, W&B would send its own crash reports.
            os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
            import wandb

            folder.mkdir(parents=True, exist_ok=True)
            self.run = wandb.init(
                project=os.environ.get("WANDB_PROJECT", "faith-rl"),
                group=name,
                name=f"{name}/seed{config.seed}",
                config=asdict(config),
                dir=folder,
                mode="online" if mode == "online" else "offline",
                settings=wandb.Settings(silent=True, console="off", x_disable_stats=True),
            )

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            log.warning("W&B failed, so this run goes on without it: %s", error)
            self.run = None

    def log(self, values: dict[str, float], iteration: int) -> None:
        if self.run:
            with self._guard():
                self.run.log(values, step=iteration)

    def finish(self, failed: bool) -> None:
        if self.run:
            with self._guard():
                self.run.finish(exit_code=int(failed))
