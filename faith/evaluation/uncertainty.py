"""Sampling noise from two sources: the training seeds, and the draw of starts.

A sample is `[seeds, starts]`. Every seed meets the same starts, so more seeds do not average the
second source away.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, stdtrit

CONFIDENCE = 0.95
ANY, RATE, RATE_DIFFERENCE = (-math.inf, math.inf), (0.0, 100.0), (-100.0, 100.0)

# Imagined starts that enter a rate's variance, which a run with no violation would put at zero:
# Agresti and Coull's for one rate, Bonett and Price's for a paired difference.
_FOR_A_RATE, _FOR_PAIRED_RATES = (0, 0, 100, 100), (-100, 100)


class Noise(NamedTuple):
    variance: float
    freedom: float


@dataclass(frozen=True)
class Estimate:
    value: float
    from_seeds: tuple[Noise, ...] = ()
    from_starts: tuple[Noise, ...] = ()
    limits: tuple[float, float] = ANY
    """What the true value can be."""

    @property
    def reach(self) -> float:
        """Half the width of the interval: Student's t, at Welch and Satterthwaite's freedom."""
        parts = [part for part in (*self.from_seeds, *self.from_starts) if part.variance > 0]
        if not parts:
            return 0.0
        variance = sum(part.variance for part in parts)
        freedom = 1 / sum((part.variance / variance) ** 2 / part.freedom for part in parts)
        return float(stdtrit(freedom, (1 + CONFIDENCE) / 2)) * variance**0.5

    @property
    def interval(self) -> tuple[float, float]:
        least, most = self.limits
        return max(self.value - self.reach, least), min(self.value + self.reach, most)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The difference of two independent estimates."""
        return Estimate(
            self.value - other.value,
            self.from_seeds + other.from_seeds,
            self.from_starts + other.from_starts,
        )


def noise_of_mean(deviation: float, count: float) -> tuple[Noise, ...]:
    return (Noise(deviation**2 / count, count - 1),) if count > 1 else ()


def _noise(values: np.ndarray, imagined: Sequence[float] = ()) -> tuple[Noise, ...]:
    if len(values) < 2:
        return ()
    return noise_of_mean(float(np.append(values, imagined).std(ddof=1)), len(values))


def noise_of_rate(percent: float, starts: float) -> tuple[Noise, ...]:
    adjusted = (percent * starts + sum(_FOR_A_RATE)) / (starts + len(_FOR_A_RATE))
    return noise_of_mean((adjusted * (100 - adjusted)) ** 0.5, starts)


def mean(sample: np.ndarray, rate: bool = False) -> Estimate:
    from_starts = _noise(sample.mean(0), _FOR_A_RATE * rate)
    return Estimate(
        float(sample.mean()), _noise(sample.mean(1)), from_starts, RATE if rate else ANY
    )


def difference(
    first: np.ndarray, second: np.ndarray, rate: bool = False, same_runs: bool = False
) -> Estimate:
    """`first` − `second`, paired start by start, and with `same_runs` also seed by seed."""
    by_seed = first.mean(1), second.mean(1)
    return Estimate(
        float(first.mean() - second.mean()),
        _noise(np.subtract(*by_seed)) if same_runs else _noise(by_seed[0]) + _noise(by_seed[1]),
        _noise(first.mean(0) - second.mean(0), _FOR_PAIRED_RATES * rate),
        RATE_DIFFERENCE if rate else ANY,
    )


def safety_lower_bound(safe: int, episodes: int, risk: float = 1 - CONFIDENCE) -> float:
    """The exact one-sided (Clopper-Pearson) bound on the safety rate, in percent."""
    return 100 * float(betaincinv(safe, episodes - safe + 1, risk)) if safe else 0.0


def interquartile_mean(tasks: Sequence[np.ndarray]) -> tuple[float, tuple[float, float] | None]:
    """Of every task's runs, with an interval that resamples each task's (Agarwal et al., 2021)."""
    from scipy.stats import bootstrap, trim_mean  # slow to import

    def pooled(*runs: np.ndarray, axis: int = -1) -> np.ndarray:
        return trim_mean(np.concatenate(runs, axis), 0.25, axis)

    if min(map(len, tasks)) < 2:
        return float(pooled(*tasks)), None
    found = bootstrap(tasks, pooled, confidence_level=CONFIDENCE, method="percentile", rng=0)
    return float(pooled(*tasks)), tuple(map(float, found.confidence_interval))  # type: ignore[return-value]
