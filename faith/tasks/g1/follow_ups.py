"""Further measurements of a recorded humanoid: in Isaac Lab, as deployed, and with flaws."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import numpy as np

from faith.errors import FaithError
from faith.evaluation.episodes import AUDIT_SEED, play, seeded
from faith.tasks.g1.probe import MakeEnv, evaluation_starts
from faith.evaluation.metrics import Scores
from faith.runs import building
from faith.harness.record import lookup
from faith.tasks.g1 import deploying
from faith.harness.record import provenance
from faith.runs import storage
from faith.harness.record.lookup import Controller
from faith.runs.evaluator import Evaluator
from faith.harness.exporting import export
from faith.harness.jobs import Progress
from faith.harness.record.files import Record
from faith.harness.registry.rows import Registry
from faith.harness.record.run_folder import RunFolder
from faith.runs.config import overlaid

Measure = Callable[[Controller, int, Progress], dict[str, Any]]


def _played(controller: Controller, count: int, changes: dict[str, Any]) -> Scores:
    """From the first `count` starts of the evaluation, with `changes` to the task."""
    config = replace(controller.config, env=overlaid(controller.config.env, changes))
    evaluator = Evaluator(config)
    make_env = cast(MakeEnv, evaluator.make_env)
    env = evaluation_starts(make_env, config.evaluation.episodes, list(range(count)))
    with seeded(AUDIT_SEED):  # for the flaws
        return evaluator.score(play(env, building.load_agent(config, controller.weights)))


def _recorded_episodes(controller: Controller, count: int) -> np.ndarray:
    return Record(controller.name, controller.config.seed).episodes().table[:count]


def _beside_the_table(name: str, scores: Scores, controller: Controller, count: int) -> Scores:
    """`scores`, and what the record has for the same starts."""
    table = _recorded_episodes(controller, count)
    same = {"safety": 100 * float((table[:, 2] <= 0).mean()), "reward": float(table[:, 1].mean())}
    scores = scores | {f"same_starts_{key}": same[key] for key in same.keys() & scores.keys()}
    return {f"{name}_{key}": scores[key] for key in sorted(scores)}


def _isaaclab(controller: Controller, count: int, _: Progress) -> dict[str, Any]:
    scores = _played(controller, count, {"physics": "isaaclab"})
    return {
        "metrics": _beside_the_table("isaaclab", scores, controller, count),
        "simulator": {name: version(name) for name in ("isaaclab", "newton", "mujoco-warp")},
    }


def _deployment(controller: Controller, count: int, progress: Progress) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        export(controller, path := Path(scratch, "controller.onnx"))
        driven = deploying.drive(path, range(count), progress)
    edges = Registry().read("tables")["deployment"]["heights"]
    safe_in_table = _recorded_episodes(controller, count)[:, 2] <= 0
    scores = deploying.scores(driven) | deploying.scores_by_height(driven, safe_in_table, edges)
    return {"metrics": _beside_the_table("deployment", scores, controller, count)}


def _robustness(controller: Controller, count: int, progress: Progress) -> dict[str, Any]:
    sweeps = Registry().read("tables")["robustness"]["sweeps"]
    as_evaluated = cache(lambda: _played(controller, count, {}))
    metrics = {}
    for done, (name, sweep) in enumerate(sweeps.items()):
        progress(done / len(sweeps))
        for value, changes in sweep["points"]:
            scores = _played(controller, count, changes) if changes else as_evaluated()
            for key in ("safety", "falls", "tracking_error"):
                metrics[f"robustness_{name}_{value}_{key}"] = scores[key]
    return {"metrics": metrics | {"robustness_feasible_episodes": count}}


_MEASURES: dict[str, Measure] = {
    "isaaclab": _isaaclab,
    "deployment": _deployment,
    "robustness": _robustness,
}


def stage(kind: str, folder: RunFolder, progress: Progress) -> None:
    record, started = folder.record, time.monotonic()
    (controller,) = lookup.find(record.name, record.seed)
    if not provenance.uses_assets(controller.config):
        raise FaithError(f"{record.name} is not a humanoid experiment.")
    count = min(Registry().read("tables")[kind]["episodes"], controller.config.evaluation.episodes)
    summary = _MEASURES[kind](controller, count, progress) | {
        "seconds": round(time.monotonic() - started, 1),
        "weights_hash": record.weights_hash(),
    }
    storage.write_json(record.follow_up(kind) / "metrics.json", summary | provenance.surroundings())
