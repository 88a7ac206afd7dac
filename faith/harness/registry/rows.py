"""The rows of `experiments/rows/`, each an experiment.

An experiment is composed, in this order, of the dataclass defaults, `env/`, `method/`, `tuned/`,
its row, `overrides.yaml` and the command line.
"""

import re
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, fields
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from faith.errors import FaithError, did_you_mean
from faith.harness.registry.tables import Table, checked_tables, require_table_name
from faith.runs.composing import ExperimentFiles, compose, refusals, typed
from faith.runs.config import Experiment
from faith.runs.yaml_file import read_yaml

SECTIONS = "analytic", "trained", "derived"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")


@dataclass
class Row:
    """One entry of `rows/ENV.yaml`. Its other keys are settings of the experiment."""

    name: str
    section: str
    label: str
    """The row's name in tables."""
    tables: list[str] = field(default_factory=list)
    method: str | None = None
    tuned: str = "none"
    source: str | None = None
    """Derived rows: the row whose selected weights this one starts from. Without a `method` it
    takes that row's settings too; with one, only its policy."""
    seeds: list[int] = field(default_factory=lambda: [0, 1, 2])
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def env(self) -> str:
        return self.name.partition("/")[0]


def in_checkout() -> bool:
    """Whether the working folder has our code and pipeline, wherever the package is installed."""
    return Path("faith/learning").is_dir() and Path("dvc.yaml").is_file()


class Registry(ExperimentFiles):
    def __init__(self) -> None:
        super().__init__()
        self._resolved: dict[tuple[object, ...], Experiment] = {}

    @cached_property
    def tables(self) -> dict[str, Table]:
        return checked_tables(self.read("tables"))

    @cached_property
    def own_rows(self) -> list[Row]:
        """The user's rows: those that the package does not carry."""
        paths = self.folders[0].glob("rows/*.yaml")
        shipped = {name for path in paths for name in self._parse_rows(read_yaml(path))}
        return [row for name, row in self.rows.items() if name not in shipped]

    @cached_property
    def rows(self) -> dict[str, Row]:
        rows: dict[str, Row] = {}
        for folder in self.folders:
            for path in sorted(folder.glob("rows/*.yaml")):
                content = read_yaml(path)
                with refusals(str(path)):
                    rows |= self._parse_rows(content)
        trained = [name for name in rows if rows[name].section != "analytic"]
        for row in rows.values():
            if row.source and row.source not in trained:
                hint = did_you_mean(row.source, trained)
                raise FaithError(f"{row.name}: source {row.source} is not a trained row.{hint}")
        try:
            TopologicalSorter({row.name: [row.source] for row in rows.values()}).prepare()
        except CycleError as error:
            raise FaithError(f"Sources go round in a circle: {', '.join(error.args[1])}.") from None
        return rows

    def lineage(self, name: str) -> list[Row]:
        """The row, its source, that one's source, and so on."""
        row = self.row(name)
        return [row, *(self.lineage(row.source) if row.source else [])]

    def with_sources(self, rows: Iterable[Row]) -> list[Row]:
        needed = {source.name for row in rows for source in self.lineage(row.name)}
        return [row for row in self.rows.values() if row.name in needed]

    def method(self, name: str) -> str | None:
        return next(row.method for row in self.lineage(name) if row.method)

    @staticmethod
    def _parse_rows(content: dict[str, Any]) -> dict[str, Row]:
        own_keys = {spec.name for spec in fields(Row)} - {"name", "section", "settings"}
        rows = {}
        for env, sections in content.items():
            if not isinstance(sections, dict) or not all(
                name in SECTIONS and isinstance(entries, dict) for name, entries in sections.items()
            ):
                raise FaithError(f"'{env}' must hold rows under {', '.join(SECTIONS)}.")
            for section, entries in sections.items():
                for key, entry in entries.items():
                    name, needed = f"{env}/{key}", "source" if section == "derived" else "method"
                    if not all(_NAME.fullmatch(str(part)) for part in (env, key)):
                        raise FaithError(f"'{name}' may hold only letters, digits, - and _.")
                    if name in rows:
                        raise FaithError(f"{name} is declared twice.")
                    given = set(entry) if isinstance(entry, dict) else set()
                    if needed not in given:
                        raise FaithError(f"{name} needs `{needed}`.")
                    if "source" in given and section != "derived":
                        raise FaithError(f"{name} has a source, so it belongs under derived.")
                    own = {k: v for k, v in entry.items() if k in own_keys}
                    own = {"name": name, "section": section, "label": key} | own
                    row = typed(name, Row, own)
                    row.settings = {k: v for k, v in entry.items() if k not in own_keys}
                    if row.source and "/" not in row.source:
                        row.source = f"{env}/{row.source}"
                    if not row.seeds or len(set(row.seeds)) < len(row.seeds):
                        raise FaithError(f"{name}: seeds must list at least one seed, each once.")
                    for table in row.tables:
                        require_table_name(table)
                    rows[name] = row
        return rows

    def row(self, name: str) -> Row:
        if name not in self.rows:
            hint = did_you_mean(name, self.rows) or " `faith list` shows them all."
            raise FaithError(f"Unknown experiment '{name}'.{hint}")
        return self.rows[name]

    def _layers(self, row: Row, tuned: bool) -> list[dict[str, Any]]:
        origin = {"source": row.source, "source_policy": bool(row.source and row.method)}
        origin["refine"] = False  # a row that builds on a refined one says so itself
        if row.source and not row.method:
            return [*self._layers(self.rows[row.source], tuned), origin, row.settings]
        files = f"env/{row.env}", f"method/{row.method}", f"tuned/{row.tuned if tuned else 'none'}"
        return [*(layer for name in files for layer in self.layers(name)), origin, row.settings]

    def resolve(self, name: str, overrides: Sequence[str] = (), tuned: bool = True) -> Experiment:
        """The experiment `name`, after Hydra `overrides` such as `seed=1`."""
        if (key := (name, *overrides, tuned)) not in self._resolved:  # composing is slow
            row = self.row(name)
            layers = [{"seed": row.seeds[0]}, *self._layers(row, tuned), self.read("overrides")]
            self._resolved[key] = compose(name, layers, overrides)
        return deepcopy(self._resolved[key])
