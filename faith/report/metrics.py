"""How each metric is named and printed, and which way is better."""

import statistics
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from faith.errors import FaithError, did_you_mean
from faith.runs.task import tasks

OUTCOMES = {
    "safety": ("Safety %", 2),
    "reward": ("Reward", 2),
    "reward_gap": ("Gap to oracle", 2),
    "peak_harm": ("Peak harm", 4),
    "excess_harm": ("Excess harm", 6),
}
EPISODES = {
    "cost": ("Cost", 3),
    "length": ("Length", 1),
    "terminated": ("Terminated %", 2),
    "success": ("Success %", 2),
    "training_violations": ("Training violations", 0),
}
DIAGNOSTICS = {
    "safety_lower_bound": ("Safety % at least", 3),
    "recovered": ("Recovered %", 2),
    "false_safe_rate": ("False safe %", 4),
    "intervention_rate": ("Intervenes %", 1),
    "intervention_size": ("By", 3),
    "shield_microseconds": ("μs a call", 0),
}
AUDIT = {
    "audit_safety": ("Audit safety %", 4),
    "audit_safety_lower_bound": ("Audit safety % at least", 4),
}
_OTHERS = {
    "feasible_episodes": ("Feasible starts", 0),
    "common_failures": ("Common failures", 0),
    "lambda_max": ("λ", 0),
    "deployed_microseconds": ("μs a deployed call", 1),
}
ABSENT = "n/a"

_LOWER_IS_BETTER = "peak_harm", "excess_harm", "reward_gap", "cost", "terminated"


def of_tasks(group: str) -> dict[str, Any]:
    """Every task's `gauges`, `per_seed`, `labels` or `notes`."""
    return {name: each for task in tasks().values() for name, each in getattr(task, group).items()}


def columns() -> dict[str, tuple[str, int]]:
    own = of_tasks("gauges") | of_tasks("per_seed") | of_tasks("labels")
    return OUTCOMES | EPISODES | DIAGNOSTICS | AUDIT | _OTHERS | own


def require_known(where: str, given: Iterable[str], known: Collection[str]) -> None:
    for metric in given:
        if metric not in known:
            hint = did_you_mean(metric, known)
            raise FaithError(f"{where} has the unknown metric '{metric}'.{hint}")


def title(metric: str) -> str:
    return columns()[metric][0]


def good_side(metric: str) -> int:
    return -1 if metric in (*_LOWER_IS_BETTER, *of_tasks("gauges")) else 1


def resolution(metric: str) -> float:
    """Half the last digit that tables print."""
    return 10.0 ** -columns()[metric][1] / 2


def number(value: float, metric: str, sign: str = "") -> str:
    return format(value, f"{sign}z.{columns()[metric][1]}f")


def cell(values: Sequence[float], metric: str) -> str:
    """Mean ± sample standard deviation."""
    if not values:
        return ABSENT
    mean = number(statistics.fmean(values), metric)
    if metric in ("reward", "cost") and float(mean) == 0 != statistics.fmean(values):
        return f"{statistics.fmean(values):.3g}"  # in small units, it must not read as none
    if "safety" in metric and float(mean) == 100 > min(values):  # 100 must mean no violation
        mean = number(100 - 2 * resolution(metric), metric)
    return f"{mean} ± {number(statistics.stdev(values), metric)}" if len(set(values)) > 1 else mean
