"""A run's folder, and the rule that only the same config and code may continue it."""

import logging
import secrets
import tempfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from faith.errors import FaithError
from faith.runs import storage
from faith.harness import tracking
from faith.harness.record.provenance import code_hash
from faith.harness.record.files import Record
from faith.harness.registry.rows import Registry
from faith.runs.config import Experiment, as_trained, digest, flatten

log = logging.getLogger(__name__)

RUNS = Path("data/runs")
SUPERSEDED = RUNS / "superseded"


def pipeline_folder(name: str, seed: int) -> Path:
    return RUNS / name / f"seed{seed}"


def default_folder(name: str, config: Experiment, registry: Registry) -> Path:
    """The pipeline's folder if this is one of its runs; otherwise one named by the settings."""
    settings = config.training_settings()
    declared = replace(registry.resolve(name), seed=config.seed).training_settings()
    if settings == declared and config.seed in registry.row(name).seeds:
        return pipeline_folder(name, config.seed)
    return RUNS / "custom" / name / f"seed{config.seed}-{digest(settings)[:8]}"


class RunFolder:
    def __init__(self, path: Path, name: str, config: Experiment) -> None:
        self.path, self.name, self.config = path, name, config
        self.manifest_path = path / "run.json"
        self.weights = path / "weights.safetensors"
        self.curve = path / "curve.csv"

    @property
    def title(self) -> str:
        return f"{self.name} seed {self.config.seed}"

    @property
    def record(self) -> Record:
        return Record(self.name, self.config.seed)

    def candidate(self, iteration: int) -> Path:
        return self.path / f"candidate-{iteration}.safetensors"

    def all_weights(self) -> list[Path]:
        return [self.weights, *map(self.candidate, self.config.candidate_iterations)]

    def manifest(self) -> dict[str, Any]:
        return storage.read_json(self.manifest_path)

    def source_weights(self) -> str | None:
        source = self.config.start.source
        return Record(source, self.config.seed).weights_hash() if source else None

    def _contents(self) -> list[Path]:
        return list(self.path.glob("[!.]*"))

    def conflict(self, accept_code_change: bool = False) -> str | None:
        """Why what is in the folder cannot be continued, if it cannot."""
        if not self.manifest_path.is_file():
            return "holds files that are not a run" if self._contents() else None
        manifest = self.manifest()
        stored, wanted = (
            flatten(as_trained(manifest.get("declared", manifest["config"]))),
            flatten(self.config.training_settings()),
        )
        other_code = manifest["code_hash"] != code_hash(self.config)
        # Other code may have other options, so then only those both have can be compared.
        keys = stored.keys() & wanted.keys() if other_code else stored.keys() | wanted.keys()
        changes = [
            f"{key} is {stored.get(key)} there and {wanted.get(key)} here"
            for key in sorted(keys)
            if stored.get(key) != wanted.get(key)
        ]
        if changes:
            return f"holds a run with another config ({'; '.join(changes[:3])})"
        if manifest["source_weights"] != self.source_weights():
            return f"holds a run built on other weights of {self.config.start.source}"
        if other_code and not accept_code_change:
            return "holds a run made by other learning code (--accept-code-change carries it on)"
        return None

    def iterations_done(self) -> int | None:
        """Toward this config, by this code; None once the run is finished."""
        if not self.manifest_path.is_file() or self.conflict():
            return 0
        manifest = self.manifest()
        if manifest["finished"]:
            return None if all(path.is_file() for path in [self.curve, *self.all_weights()]) else 0
        return int(manifest["iteration"])

    def claim(self, accept_code_change: bool, supersede: bool) -> dict[str, Any]:
        """The manifest of the run to start or continue. Call it holding the folder's lock."""
        if reason := self.conflict(accept_code_change):
            if not supersede:
                raise FaithError(f"{self.path} {reason}. Choose another --out, or remove it.")
            parent = SUPERSEDED / self.name
            parent.mkdir(parents=True, exist_ok=True)
            aside = Path(tempfile.mkdtemp(prefix=f"{self.path.name}-", dir=parent))
            # The manifest goes last, so that an interruption leaves the same conflict.
            for path in sorted(self._contents(), key=lambda path: path == self.manifest_path):
                path.rename(aside / path.name)
            log.warning("%s %s. Moved that to %s.", self.path, reason, parent / aside.name)
        from faith.runs import building

        code = code_hash(self.config)
        new = {
            "iteration": 0,
            "finished": False,
            "code_hash": code,
            "earlier_code": [],
            "starts": [],
        }
        manifest: dict[str, Any] = self.manifest() if self.manifest_path.is_file() else new
        if manifest["code_hash"] != code:
            manifest["earlier_code"].append(manifest["code_hash"])
        return manifest | {
            "experiment": self.name,
            "tracking_id": manifest.get("tracking_id")
            or tracking.run_id(self.name, self.config.seed, secrets.token_hex()),
            "declared": asdict(self.config),
            "config": asdict(building.completed(self.config)),
            "code_hash": code,
            "source_weights": self.source_weights(),
        }
