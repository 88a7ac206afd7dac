"""A trained run on disk."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from faith.errors import FaithError
from faith.runs import storage
from faith.runs.composing import ExperimentFiles
from faith.runs.config import Experiment


class StoredRun(NamedTuple):
    name: str
    config: Experiment
    weights: Path


def open_run_folder(folder: Path, seed: int | None, overrides: Sequence[str] = ()) -> StoredRun:
    """The finished run in `folder`, with its last weights."""
    manifest_path, weights = folder / "run.json", folder / "weights.safetensors"
    if not manifest_path.is_file():
        raise FaithError(f"{folder} is not a run folder: it has no run.json.")
    manifest = storage.read_json(manifest_path, "experiment", "finished", "config")
    if not (manifest["finished"] and weights.is_file()):
        raise FaithError(f"{folder} is not finished. Its `faith train` command resumes it.")
    config = ExperimentFiles().restore(manifest["config"], overrides)
    if seed not in (None, config.seed):
        raise FaithError(f"{folder} holds seed {config.seed}, not {seed}.")
    return StoredRun(manifest["experiment"], config, weights)
