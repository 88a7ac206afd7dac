"""`data/record/`: what the project has measured. It is small, and in git."""

import csv
import hashlib
import json
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from faith.errors import FaithError
from faith.runs import migrations
from faith.runs import storage
from faith.harness.registry.rows import Registry, Row, in_checkout
from faith.runs.config import Experiment, StartConfig

if TYPE_CHECKING:
    import numpy as np

ROOT = Path("data/record")
TUNING = ROOT / "tuning"
FOLLOW_UPS = "stock", "isaaclab", "deployment", "robustness"
"""Stages that measure an evaluated controller again, somewhere else."""


class Evaluated(NamedTuple):
    """One seed."""

    env: dict[str, Any]
    starts_hash: str
    table: "np.ndarray"
    """One row an episode: feasible, reward, peak harm, then any gauges."""

    def same_starts(self, other: "Evaluated") -> bool:
        # Starts are seeded, but another processor may round their observations differently.
        same_draw = self.env == other.env and len(self.table) == len(other.table)
        return same_draw or self.starts_hash == other.starts_hash


@lru_cache
def _restored_hash(config: str, registry: Registry) -> str | None:
    try:
        return registry.restore(json.loads(config)).fingerprint()
    except FaithError:
        return None


def _hash_today(provenance: dict[str, Any], registry: Registry) -> str | None:
    # Restoring is slow, and the hash is the same for every seed.
    return _restored_hash(json.dumps(provenance["config"] | {"seed": 0}), registry)


@dataclass(frozen=True)
class Record:
    """The files of one experiment and seed."""

    name: str
    seed: int

    @property
    def selected(self) -> Path:
        return ROOT / self.name / "selected" / f"seed{self.seed}"

    @property
    def evaluated(self) -> Path:
        return ROOT / self.name / "evaluated" / f"seed{self.seed}"

    def follow_up(self, kind: str) -> Path:
        """A folder of its own, so that it is one DVC output. The stock ones lie in their row's."""
        return ROOT.joinpath(
            *((self.name, kind) if kind == "stock" else (kind, self.name)), f"seed{self.seed}"
        )

    @property
    def weights(self) -> Path:
        path = self.selected / "weights.safetensors"
        if not path.is_file() and (self.selected / "provenance.json").is_file():
            config = self.provenance()["config"]
            if (source := StartConfig(**config["start"]).source) and not config["learn"]:
                return replace(self, name=source).weights
        if not path.is_file():
            raise FaithError(
                f"{self.name} has no recorded weights for seed {self.seed} under {ROOT}. "
                f"`faith reproduce {self.name}` makes those of its reported seeds."
            )
        return path

    def weights_hash(self) -> str:
        return hashlib.sha256(self.weights.read_bytes()).hexdigest()[:16]

    def provenance(self) -> dict[str, Any]:
        return storage.read_json(self.selected / "provenance.json")

    def evaluation(self) -> dict[str, Any]:
        return storage.read_json(self.evaluated / "metrics.json")

    @property
    def episodes_path(self) -> Path:
        return self.evaluated / "episodes.csv.gz"

    def episodes(self) -> Evaluated:
        import numpy as np  # which `faith list` can do without

        with storage.reading(self.episodes_path):
            table = np.loadtxt(self.episodes_path, delimiter=",", skiprows=1, ndmin=2)
        return Evaluated(
            self.provenance()["config"]["env"], self.evaluation()["starts_hash"], table
        )

    def curve(self) -> list[dict[str, float]]:
        path = self.selected / "curve.csv"
        with storage.reading(path), path.open(newline="") as file:
            points = [{k: float(v) for k, v in row.items() if v} for row in csv.DictReader(file)]
        return list(map(migrations.curve_point, points))

    def training_violations(self) -> dict[str, float]:
        count = (self.curve() or [{}])[-1].get("train/violations")
        return {} if count is None else {"training_violations": count}

    def follow_up_scores(self, kind: str) -> dict[str, float]:
        """Empty unless today's weights were the ones measured."""
        if not (path := self.follow_up(kind) / "metrics.json").is_file():
            return {}
        measured = storage.read_json(path)
        return measured["metrics"] if measured["weights_hash"] == self.weights_hash() else {}

    def exists(self) -> bool:
        return (self.evaluated / "metrics.json").is_file() and self.selected.is_dir()

    def matches(self, config: Experiment, registry: Registry) -> bool:
        """Whether it is what `config`, and the weights it builds on, would give."""
        provenance, evaluation = self.provenance(), self.evaluation()
        wanted = config.fingerprint()
        # A new option changes every hash, but left at its default it changes no result.
        if wanted != provenance["config_hash"] and wanted != _hash_today(provenance, registry):
            return False
        if config.start.source:
            source = replace(self, name=config.start.source)
            if not (source.exists() and source.matches(registry.resolve(source.name), registry)):
                return False
            if provenance["source_weights"] != source.weights_hash():
                return False
        evaluated = evaluation["config_hash"], evaluation["weights_hash"]
        return evaluated == (provenance["config_hash"], self.weights_hash())


def records(row: Row) -> list[Record]:
    """Of those of the row's seeds that have been evaluated."""
    return [record for seed in row.seeds if (record := Record(row.name, seed)).exists()]


def study_rows(registry: Registry) -> list[Row]:
    """A folder's own rows, unless it has results of the paper's too. Commands then keep to them."""
    own = [] if in_checkout() else registry.own_rows
    return [] if not own or any(records(r) for r in registry.rows.values() if r not in own) else own


def studies() -> list[dict[str, Any]]:
    """The summary of every recorded tuning study."""
    return [storage.read_json(path) for path in sorted(TUNING.rglob("*.json"))]


def state(row: Row, registry: Registry) -> str:
    """`recorded`, `partial` (seeds are missing), `stale` (other settings) or `not run`."""
    config, found = registry.resolve(row.name), records(row)
    if not found:
        return "not run"
    if not all(record.matches(config, registry) for record in found):
        return "stale"
    return "recorded" if len(found) == len(row.seeds) else "partial"
