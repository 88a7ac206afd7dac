"""Finds the trained runs that a command names."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from faith.errors import FaithError
from faith.harness.record.stages import NOT_RUN, Select
from faith.harness.registry.rows import Registry
from faith.runs.config import refuse_unread
from faith.runs.stored import StoredRun, open_run_folder

log = logging.getLogger(__name__)

_AFTER_TRAINING = "env.", "shield.", "evaluation.", "runtime.", "objective._target_"
_PIPELINE_ONLY = dict.fromkeys(
    ["evaluation.validation_episodes", "evaluation.audit_episodes"], "only the pipeline reads it"
)


def find(target: str, seed: int | None, overrides: Sequence[str] = ()) -> list[StoredRun]:
    """A run folder's last weights, or an experiment's recorded ones: `seed`'s, or every seed's."""
    for override in overrides:
        key = override.lstrip("+~").partition("=")[0]
        if key == "seed":
            raise FaithError("Choose a trained controller's seed with --seed.")
        if not key.startswith(_AFTER_TRAINING):
            allowed = ", ".join(_AFTER_TRAINING)
            raise FaithError(f"{key} cannot change a trained controller. These can: {allowed}")
        refuse_unread([key], _PIPELINE_ONLY)
    registry = Registry()
    if target not in registry.rows and Path(target).is_dir():
        return [open_run_folder(Path(target), seed, overrides)]
    runs, declared = [], registry.resolve(target)
    for each in registry.row(target).seeds if seed is None else [seed]:
        stage = Select(registry, target, replace(declared, seed=each))
        if (outdated := stage.outdated()) and outdated.state != NOT_RUN:
            log.warning("%s", outdated.reason)
        weights = stage.record.weights
        runs.append(StoredRun(target, registry.restore(stage.record.config(), overrides), weights))
    return runs
