"""An experiment's evaluation episodes, as the samples that intervals are computed from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faith.errors import FaithError
from faith.report import uncertainty
from faith.report.uncertainty import Estimate

METRICS = "safety", "reward", "peak_harm"


@dataclass(frozen=True)
class Outcomes:
    name: str
    starts_hashes: Sequence[str]
    tables: Sequence[np.ndarray]
    """For each seed, one row an episode: feasible, reward, peak harm."""

    def __post_init__(self) -> None:
        if len(set(self.starts_hashes)) > 1:
            raise FaithError(f"The seeds of {self.name} were evaluated on different starts.")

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
        return self.starts_hashes[0] == other.starts_hashes[0]

    def minus(self, other: "Outcomes", metric: str) -> Estimate:
        return uncertainty.difference(self.sample(metric), other.sample(metric), metric == "safety")
