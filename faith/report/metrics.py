"""How each metric is named and printed, and which way is better."""

import statistics
from collections.abc import Sequence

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
    "false_safe_rate": ("False safe %", 4),
    "intervention_rate": ("Intervenes %", 1),
    "intervention_size": ("By", 3),
    "shield_microseconds": ("μs a call", 0),
}
AUDIT = {
    "audit_safety": ("Audit safety %", 4),
    "audit_safety_lower_bound": ("Audit safety % at least", 4),
}
STOCK = {
    "stock_safety": ("Stock safety %", 2),
    "stock_reward": ("Stock reward", 2),
    "stock_starts_port_reward": ("Port reward, same starts", 2),
}
GAUGES = {
    "tracking_error": ("Tracking error, m/s", 3),
    "falls": ("Falls %", 2),
    "head_impact": ("Head impact, N", 1),
    "hand_impact": ("Hand impact, N", 1),
}
UNDER_STUDY = {
    "light_push_falls": ("Falls %, light push", 2),
    "light_push_tracking_error": ("Tracking error, light push", 3),
    "critic_bias": ("Critic's bias, m", 3),
    "critic_error": ("Critic's error, m", 3),
}
_OTHERS = {
    "feasible_episodes": ("Feasible starts", 0),
    "share_of_harm_bound": ("Share of the bound", 2),
    "common_failures": ("Common failures", 0),
}
ISAACLAB = {
    "isaaclab_feasible_episodes": ("Episodes", 0),
    "isaaclab_safety": ("Isaac Lab safety %", 2),
    "isaaclab_same_starts_safety": ("MuJoCo, same starts", 2),
    "isaaclab_reward": ("Isaac Lab reward", 1),
    "isaaclab_same_starts_reward": ("MuJoCo, same starts", 1),
    "isaaclab_falls": ("Isaac Lab falls %", 2),
}
DEPLOYMENT = {
    "deployment_feasible_episodes": ("Episodes", 0),
    "deployment_safety": ("Safety %", 2),
    "deployment_safety_lower_bound": ("At least", 2),
    "deployment_same_starts_safety": ("Table, same starts", 2),
    "deployment_falls": ("Falls %", 2),
    "deployment_tracking_error": ("Tracking error, m/s", 3),
    "deployment_faulty_episodes": ("With a fault", 0),
}
LATENCY = {
    "deployment_latency_median": ("A control step, ms", 2),
    "deployment_latency_p99": ("Its 99th percentile", 2),
}
COLUMNS = OUTCOMES | EPISODES | DIAGNOSTICS | AUDIT | STOCK | GAUGES | UNDER_STUDY | _OTHERS
COLUMNS |= ISAACLAB | DEPLOYMENT | LATENCY
ABSENT = "n/a"

_LOWER_IS_BETTER = "peak_harm", "excess_harm", "reward_gap", "cost", "terminated", *GAUGES


def title(metric: str) -> str:
    return COLUMNS[metric][0]


def good_side(metric: str) -> int:
    return -1 if metric in _LOWER_IS_BETTER else 1


def resolution(metric: str) -> float:
    """Half the last digit that tables print."""
    return 10.0 ** -COLUMNS[metric][1] / 2


def number(value: float, metric: str, sign: str = "") -> str:
    return format(value, f"{sign}z.{COLUMNS[metric][1]}f")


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
