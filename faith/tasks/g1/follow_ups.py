"""Further measurements of a recorded humanoid: in Isaac Lab, as deployed, with flaws, in rooms."""

import tempfile
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import numpy as np

from faith.evaluation.episodes import AUDIT_SEED, play, seeded
from faith.evaluation.metrics import Scores
from faith.harness.record.files import Record
from faith.runs import building
from faith.runs.config import overlaid
from faith.runs.evaluator import Evaluator
from faith.runs.export import export_run
from faith.runs.progress import Progress
from faith.runs.stored import StoredRun
from faith.tasks.g1 import deploying
from faith.tasks.g1.labels import ROOMS
from faith.tasks.g1.probe import MakeEnv, evaluation_starts


def _played(run: StoredRun, count: int, changes: dict[str, Any]) -> Scores:
    """Scores on the first `count` starts of the evaluation, with `changes` to the task."""
    config = replace(run.config, env=overlaid(run.config.env, changes))
    evaluator = Evaluator(config)
    make_env = cast(MakeEnv, evaluator.make_env)
    env = evaluation_starts(make_env, config.evaluation.episodes, list(range(count)))
    with seeded(AUDIT_SEED):  # for the flaws
        return evaluator.score(play(env, building.load_agent(config, run.weights)))


def _recorded_episodes(run: StoredRun, count: int) -> np.ndarray:
    return Record(run.name, run.config.seed).episodes().table[:count]


def _beside_the_table(name: str, scores: Scores, run: StoredRun, count: int) -> Scores:
    """`scores`, and what the record has for the same starts."""
    table = _recorded_episodes(run, count)
    same = {"safety": 100 * float((table[:, 2] <= 0).mean()), "reward": float(table[:, 1].mean())}
    scores = scores | {f"same_starts_{key}": same[key] for key in same.keys() & scores.keys()}
    return {f"{name}_{key}": scores[key] for key in sorted(scores)}


def isaaclab(run: StoredRun, table: dict[str, Any], _: Progress) -> dict[str, Any]:
    count = min(table["episodes"], run.config.evaluation.episodes)
    scores = _played(run, count, {"physics": "isaaclab"})
    return {
        "metrics": _beside_the_table("isaaclab", scores, run, count),
        "simulator": {name: version(name) for name in ("isaaclab", "newton", "mujoco-warp")},
    }


def deployment(run: StoredRun, table: dict[str, Any], progress: Progress) -> dict[str, Any]:
    count = min(table["episodes"], run.config.evaluation.episodes)
    with tempfile.TemporaryDirectory() as scratch:
        export_run(run, path := Path(scratch, "controller.onnx"))
        driven = deploying.drive(path, range(count), progress)
    edges = table["heights"]
    safe_in_table = _recorded_episodes(run, count)[:, 2] <= 0
    scores = deploying.scores(driven) | deploying.scores_by_height(driven, safe_in_table, edges)
    return {"metrics": _beside_the_table("deployment", scores, run, count)}


def robustness(run: StoredRun, table: dict[str, Any], progress: Progress) -> dict[str, Any]:
    count = min(table["episodes"], run.config.evaluation.episodes)
    sweeps = table["sweeps"]
    as_evaluated = cache(lambda: _played(run, count, {}))
    metrics = {}
    for done, (name, sweep) in enumerate(sweeps.items()):
        progress(done / len(sweeps))
        for value, changes in sweep["points"]:
            scores = _played(run, count, changes) if changes else as_evaluated()
            for key in ("safety", "falls", "tracking_error"):
                metrics[f"robustness_{name}_{value}_{key}"] = scores[key]
    return {"metrics": metrics | {"robustness_feasible_episodes": count}}


def rooms(run: StoredRun, table: dict[str, Any], progress: Progress) -> dict[str, Any]:
    count, metrics = min(table["episodes"], run.config.evaluation.episodes), dict[str, float]()
    for done, (name, scene) in enumerate(table["scenes"].items()):
        progress(done / len(table["scenes"]))
        scores = _played(run, count, scene["changes"])
        metrics |= {f"rooms_{name}_{key}": scores[key] for key in ("safety", "falls", *ROOMS)}
    return {"metrics": metrics | {"rooms_feasible_episodes": count}}
