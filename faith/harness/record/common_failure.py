"""The starts from which every one of a table's compared rows violates."""

import hashlib
from pathlib import Path

import numpy as np

from faith.errors import FaithError
from faith.harness.record import files
from faith.harness.record.files import Record
from faith.harness.registry.rows import Registry
from faith.runs import storage


def tables(registry: Registry) -> dict[str, list[str]]:
    """The tables that have a common-failure subset, and the rows that define it."""
    listed = registry.tables.items()
    return {name: table["common_failure"] for name, table in listed if "common_failure" in table}


def path_of(table: str) -> Path:
    return files.ROOT / "common-failure" / f"{table}.json"


def _records(table: str, registry: Registry) -> list[Record]:
    if table not in tables(registry):
        raise FaithError(f"tables.yaml gives {table} no common_failure rows.")
    rows = map(registry.row, tables(registry)[table])
    return [Record(row.name, seed) for row in rows for seed in row.seeds]


def _sources(records: list[Record]) -> str:
    contents = b"".join(found.episodes_path.read_bytes() for found in records)
    return hashlib.sha256(contents).hexdigest()[:16]


def write(table: str, registry: Registry) -> None:
    records = _records(table, registry)
    if missing := [found.name for found in records if not found.exists()]:
        raise FaithError(f"The common-failure subset needs {', '.join(missing)} evaluated first.")
    evaluated = [found.episodes() for found in records]
    if not all(each.same_starts(evaluated[0]) for each in evaluated):
        raise FaithError(f"The rows of {table} were evaluated on different starts.")
    violated = np.array([each.table[:, 2] > 0 for each in evaluated])
    episodes = np.flatnonzero(violated.all(0)).tolist()
    storage.write_json(path_of(table), {"sources": _sources(records), "episodes": episodes})


def among(evaluated: files.Evaluated, name: str, registry: Registry) -> list[int] | None:
    """The subset of the row `name`'s table, if it is current and of `evaluated`'s starts."""
    row = registry.rows.get(name)
    for table in tables(registry).keys() & (row.tables if row else []):
        records = _records(table, registry)
        if path_of(table).is_file() and all(found.exists() for found in records):
            stored = storage.read_json(path_of(table), "sources", "episodes")
            if stored["sources"] == _sources(records) and evaluated.same_starts(
                records[0].episodes()
            ):
                return list(stored["episodes"])
    return None


def scores(evaluated: files.Evaluated, subset: list[int] | None) -> dict[str, float]:
    harm = {"peak_harm": float(evaluated.table[subset, 2].mean())} if subset else {}
    return harm | ({} if subset is None else {"common_failures": len(subset)})
