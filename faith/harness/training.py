"""Trains one run in its folder, from wherever it last stopped."""

import csv
import io
import logging
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch._dynamo  # noqa: F401  every run needs it; here, workers inherit it from their server

from faith.errors import NonFiniteError
from faith.evaluation.metrics import Scores
from faith.harness import assemble, checkpoints, provenance, storage, tracking
from faith.harness.evaluating import Evaluator
from faith.harness.jobs import Progress
from faith.harness.run_folder import RunFolder, candidate_iterations
from faith.harness.tracking import Tracker

log = logging.getLogger(__name__)

CURVE_POINTS = 100
SECONDS_TRAINING_PER_SECOND_SAVING = 20


def _as_csv(curve: list[dict[str, float]]) -> str:
    text = io.StringIO()
    columns = sorted({name for point in curve for name in point} | {"iteration"})
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    for point in curve:
        writer.writerow({name: f"{n:.6g}" if type(n) is float else n for name, n in point.items()})
    return text.getvalue()


class _Run:
    def __init__(self, folder: RunFolder, manifest: dict[str, Any]) -> None:
        self.started = time.monotonic()
        self.folder, self.manifest, self.config = folder, manifest, folder.config
        self.accelerate = assemble.accelerator(config := self.config)
        self.trainer = assemble.make_trainer(config, self.accelerate)
        self.curve: list[dict[str, float]] = []
        self.resume_points = checkpoints.ResumePoints(folder.path)
        if saved := self.resume_points.load():
            self.trainer.restore(saved[0])
            self.curve = saved[1]
            log.info("Resuming %s at iteration %d.", folder.path, self.trainer.iteration)
        else:
            assemble.warm_start(self.trainer, config)
        self.start = provenance.surroundings(config.device)
        self.start |= {"code_hash": manifest["code_hash"], "from_iteration": self.trainer.iteration}
        manifest["starts"].append(self.start)
        self.write_manifest(finished=False)

    def write_manifest(self, finished: bool) -> None:
        self.start["compiled"] = self.accelerate.enabled
        self.start["seconds"] = round(time.monotonic() - self.started, 1)
        self.start["compile_seconds"] = round(self.accelerate.seconds, 1)
        self.manifest |= {"iteration": self.trainer.iteration, "finished": finished}
        storage.write_json(self.folder.manifest_path, self.manifest)

    def checkpoint(self) -> float:
        """Returns when the next one is due."""
        began = time.monotonic()
        self.resume_points.save(self.trainer.iteration, self.trainer.snapshot(), self.curve)
        self.write_manifest(finished=False)
        now, interval = time.monotonic(), self.config.runtime.checkpoint_seconds
        return now + (
            interval and max(interval, SECONDS_TRAINING_PER_SECOND_SAVING * (now - began))
        )

    def save_weights(self, path: Path) -> None:
        checkpoints.save(path, self.trainer.agent.state_dict())

    def learn(self, tracker: Tracker, progress: Progress) -> None:
        trainer, total = self.trainer, self.config.iterations
        candidates = candidate_iterations(self.config)
        due = time.monotonic() + self.config.runtime.checkpoint_seconds
        tracker.log(*self.curve)
        while trainer.iteration < total:
            progress(trainer.iteration / total)
            try:
                trainer.iterate()
            except NonFiniteError as error:
                raise NonFiniteError(
                    f"{error} at iteration {trainer.iteration + 1}. "
                    f"{self.folder.path} keeps its last good checkpoint."
                ) from None
            done = trainer.iteration
            if done * CURVE_POINTS // total > (done - 1) * CURVE_POINTS // total:
                self.curve.append({"iteration": done} | trainer.statistics())
                tracker.log(self.curve[-1])
            if done in candidates:
                self.save_weights(self.folder.candidate(done))
            if done == 1 or time.monotonic() >= due:
                due = self.checkpoint()

    def finish(self) -> None:
        self.save_weights(self.folder.candidate(self.trainer.iteration))
        self.save_weights(self.folder.weights)
        storage.write_text(self.folder.curve, _as_csv(self.curve))
        self.write_manifest(finished=True)
        self.resume_points.prune(keep=0)


def _intact(folder: RunFolder) -> bool:
    try:
        for path in folder.all_weights():
            checkpoints.load(path)
    except storage.DamagedFileError as error:
        log.warning("%s Training again.", error)
        return False
    return True


def train(
    folder: RunFolder,
    progress: Progress,
    tracking_folder: Path = tracking.FOLDER,
    accept_code_change: bool = False,
    supersede: bool = False,
) -> None:
    """With `supersede`, a run that cannot be continued is moved aside instead of refused."""
    config = folder.config
    assemble.check_training_fits(config)
    assemble.check_evaluation_fits(config)
    folder.source_weights()  # refuses if they are missing
    with storage.exclusive(folder.path):
        manifest = folder.claim(accept_code_change, supersede)
        if not folder.manifest_path.is_file() or folder.conflict():
            storage.write_json(folder.manifest_path, manifest)
        if folder.iterations_done() is None and _intact(folder):
            log.info("%s is already trained.", folder.path)
            return
        run = _Run(folder, manifest)
        if not config.learn:
            run.finish()
            return
        mode, about = (
            tracking.mode(config.runtime.wandb),
            tracking.describe(folder.name, asdict(config)),
        )
        tracker = Tracker(manifest["tracking_id"], mode, tracking_folder, **about)
        try:
            run.learn(tracker, progress)
            run.finish()
            tracker.log_weights(folder.weights, "last")
        finally:
            tracker.finish(failed=not manifest["finished"])


def train_and_validate(folder: RunFolder, progress: Progress) -> Scores:
    """One seed of a tuning trial: the validation scores of the checkpoint it would select."""
    train(folder, progress)
    chosen, scores = Evaluator(folder.config).select(folder)
    return scores[chosen]
