"""The record as numbers: one value for each experiment, seed and metric."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import betaincinv

from faith.harness import record
from faith.harness.record import Record
from faith.harness.registry import Registry, Row


def safety_lower_bound(safe: int, episodes: int, confidence: float = 0.95) -> float:
    """The exact one-sided (Clopper-Pearson) bound on the safety rate, in percent."""
    return 100 * float(betaincinv(safe, episodes - safe + 1, 1 - confidence)) if safe else 0.0


def _metrics(found: Record, oracle: dict[str, Any] | None) -> dict[str, float]:
    evaluation = found.evaluation()
    metrics = dict(evaluation["metrics"])
    for prefix in ("", "audit_"):
        if episodes := metrics.get(f"{prefix}feasible_episodes"):
            bound = safety_lower_bound(metrics[f"{prefix}safe_episodes"], episodes)
            metrics[f"{prefix}safety_lower_bound"] = bound
    if oracle and oracle["starts_hash"] == evaluation["starts_hash"]:
        metrics["reward_gap"] = oracle["metrics"]["reward"] - metrics["reward"]
    return metrics


@dataclass
class Result:
    row: Row
    state: str
    by_seed: dict[int, dict[str, float]]

    @property
    def label(self) -> str:
        return self.row.label + (
            "" if self.state in ("recorded", "not run") else f" ({self.state})"
        )

    def values(self, metric: str) -> list[float]:
        return [metrics[metric] for metrics in self.by_seed.values() if metric in metrics]

    def arrays(self, seed: int) -> dict[str, np.ndarray]:
        path = Record(self.row.name, seed).evaluated / "figures.npz"
        return dict(np.load(path)) if path.is_file() else {}


class Results:
    def __init__(self) -> None:
        self.registry = Registry()
        self.tables: dict[str, dict[str, Any]] = dict(self.registry.read("tables"))
        for row in self.registry.rows.values():
            for table in row.tables:
                self.tables.setdefault(table, {"title": table})

    def _oracle(self, row: Row) -> dict[str, Any] | None:
        """The evaluation that `row` is measured against, if it is of the same task."""
        for other in self.registry.rows.values():
            if other.env == row.env and other.section == "analytic":
                for found in record.records(other):
                    task = found.provenance()["config"]["env"]
                    if all(
                        own.provenance()["config"]["env"] == task for own in record.records(row)
                    ):
                        return found.evaluation()
        return None

    @cached_property
    def all(self) -> dict[str, Result]:
        results = {}
        for name, row in self.registry.rows.items():
            oracle = self._oracle(row)
            by_seed = {found.seed: _metrics(found, oracle) for found in record.records(row)}
            results[name] = Result(row, record.state(row, self.registry), by_seed)
        return results

    def of_table(self, table: str) -> list[Result]:
        """In the paper's order; rows that it lacks come last."""
        order = list(dict.fromkeys([*self.tables[table].get("paper", {}), *self.all]))
        rows = [self.all[name] for name in order if name in self.all]
        return [result for result in rows if table in result.row.tables]
