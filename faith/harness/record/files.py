"""`data/record/`: what the project has measured. It is small, and in git."""

import csv
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from faith.errors import FaithError
from faith.harness.registry.rows import Registry, Row, in_checkout
from faith.runs import migrations, storage
from faith.runs.config import StartConfig, without

if TYPE_CHECKING:
    import numpy as np

ROOT = Path("data/record")
TUNING = ROOT / "tuning"


class Evaluated(NamedTuple):
    """The evaluation episodes of one seed."""

    env: dict[str, Any]
    starts_hash: str
    table: "np.ndarray"
    """One row an episode: feasible, reward, peak harm, then any gauges."""

    def same_starts(self, other: "Evaluated") -> bool:
        # Starts are seeded, but another processor may round their observations differently.
        same_draw = self.env == other.env and len(self.table) == len(other.table)
        return same_draw or self.starts_hash == other.starts_hash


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
        """A folder of its own, so that it is one DVC output. Format 1 had some in their row's."""
        in_row = ROOT / self.name / kind / f"seed{self.seed}"
        return in_row if in_row.is_dir() else ROOT / kind / self.name / f"seed{self.seed}"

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
        return storage.sha256(self.weights)

    def provenance(self) -> dict[str, Any]:
        return storage.read_json(self.selected / "provenance.json", "config", "starts", "seconds")

    def evaluation(self) -> dict[str, Any]:
        return storage.read_json(
            self.evaluated / "metrics.json", "metrics", "starts_hash", "seconds"
        )

    def config(self) -> dict[str, Any]:
        """The config that was trained, with the settings of the latest evaluation."""
        config: dict[str, Any] = self.provenance()["config"]
        with suppress(OSError, KeyError, storage.DamagedFileError):
            evaluated = self.evaluation()["inputs"]["settings"]["evaluation"]
            config["evaluation"] |= without(evaluated, "env")
        return config

    @property
    def episodes_path(self) -> Path:
        return self.evaluated / "episodes.csv.gz"

    def episodes(self) -> Evaluated:
        import numpy as np  # which `faith list` can do without

        with storage.reading(self.episodes_path):
            table = np.loadtxt(self.episodes_path, delimiter=",", skiprows=1, ndmin=2)
            if table.shape[1] < 3:
                raise ValueError("it holds no episodes")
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

    def exists(self) -> bool:
        return (self.evaluated / "metrics.json").is_file() and self.selected.is_dir()


def records(row: Row) -> list[Record]:
    """The records of the row's seeds that have been evaluated."""
    return [record for seed in row.seeds if (record := Record(row.name, seed)).exists()]


def study_rows(registry: Registry) -> list[Row]:
    """A folder's own rows, unless it has results of the paper's too. Commands then keep to them."""
    own = [] if in_checkout() else registry.own_rows
    return [] if not own or any(records(r) for r in registry.rows.values() if r not in own) else own


def tunings() -> list[dict[str, Any]]:
    """The summary of every recorded `faith tune`."""
    return [storage.read_json(path) for path in sorted(TUNING.rglob("*.json"))]
