"""A run's folder, and the rule that only the same config and code may continue it."""

import logging
import secrets
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from faith.errors import FaithError
from faith.harness import tracking
from faith.harness.record import inputs
from faith.harness.record.files import Record
from faith.harness.record.sources import IS_CHECKOUT
from faith.harness.registry.rows import Registry
from faith.runs import storage
from faith.runs.config import Experiment, digest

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

    def candidate(self, iteration: int) -> Path:
        return self.path / f"candidate-{iteration}.safetensors"

    def all_weights(self) -> list[Path]:
        return [self.weights, *map(self.candidate, self.config.candidate_iterations)]

    def manifest(self) -> dict[str, Any]:
        made = storage.read_json(self.manifest_path, "config", "finished", "starts", "code_hash")
        made.setdefault("inputs", inputs.of_format_1("train", made) | {"package": ""})
        return made

    def source(self) -> Record | None:
        name = self.config.start.source
        return Record(name, self.config.seed) if name else None

    def inputs(self, package: bool = True) -> dict[str, Any]:
        weights = (source := self.source()) and source.weights_hash()
        return inputs.of("train", self.config, package) | {"source": weights}

    def outputs(self) -> dict[str, str]:
        return {path.name: storage.sha256(path) for path in (self.curve, *self.all_weights())}

    def identity(self) -> str | None:
        """A hash of what the run wrote, or None if it is not finished."""
        with suppress(OSError, storage.DamagedFileError):
            if (manifest := self.manifest())["finished"]:
                return digest(manifest.get("outputs") or self.outputs())
        return None

    def _contents(self) -> list[Path]:
        return list(self.path.glob("[!.]*"))

    def conflict(self, accept_code_change: bool = False) -> str | None:
        """Why what is in the folder cannot be continued, if it cannot."""
        if not self.manifest_path.is_file():
            return "holds files that are not a run" if self._contents() else None
        try:
            manifest = self.manifest()
        except storage.DamagedFileError as error:
            return f"cannot be read: {str(error).removesuffix('.')}"
        # Upgrading the package leaves a finished run as it is, since it names its version.
        then, now = manifest["inputs"], self.inputs(IS_CHECKOUT or not manifest["finished"])
        if settings := inputs.changed_settings(then, now):
            return f"holds a run with another config ({'; '.join(settings[:3])})"
        device = manifest["config"]["device"]
        if device != self.config.device and not manifest["finished"]:
            return f"holds a run that began on {device}"
        if then["source"] != now["source"]:
            return f"holds a run built on other weights of {self.config.start.source}"
        if (changes := inputs.changes(then, now)) and not accept_code_change:
            reasons = "; ".join(changes)
            return f"holds a run of other code or assets ({reasons}; --accept-code-change goes on)"
        return None

    def outdated(self) -> str | None:
        """Why it does not hold the whole run of this config and code, if it does not."""
        if reason := self.conflict():
            return reason
        if not (self.manifest_path.is_file() and self.identity()):
            return "is not finished"
        damage = inputs.damage(self.path, self.manifest().get("outputs", {}))
        return damage and f"is not whole: {damage.removesuffix('.')}"

    def iterations_done(self) -> int:
        """The iterations that a resumed run would not have to repeat."""
        resumable = self.manifest_path.is_file() and not (self.conflict() or self.identity())
        return int(self.manifest()["iteration"]) if resumable else 0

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
        now = self.inputs()
        code = digest({key: now[key] for key in inputs.CODE})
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
            "code_hash": code,
            "source_weights": now["source"],
            "inputs": now,
        }
