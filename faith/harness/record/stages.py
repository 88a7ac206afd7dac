"""The stage graph: what each result needs and is made from, and so whether it is fresh.

`faith list`, the report, every runner and `dvc.yaml` follow from it.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from faith.errors import FaithError
from faith.harness.record import inputs
from faith.harness.record.files import Record
from faith.harness.record.inputs import Inputs
from faith.harness.record.run_folder import SUPERSEDED, RunFolder, pipeline_folder
from faith.harness.record.sources import IS_CHECKOUT
from faith.harness.registry.rows import Registry, Row
from faith.harness.registry.tables import LAYOUT
from faith.runs import storage
from faith.runs.components import task_of
from faith.runs.config import Experiment, without

log = logging.getLogger(__name__)

RECORDED, PARTIAL, STALE, DAMAGED, NOT_RUN = "recorded", "partial", "stale", "damaged", "not run"


class Outdated(NamedTuple):
    state: str
    reason: str


@dataclass
class Stage(ABC):
    """One step of one seed of an experiment."""

    registry: Registry
    name: str
    config: Experiment

    @property
    def kind(self) -> str:
        return type(self).__name__.lower()

    @property
    def record(self) -> Record:
        return Record(self.name, self.config.seed)

    @property
    def folder(self) -> RunFolder:
        return RunFolder(pipeline_folder(self.name, self.config.seed), self.name, self.config)

    @abstractmethod
    def is_due(self) -> bool:
        """Whether the pipeline has to run it."""


class Train(Stage):
    """Training. Its `RunFolder` compares the inputs, since it also decides about resuming."""

    def is_due(self) -> bool:
        return self.folder.outdated() is not None


class RecordedStage(Stage):
    """A stage that writes to the record."""

    @property
    @abstractmethod
    def stamp(self) -> Path:
        """The file that it writes last, with its inputs and the hashes of its other files."""

    @abstractmethod
    def needs(self) -> list["RecordedStage"]:
        """The stages of the record that it reads."""

    @abstractmethod
    def inputs(self, package: bool = True) -> Inputs:
        """What it would be made from today. `package` counts faith-rl's own code."""

    @abstractmethod
    def made_from(self) -> tuple[Inputs, dict[str, str]]:
        """The inputs and outputs in its stamp."""

    def counts_our_code(self) -> bool:
        """A record names its commit, so only a run that was made in this checkout goes stale."""
        if not IS_CHECKOUT or not (self.record.selected / "provenance.json").is_file():
            return False
        if (SUPERSEDED / self.name).is_dir():
            return True
        run = self.folder.identity()
        return run is not None and run == self.record.provenance().get("run")

    def outdated(self) -> Outdated | None:
        """The one rule: None if it is whole, its inputs are today's, and what it needs is fresh."""
        if not self.stamp.is_file():
            return Outdated(NOT_RUN, f"There is no {self.stamp}.")
        try:
            then, outputs = self.made_from()
            if damage := inputs.damage(self.stamp.parent, outputs):
                return Outdated(DAMAGED, damage)
            for need in self.needs():
                if found := need.outdated():
                    own_damage = found.state == DAMAGED and need.name == self.name
                    return Outdated(DAMAGED if own_damage else STALE, found.reason)
            changes = inputs.changes(then, self.inputs(self.counts_our_code()))
        except storage.DamagedFileError as error:
            return Outdated(DAMAGED, str(error))
        except FaithError as error:  # an input is missing
            changes = [str(error).removesuffix(".")]
        reason = f"{self.stamp.parent} is stale: {'; '.join(changes[:3])}."
        return Outdated(STALE, reason) if changes else None

    def is_due(self) -> bool:
        return self.outdated() is not None


class Select(RecordedStage):
    @property
    def stamp(self) -> Path:
        return self.record.selected / "provenance.json"

    def needs(self) -> list[RecordedStage]:
        """The source's selection, and not training: a record stands without its run folder."""
        if not (source := self.config.start.source):
            return []
        config = replace(self.registry.resolve(source), seed=self.config.seed)
        return [Select(self.registry, source, config)]

    def inputs(self, package: bool = True) -> Inputs:
        source = self.folder.source()
        found = inputs.of("select", self.config, package)
        if package:  # which covers training's code too
            found["package"] += inputs.of_code("train", self.config)["package"]
        return found | {"source": source and source.weights_hash()}

    def made_from(self) -> tuple[Inputs, dict[str, str]]:
        made = self.record.provenance()
        return made.get("inputs") or inputs.of_format_1("select", made), made.get("outputs", {})

    def is_due(self) -> bool:
        """Selection is also due once its run has been trained anew."""
        return super().is_due() or self.record.provenance().get("run") != self.folder.identity()


class Evaluate(RecordedStage):
    @property
    def stamp(self) -> Path:
        return self.record.evaluated / "metrics.json"

    def needs(self) -> list[RecordedStage]:
        return [Select(self.registry, self.name, self.config)]

    def inputs(self, package: bool = True) -> Inputs:
        if not (curve := self.record.selected / "curve.csv").is_file():
            raise storage.DamagedFileError(curve, "it is missing")
        selected = {"weights": self.record.weights_hash(), "curve": storage.sha256(curve)}
        return inputs.of("evaluate", self.config, package) | selected

    def made_from(self) -> tuple[Inputs, dict[str, str]]:
        if "inputs" in (made := self.record.evaluation()):
            return made["inputs"], made["outputs"]
        if not (self.record.selected / "provenance.json").is_file():
            return {}, {}
        selected = self.record.provenance()
        weights = made["weights_hash"] if made["config_hash"] == selected["config_hash"] else ""
        return inputs.of_format_1("evaluate", selected) | {"weights": weights}, {}


@dataclass
class FollowUpStage(RecordedStage):
    table_name: str

    def __post_init__(self) -> None:
        task = task_of(self.config)
        if not (task and self.kind in task.follow_ups):
            raise FaithError(f"The task of {self.name} has no stage {self.kind}.")
        self.task, self.follow_up = task, task.follow_ups[self.kind]
        self.table: dict[str, Any] = self.registry.tables.get(self.kind, {})

    @property
    def kind(self) -> str:
        return self.table_name

    @property
    def stamp(self) -> Path:
        return self.record.follow_up(self.kind) / "metrics.json"

    def needs(self) -> list[RecordedStage]:
        return []  # it measures what is recorded, and the row says whether that is stale

    def inputs(self, package: bool = True) -> Inputs:
        settings = without(self.table, "follows", *LAYOUT)
        measure = self.task.import_path(self.follow_up.measure)
        measured = {
            "weights": self.record.weights_hash(),
            "episodes": storage.sha256(self.record.episodes_path),
        }
        code = inputs.of_code(self.kind, self.config, measure, package=package)
        return {"settings": settings} | code | measured

    def made_from(self) -> tuple[Inputs, dict[str, str]]:
        made = storage.read_json(self.stamp, "metrics", "weights_hash")
        return made.get("inputs", {"weights": made["weights_hash"]}), made.get("outputs", {})


STEPS: dict[str, type[Train | Select | Evaluate]] = {
    "train": Train,
    "select": Select,
    "evaluate": Evaluate,
}


def _seeds(row: Row, registry: Registry) -> list[Experiment]:
    config = registry.resolve(row.name)
    return [replace(config, seed=seed) for seed in row.seeds]


def stages_of(kind: str, row: Row, registry: Registry) -> Sequence[Stage]:
    """The row's stages of this kind, one for each seed."""
    configs = _seeds(row, registry)
    if kind in STEPS:
        return [STEPS[kind](registry, row.name, each) for each in configs]
    return [FollowUpStage(registry, row.name, each, kind) for each in configs]


def follow_up_scores(name: str, seed: int, registry: Registry) -> dict[str, float]:
    """The metrics of a seed's follow-up stages that are fresh."""
    config, scores = replace(registry.resolve(name), seed=seed), dict[str, float]()
    for kind in task.follow_ups if (task := task_of(config)) else ():
        if not (outdated := (stage := FollowUpStage(registry, name, config, kind)).outdated()):
            scores |= storage.read_json(stage.stamp)["metrics"]
        elif outdated.state == DAMAGED:
            log.warning("%s `faith stage %s %s` makes it anew.", outdated.reason, kind, name)
    return scores


def state(row: Row, registry: Registry) -> str:
    """The state of the row's record. Each damaged file is named in a warning."""
    outdated = [Evaluate(registry, row.name, each).outdated() for each in _seeds(row, registry)]
    for found in filter(None, outdated):
        if found.state == DAMAGED:
            log.warning("%s `faith reproduce %s` makes it anew.", found.reason, row.name)
    states = {found.state if found else RECORDED for found in outdated}
    worst = [each for each in (DAMAGED, STALE) if each in states]
    return worst[0] if worst else states.pop() if len(states) == 1 else PARTIAL
