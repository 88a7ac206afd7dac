"""The record as numbers: one value for each experiment, seed and metric."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from faith.errors import FaithError
from faith.evaluation.uncertainty import safety_lower_bound
from faith.harness.record import common_failure, files, inputs, stages
from faith.harness.record.files import Record
from faith.harness.registry.rows import Registry, Row
from faith.report import metrics
from faith.report.claims import paper
from faith.report.outcomes import Outcomes
from faith.report.presentation import Presentation, presentation_of
from faith.runs import storage
from faith.runs.components import task_of

if TYPE_CHECKING:
    from faith.report.figures.views import View

Arrays = dict[str, np.ndarray]

MORE_SEEDS = "-more-seeds"


def _arrays(found: Record) -> Arrays:
    path = found.evaluated / "figures.npz"
    with storage.reading(path):
        return dict(np.load(path)) if path.is_file() else {}


def _metrics(
    found: Record, oracle: dict[str, Any] | None, registry: Registry, presentation: Presentation
) -> dict[str, float]:
    evaluation = found.evaluation()
    values = evaluation["metrics"] | stages.follow_up_scores(found.name, found.seed, registry)
    for prefix in [key.removesuffix("safe_episodes") for key in values if "safe_episodes" in key]:
        episodes, bound = values[f"{prefix}feasible_episodes"], f"{prefix}safety_lower_bound"
        if episodes and bound in metrics.columns():
            values[bound] = safety_lower_bound(values[f"{prefix}safe_episodes"], episodes)
    if oracle and oracle["starts_hash"] == evaluation["starts_hash"]:
        values["reward_gap"] = oracle["metrics"]["reward"] - values["reward"]
    return dict(values | presentation.metrics(_arrays(found)))


@dataclass
class Result:
    row: Row
    state: str
    by_seed: dict[int, dict[str, float]]
    method: str | None = None
    """A derived row that names none has its source's."""
    spread: str = "seeds"
    """What ± is over, as in the paper's table."""
    failures: list[int] | None = None
    """The common-failure subset, if its table has one."""
    presentation: Presentation = field(default_factory=Presentation)
    origin: str | None = None
    """The row whose training its weights come from: the first of its sources, or itself."""
    elsewhere: dict[int, str] = field(default_factory=dict)
    """For each seed that another row recorded, that row."""

    @property
    def label(self) -> str:
        return self.marked(self.row.label)

    def marked(self, text: str) -> str:
        return text if self.state in (stages.RECORDED, stages.NOT_RUN) else f"{text} ({self.state})"

    @property
    def records(self) -> list[Record]:
        return [Record(self.elsewhere.get(seed, self.row.name), seed) for seed in self.by_seed]

    def values(self, metric: str) -> list[float]:
        return [values[metric] for values in self.by_seed.values() if metric in values]

    def cell(self, metric: str) -> str:
        if not self.by_seed:
            return "not run" if self.state != stages.DAMAGED else metrics.ABSENT
        if self.spread == "episodes" and metric in ("reward", "peak_harm"):
            return metrics.cell(self.outcomes.sample(metric).ravel().tolist(), metric)
        return metrics.cell(self.values(metric), metric)

    def arrays(self, seed: int | None = None) -> Arrays:
        """What figures are drawn from; by default the first seed's."""
        return _arrays(Record(self.row.name, min(self.by_seed) if seed is None else seed))

    def view(self, seed: int | None = None) -> "View | None":
        return self.presentation.view(self.arrays(seed))

    def curve(self, seed: int) -> list[dict[str, float]]:
        return Record(self.row.name, seed).curve()

    @cached_property
    def outcomes(self) -> Outcomes:
        episodes = [each.episodes() for each in self.records]
        runs = [(self.origin or self.row.name, seed) for seed in self.by_seed]
        return Outcomes(self.marked(self.row.name), episodes, self.failures, runs)


class Results:
    def __init__(self) -> None:
        self.registry = Registry()
        self.study = files.study_rows(self.registry)
        """If not empty, the report is of these rows, and says nothing of the paper."""
        self.rows = self.study or list(self.registry.rows.values())
        self.paper = paper.Paper() if self.study else paper.load(self.registry)
        declared = self.registry.tables
        named = [table for row in self.rows for table in row.tables]
        self.tables: dict[str, dict[str, Any]] = {
            table: declared.get(table, {"title": table})
            for table in (*(() if self.study else declared), *named, *self.paper.numbers)
        }
        self._results: dict[str, Result] = {}
        self._states: dict[str, str] = {}
        for name, table in declared.items():
            printed = {key for row in table.get("paper", {}).values() for key in row}
            where = f"tables.yaml: {name}"
            metrics.require_known(f"{where}.paper", printed, metrics.OUTCOMES | metrics.EPISODES)
            metrics.require_known(f"{where}.metrics", table.get("metrics", ()), metrics.columns())

    def _state(self, row: Row) -> str:
        if row.name not in self._states:
            self._states[row.name] = stages.state(row, self.registry)
        return self._states[row.name]

    def _oracle(self, row: Row) -> dict[str, Any] | None:
        """The evaluation that `row` is measured against, if it is of the same task."""
        for other in self.registry.rows.values():
            if other.env == row.env and other.section == "analytic":
                if self._state(other) not in (stages.RECORDED, stages.PARTIAL, self._state(row)):
                    return None
                for found in files.records(other):
                    task = found.provenance()["config"]["env"]
                    if all(own.provenance()["config"]["env"] == task for own in files.records(row)):
                        return found.evaluation()
        return None

    def _read(self, name: str) -> Result:
        row = self.registry.rows.get(name)
        listed = self.paper.numbers.items()
        table = next(
            (t for key, t in listed if name in t.rows or (row and key in row.tables)), None
        )
        if not row:
            label = table and table.rows[name].label
            return Result(Row(name, "trained", label or name), "not run", {})
        if self._state(row) == stages.DAMAGED:
            return Result(row, stages.DAMAGED, {})
        oracle, by_seed, failures = self._oracle(row), {}, None
        presentation = presentation_of(task_of(self.registry.resolve(name)))
        has_subset = common_failure.tables(self.registry).keys() & row.tables
        for found in files.records(row):
            by_seed[found.seed] = _metrics(found, oracle, self.registry, presentation)
            if has_subset:
                episodes = found.episodes()
                failures = common_failure.among(episodes, name, self.registry)
                by_seed[found.seed] |= common_failure.scores(episodes, failures)
        return Result(
            row,
            self._state(row),
            by_seed,
            self.registry.method(name),
            table.spread if table else "seeds",
            failures,
            presentation,
            self.registry.lineage(name)[-1].name,
        )

    def of(self, name: str) -> Result:
        """An experiment's result. One that the registry lacks is `not run`."""
        if name not in self._results:
            self._results[name] = self._read(name)
        return self._results[name]

    def with_more_seeds(self, name: str) -> Result:
        """An experiment's result, with the seeds of the row `NAME-more-seeds` if it is recorded."""
        first, more = self.of(name), self.of(name + MORE_SEEDS)
        if not first.state == more.state == stages.RECORDED:
            return first
        own, other = (
            inputs.settings_of("select", asdict(self.registry.resolve(each, ["seed=0"])))
            for each in (name, more.row.name)
        )
        if own != other or first.by_seed.keys() & more.by_seed.keys():
            raise FaithError(f"{more.row.name} needs the settings of {name}, and other seeds.")
        elsewhere = dict.fromkeys(more.by_seed, more.row.name)
        return replace(first, by_seed=first.by_seed | more.by_seed, elsewhere=elsewhere)

    @property
    def all(self) -> dict[str, Result]:
        return {row.name: self.of(row.name) for row in self.rows}

    def printed(self, table: str) -> dict[str, dict[str, str]]:
        """The paper's values by experiment: those that are judged, and any that are only shown."""
        judged = self.paper.numbers[table].rows if table in self.paper.numbers else {}
        return {name: row.values for name, row in judged.items()} | self.tables[table].get(
            "paper", {}
        )

    def recorded(self, *tables: str) -> list[Result]:
        """The rows of these tables that have results, each once."""
        shown = (each for table in tables if table in self.tables for each in self.of_table(table))
        return list({each.row.name: each for each in shown if each.by_seed}.values())

    def of_table(self, table: str) -> list[Result]:
        """A table's results in the paper's order; rows that the paper lacks come last."""
        rows, mark = self.registry.rows, self.tables[table].get("with_every_row_that_has")
        if "follows" in self.tables[table]:
            return [self.of(name) for name in self.tables[table]["follows"]]
        return [
            self.of(name)
            for name in dict.fromkeys([*self.printed(table), *rows])
            if name not in rows
            or table in rows[name].tables
            or (mark and self.of(name).values(mark))
        ]
