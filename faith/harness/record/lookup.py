"""Finds the trained controller that a command names."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from faith.errors import FaithError
from faith.runs import storage
from faith.harness.record.files import Record
from faith.harness.registry.rows import Registry
from faith.runs.config import Experiment, refuse_unread

log = logging.getLogger(__name__)

_AFTER_TRAINING = "env.", "shield.", "evaluation.", "runtime.", "objective._target_"
_PIPELINE_ONLY = dict.fromkeys(
    ["evaluation.validation_episodes", "evaluation.audit_episodes"], "only the pipeline reads it"
)


@dataclass(frozen=True)
class Controller:
    name: str
    config: Experiment
    weights: Path

    @property
    def method(self) -> str | None:
        """As the registry has it today, for the colour of a plot."""
        registry = Registry()
        return registry.method(self.name) if self.name in registry.rows else None


def find(target: str, seed: int | None, overrides: Sequence[str] = ()) -> list[Controller]:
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
    if target in registry.rows or not Path(target).is_dir():
        seeds = registry.row(target).seeds if seed is None else [seed]
        return [_recorded(Record(target, each), registry, overrides) for each in seeds]
    manifest_path, weights = Path(target, "run.json"), Path(target, "weights.safetensors")
    if not manifest_path.is_file():
        raise FaithError(f"{target} is not a run folder: it has no run.json.")
    manifest = storage.read_json(manifest_path)
    if not (manifest["finished"] and weights.is_file()):
        raise FaithError(f"{target} is not finished. Its `faith train` command resumes it.")
    config = registry.restore(manifest["config"], overrides)
    if seed not in (None, config.seed):
        raise FaithError(f"{target} holds seed {config.seed}, not {seed}.")
    return [Controller(manifest["experiment"], config, weights)]


def _recorded(record: Record, registry: Registry, overrides: Sequence[str]) -> Controller:
    declared, weights = registry.resolve(record.name), record.weights
    if record.exists() and not record.matches(declared, registry):
        log.warning("%s is stale: it was made with other settings than today's.", record.selected)
    return Controller(
        record.name, registry.restore(record.provenance()["config"], overrides), weights
    )
