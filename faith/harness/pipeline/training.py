"""Trains one run in its folder, from wherever it last stopped."""

import csv
import io
import logging
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from faith.errors import NonFiniteError
from faith.evaluation.metrics import Scores, shortfall
from faith.harness import tracking
from faith.harness.record import provenance
from faith.harness.record.run_folder import RunFolder
from faith.harness.tracking import Tracker
from faith.learning.trainer import Trainer
from faith.runs import building, checkpoints, storage
from faith.runs.evaluator import Evaluator
from faith.runs.fitting import Callback, Point, Run, fit
from faith.runs.progress import Progress

log = logging.getLogger(__name__)

SECONDS_TRAINING_PER_SECOND_SAVING = 20


def _as_csv(curve: list[dict[str, float]]) -> str:
    text = io.StringIO()
    columns = sorted({name for point in curve for name in point} | {"iteration"})
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    for point in curve:
        writer.writerow({name: f"{n:.6g}" if type(n) is float else n for name, n in point.items()})
    return text.getvalue()


class _Saving(Callback):
    """Keeps the run's folder up to date, and resumes from it."""

    def __init__(self, folder: RunFolder, manifest: dict[str, Any]) -> None:
        self.folder, self.manifest, self.started = folder, manifest, time.monotonic()
        self.resume_points = checkpoints.ResumePoints(folder.path)
        self.practice_points = checkpoints.ResumePoints(folder.path, "practice")
        self.due = self.started

    def restore(self, run: Run) -> bool:
        if saved := self.resume_points.load():
            run.trainer.restore(saved[0])
            run.curve = saved[1]
            log.info("Resuming %s at iteration %d.", self.folder.path, run.trainer.iteration)
        return bool(saved)

    def restore_practice(self, run: Run, practice: Trainer) -> None:
        if saved := self.practice_points.load():
            practice.restore(saved[0])

    def after_practice_iteration(self, run: Run, practice: Trainer) -> None:
        if (began := time.monotonic()) >= self.due:
            self.practice_points.save(practice.iteration, practice.snapshot(), None)
            self._schedule_next(run, began)

    def _schedule_next(self, run: Run, began: float) -> None:
        now, interval = time.monotonic(), run.config.runtime.checkpoint_seconds
        least = SECONDS_TRAINING_PER_SECOND_SAVING * (now - began)
        self.due = now + (interval and max(interval, least))

    def begin(self, run: Run) -> None:
        start = {"code_hash": self.manifest["code_hash"], "from_iteration": run.trainer.iteration}
        self.manifest["starts"].append(provenance.surroundings(run.config.device) | start)
        self._write_manifest(run, finished=False)
        self.due = time.monotonic() + run.config.runtime.checkpoint_seconds

    def _write_manifest(self, run: Run, finished: bool) -> None:
        self.manifest["starts"][-1] |= {
            "compiled": run.accelerator.enabled,
            "seconds": round(time.monotonic() - self.started, 1),
            "compile_seconds": round(run.accelerator.seconds, 1),
        }
        self.manifest |= {"iteration": run.trainer.iteration, "finished": finished}
        storage.write_json(self.folder.manifest_path, self.manifest)

    def _save_weights(self, run: Run, path: Path) -> None:
        layout = run.trainer.env.interface().layout()
        checkpoints.save(path, run.trainer.agent.state_dict(), layout and {"layout": layout})

    def after_iteration(self, run: Run, point: Point | None) -> None:
        done, began = run.trainer.iteration, time.monotonic()
        if done in run.config.candidate_iterations:
            self._save_weights(run, self.folder.candidate(done))
        if done == 1 or began >= self.due:
            self.resume_points.save(done, run.trainer.snapshot(), run.curve)
            self._write_manifest(run, finished=False)
            self._schedule_next(run, began)

    def end(self, run: Run) -> None:
        self._save_weights(run, self.folder.candidate(run.trainer.iteration))
        self._save_weights(run, self.folder.weights)
        storage.write_text(self.folder.curve, _as_csv(run.curve))
        self.manifest["outputs"] = self.folder.outputs()
        self._write_manifest(run, finished=True)
        self.resume_points.prune(keep=0)
        self.practice_points.prune(keep=0)


class _Tracking(Callback):
    def __init__(
        self, folder: RunFolder, run_id: str, destination: Path, progress: Progress
    ) -> None:
        self.folder, self.run_id, self.destination = folder, run_id, destination
        self.progress, self.failed = progress, True
        self.tracker = Tracker(run_id, "disabled")

    def begin(self, run: Run) -> None:
        about = tracking.describe(self.folder.name, asdict(run.config))
        mode = tracking.mode(run.config.runtime.wandb) if run.config.learn else "disabled"
        self.tracker = Tracker(self.run_id, mode, self.destination, **about)
        self.tracker.log(*run.curve)

    def after_iteration(self, run: Run, point: Point | None) -> None:
        self.progress(run.trainer.iteration / run.config.iterations)
        if point:
            self.tracker.log(point)

    def end(self, run: Run) -> None:
        self.tracker.log_weights(self.folder.weights, "last")
        self.failed = False

    def close(self) -> None:
        self.tracker.finish(self.failed)


def train(
    folder: RunFolder,
    progress: Progress,
    tracking_folder: Path = tracking.FOLDER,
    accept_code_change: bool = False,
    supersede: bool = False,
) -> None:
    """Train or resume. With `supersede`, a run that cannot be continued is moved aside."""
    config = folder.config
    folder.inputs()  # refuses if the source's weights or an asset are missing
    building.check_training_fits(config)
    building.check_evaluation_fits(config)
    with storage.exclusive(folder.path):
        if not (why := folder.outdated()):
            log.info("%s is already trained.", folder.path)
            return
        if why.startswith("is not whole"):
            log.warning("%s %s. Training again.", folder.path, why)
        manifest = folder.claim(accept_code_change, supersede)
        manifest["config"] = asdict(building.completed(config))
        storage.write_json(folder.manifest_path, manifest)
        if not folder.outdated():  # finished before the change of code that is now accepted
            return
        source = folder.source()
        tracked = _Tracking(folder, manifest["tracking_id"], tracking_folder, progress)
        try:
            weights = building.Weights.read(source.weights) if source else None
            fit(config, [_Saving(folder, manifest), tracked], source=weights)
        except NonFiniteError as error:
            raise NonFiniteError(f"{error} {folder.path} keeps its last good checkpoint.") from None


def select(folder: RunFolder) -> tuple[int, dict[int, Scores]]:
    """The chosen iteration, and the validation scores of the candidates that were tried."""
    if not (config := folder.config).learn:
        return 0, {}
    paths = {iteration: folder.candidate(iteration) for iteration in config.candidate_iterations}
    return Evaluator(config).select({at: building.load_agent(config, paths[at]) for at in paths})


def train_and_validate(folder: RunFolder, progress: Progress) -> Scores:
    """One seed of a tuning trial: the validation scores of the checkpoint it would select."""
    train(folder, progress)
    chosen, scores = select(folder)
    return scores[chosen]


def warn_if_unsafe(folder: RunFolder) -> None:
    """Validate a run that no selection follows, on a sample of the validation starts."""
    config = folder.config
    if config.learn:
        count = min(config.evaluation.validation_episodes, config.num_envs)
        scores = Evaluator(config).validate(building.load_agent(config, folder.weights), count)
        if unsafe := shortfall(scores):
            log.warning("%s", unsafe)
