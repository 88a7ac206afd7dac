"""What the stages do."""

import gzip
import hashlib
import io
import logging
import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from torch import Tensor

from faith.errors import FaithError
from faith.evaluation.episodes import Episodes
from faith.evaluation.metrics import shortfall
from faith.harness.pipeline import training
from faith.harness.record import lookup, provenance
from faith.harness.record.files import Evaluated
from faith.harness.record.stages import Evaluate, FollowUpStage, RecordedStage, Select, Stage, Train
from faith.learning.filter import LearnedFilter
from faith.runs import building, storage
from faith.runs.config import overlaid
from faith.runs.evaluator import Evaluator
from faith.runs.progress import Progress
from faith.runs.torch_settings import torch_settings

log = logging.getLogger(__name__)

Files = dict[str, bytes]


def episode_table(episodes: Episodes, feasible: Tensor) -> bytes:
    columns = {"feasible": feasible, "reward": episodes.reward, "peak_harm": episodes.peak_harm}
    columns |= episodes.gauges
    # Significant digits, so that nothing rounds to zero whatever its units.
    formats = ["%d", "%.7g", "%.5g"]
    formats += ["%d" if name in ("cost", "length") else "%.3g" for name in episodes.gauges]
    text, table = io.BytesIO(), np.column_stack(list(columns.values()))
    np.savetxt(text, table, formats, delimiter=",", header=",".join(columns), comments="")
    return gzip.compress(text.getvalue(), mtime=0)


def starts_hash(episodes: Episodes) -> str:
    return hashlib.sha256(episodes.start.numpy().tobytes()).hexdigest()[:16]


def as_recorded(evaluator: Evaluator, episodes: Episodes) -> Evaluated:
    columns = evaluator.safety_value(episodes.start) <= 0, episodes.reward, episodes.peak_harm
    return Evaluated(evaluator.config.env, starts_hash(episodes), np.column_stack(columns))


def _select(stage: Select, _: Progress) -> tuple[Files, dict[str, Any]]:
    folder, config = stage.folder, stage.config
    if why := folder.outdated():
        raise FaithError(f"{folder.path} {why}. `faith stage train {stage.name}` trains it.")
    chosen, scores = training.select(folder)
    if scores and (unsafe := shortfall(scores[chosen])):
        log.warning("%s: %s", folder.title, unsafe)
    selection = storage.as_json({"iteration": chosen, "validation": scores})
    files = {"curve.csv": folder.curve.read_bytes(), "selection.json": selection}
    if config.learn or not config.start.source:  # otherwise they are its source's
        files["weights.safetensors"] = folder.candidate(chosen).read_bytes()
    manifest = folder.manifest()
    kept = "experiment", "code_hash", "earlier_code", "source_weights", "starts", "tracking_id"
    return files, {key: manifest.get(key) for key in kept} | {
        "run": folder.identity(),
        "env_steps": config.env_steps,
        "seconds": round(sum(start["seconds"] for start in manifest["starts"]), 1),
        "config_hash": config.fingerprint(),
        # Today's settings, over the default arguments that training had.
        "config": overlaid(manifest["config"], asdict(config))
        | {"evaluation": asdict(config.evaluation)},
    }


def _evaluate(stage: Evaluate, progress: Progress) -> tuple[Files, dict[str, Any]]:
    record, evaluator = stage.record, Evaluator(stage.config)
    if outdated := stage.needs()[0].outdated():
        raise FaithError(f"{outdated.reason} `faith reproduce {stage.name}` makes it anew.")
    agent = building.load_agent(
        stage.registry.restore(record.provenance()["config"]), record.weights
    )
    episodes, scores, watcher = evaluator.evaluate(agent)
    scores |= evaluator.audit(agent, progress) | record.training_violations()
    if isinstance(agent.shield, LearnedFilter):
        scores["shield_microseconds"] = round(watcher.microseconds_per_call(), 1)
        scores |= {"delta": float(agent.shield.delta), "lambda_max": float(agent.shield.lambda_max)}
    files = {
        "episodes.csv.gz": episode_table(episodes, evaluator.safety_value(episodes.start) <= 0)
    }
    if arrays := evaluator.figure_arrays(agent):
        np.savez_compressed(packed := io.BytesIO(), **arrays)
        files["figures.npz"] = packed.getvalue()
    hashes = {"config_hash": stage.config.fingerprint(), "starts_hash": starts_hash(episodes)}
    return files, {"metrics": scores, "weights_hash": record.weights_hash()} | hashes


def _follow_up(stage: FollowUpStage, progress: Progress) -> tuple[Files, dict[str, Any]]:
    (run,) = lookup.find(stage.name, stage.config.seed)
    summary = stage.task.load(stage.follow_up.measure)(run, stage.table, progress)
    return summary.pop("files", {}), summary | {"weights_hash": stage.record.weights_hash()}


def run_stage(stage: Stage, progress: Progress) -> None:
    if isinstance(stage, Train):
        training.train(stage.folder, progress, supersede=True)
        return
    assert isinstance(stage, RecordedStage)
    # Inputs are read first and the stamp is written last, so an edit or a kill in between shows.
    inputs, started = stage.inputs(), time.monotonic()
    step: Any = {Select: _select, Evaluate: _evaluate}.get(type(stage), _follow_up)
    with torch_settings(stage.config.runtime.threads):
        files, summary = step(stage, progress)
        if not isinstance(stage, Select):
            summary |= {"seconds": round(time.monotonic() - started, 1)} | provenance.surroundings()
    folder = stage.stamp.parent
    for name, content in files.items():
        storage.write_bytes(folder / name, content)
    for name in {"weights.safetensors", "figures.npz"} - files.keys():
        (folder / name).unlink(missing_ok=True)
    outputs = {name: storage.sha256(folder / name) for name in files}
    storage.write_json(stage.stamp, summary | {"inputs": inputs, "outputs": outputs})


def run_stages(stages: Sequence[Stage], progress: Progress, always: bool = False) -> None:
    """One job: a seed's stages in order, each if it is due once those before it are done."""
    for place, stage in enumerate(stages):
        if always or stage.is_due():
            run_stage(stage, (lambda _: None) if place else progress)
