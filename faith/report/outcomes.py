"""An experiment's evaluation episodes, as the samples that intervals are computed from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faith.evaluation import uncertainty
from faith.evaluation.uncertainty import Estimate
from faith.harness.record.files import Evaluated

METRICS = "safety", "reward", "peak_harm"


@dataclass(frozen=True)
class Outcomes:
    name: str
    seeds: Sequence[Evaluated]
    common_failures: Sequence[int] | None = None
    """Where feasibility is unknown, peak harm is over these episodes."""
    runs: Sequence[tuple[str, int]] = ()
    """The experiment and seed of the first training that each seed's weights come from."""

    @property
    def tables(self) -> list[np.ndarray]:
        """The episodes of the seeds that met the first one's starts, as all fresh ones do."""
        return [seed.table for seed in self.seeds if seed.same_starts(self.seeds[0])]

    def sample(self, metric: str) -> np.ndarray:
        """`[seeds, starts]`, over the starts that the metric counts, which may be none."""
        # Seeds that were recorded in different formats share only these columns.
        feasible, reward, peak_harm = np.stack([table[:, :3].T for table in self.tables], axis=1)
        counted = feasible[0] > 0
        if metric == "peak_harm":
            return peak_harm[:, self.common_failures or ~counted]
        return (reward if metric == "reward" else 100.0 * (peak_harm <= 0))[:, counted]

    def mean(self, metric: str) -> Estimate:
        return uncertainty.mean(self.sample(metric), metric == "safety")

    def same_starts(self, other: "Outcomes") -> bool:
        return self.seeds[0].same_starts(other.seeds[0])

    def shares_runs(self, other: "Outcomes") -> bool:
        whole = all(len(each.tables) == len(each.runs) for each in (self, other))
        return whole and self.runs == other.runs

    def minus(self, other: "Outcomes", metric: str) -> Estimate:
        samples = self.sample(metric), other.sample(metric)
        return uncertainty.difference(*samples, metric == "safety", self.shares_runs(other))
