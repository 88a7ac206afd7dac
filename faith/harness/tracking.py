"""Weights & Biases. Offline unless asked, and never a reason for training to stop."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)

FOLDER = Path("data")


def project() -> str:
    return os.environ.get("WANDB_PROJECT", "faith-rl")


def mode(asked: str | None) -> str:
    """`runtime.wandb`, or else WANDB_MODE, or else offline."""
    asked = asked or os.environ.get("WANDB_MODE")
    return asked if asked in ("online", "disabled") else "offline"


def load_wandb(folder: Path = FOLDER) -> Any:
    # Even offline, W&B would send its own crash reports, and stage files in the home folder.
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    os.environ.setdefault("WANDB_DATA_DIR", str((folder / "wandb").absolute()))
    import wandb

    return wandb


def run_id(name: str, seed: int, unique: str) -> str:
    """Readable, because W&B's terminal browser lists runs by it."""
    return f"{name.replace('/', '-')[:40]}-{seed}-{unique[:8]}"


def offline_copies(run_id: str, folder: Path = FOLDER) -> list[Path]:
    # The id comes from a stored file, so it is compared and never used as a pattern.
    copies = folder.glob("wandb/offline-run-*")
    return [copy for copy in copies if copy.name.split("-", 3)[3:] == [run_id]]


@contextmanager
def never_fatal() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.warning("W&B failed, so this run goes on without it: %s", error)


class Tracker:
    """One W&B run, however often it is opened. Log its whole history each time.

    Online, the run is resumed and skips the iterations it has. W&B cannot resume offline, so
    there the new copy replaces the old one.
    """

    def __init__(self, run_id: str, mode: str, folder: Path = FOLDER, **about: Any) -> None:
        """`about` goes to `wandb.init`: name, group, config and so on."""
        self.run: Any = None
        if mode == "disabled":
            return
        with self._guard():
            self.wandb = load_wandb(folder)
            folder.mkdir(parents=True, exist_ok=True)
            if mode == "offline":
                for earlier in offline_copies(run_id, folder):
                    shutil.rmtree(earlier)
            self.run = self.wandb.init(
                project=project(),
                id=run_id,
                resume="allow" if mode == "online" else None,
                dir=folder,
                mode=mode,
                reinit="create_new",  # by default a run that is still active would be returned
                settings=self.wandb.Settings(
                    silent=True, console="off", x_disable_stats=True, x_disable_meta=True
                ),
                **about,
            )
            self.first_new_iteration = self.run.step

    @contextmanager
    def _guard(self) -> Iterator[None]:
        with never_fatal():
            try:
                yield
            except Exception:
                run, self.run = self.run, None
                if run:
                    run.finish(exit_code=1)
                raise

    def log(self, *points: dict[str, float]) -> None:
        """Points of the learning curve, each with its `iteration`."""
        if self.run:
            with self._guard():
                for point in points:
                    if point["iteration"] >= self.first_new_iteration:
                        self.run.log(point, step=int(point["iteration"]))

    def log_weights(self, path: Path, alias: str) -> None:
        if self.run:
            with self._guard():
                self.run.log_artifact(path, f"weights-{self.run.id}", "model", [alias])

    def log_results(
        self, scores: dict[str, Any], tables: dict[str, list[list[Any]]], figures: dict[str, Path]
    ) -> None:
        """A table's first row is its header."""
        if self.run:
            with self._guard():
                self.run.summary.update(scores)
                media = {key: self.wandb.Image(str(path)) for key, path in figures.items()}
                media |= {key: self.wandb.Table(rows[0], rows[1:]) for key, rows in tables.items()}
                self.run.log(media)

    def finish(self, failed: bool = False, fingerprint: str | None = None) -> None:
        """`fingerprint` names what was logged, for `holds`."""
        if self.run:
            with self._guard():
                files = Path(self.run.dir)
                self.run.finish(exit_code=int(failed))
                if fingerprint:
                    (files.parent / f"holds-{fingerprint}").touch()


def holds(run_id: str, fingerprint: str) -> bool:
    return any((copy / f"holds-{fingerprint}").exists() for copy in offline_copies(run_id))


def describe(name: str, config: dict[str, Any]) -> dict[str, Any]:
    """How a run of the experiment `name` is filed."""
    return {
        "group": name,
        "name": f"{name}/seed{config['seed']}",
        "config": config | {"task": name.partition("/")[0]},
    }
