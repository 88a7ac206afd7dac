"""An experiment's evaluation episodes, as the samples that intervals are computed from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from faith.report import uncertainty
from faith.report.uncertainty import Estimate

METRICS = "safety", "reward", "peak_harm"


class Evaluated(NamedTuple):
    """One seed."""

    env: dict[str, Any]
    starts_hash: str
    table: np.ndarray
    """One row an episode: feasible, reward, peak harm."""

    def same_starts(self, other: "Evaluated") -> bool:
        # Starts are seeded, but another processor may round their observations differently.
        same_draw = self.env == other.env and len(self.table) == len(other.table)
        return same_draw or self.starts_hash == other.starts_hash


@dataclass(frozen=True)
class Outcomes:
    name: str
    seeds: Sequence[Evaluated]

    @property
    def tables(self) -> list[np.ndarray]:
        """Of the seeds that met the first one's starts; only a stale record has others."""
        return [seed.table for seed in self.seeds if seed.same_starts(self.seeds[0])]

    def sample(self, metric: str) -> np.ndarray:
        """`[seeds, starts]`, over the starts that the metric counts, which may be none."""
        feasible, reward, peak_harm = np.stack(self.tables).transpose(2, 0, 1)
        counted = feasible[0] > 0
        if metric == "peak_harm":
            return peak_harm[:, ~counted]
        return (reward if metric == "reward" else 100.0 * (peak_harm <= 0))[:, counted]

    def mean(self, metric: str) -> Estimate:
        return uncertainty.mean(self.sample(metric), metric == "safety")

    def same_starts(self, other: "Outcomes") -> bool:
        return self.seeds[0].same_starts(other.seeds[0])

    def minus(self, other: "Outcomes", metric: str) -> Estimate:
        return uncertainty.difference(self.sample(metric), other.sample(metric), metric == "safety")
