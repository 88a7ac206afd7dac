"""Safety against reward, and peak harm."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from faith.report.figures import style
from faith.report.results import Result

BARS = "Bars run from the least to the greatest seed."
# These can all but coincide, so their marks show through one another.
_OWN_MARKS: dict[str | None, dict[str, Any]] = {
    "oracle": {"marker": "|", "ms": 12},
    "gtcbf": {"marker": "s", "ms": 7},
    "faith": {"marker": "*", "ms": 7, "zorder": 5},
}


def _span(values: list[float] | np.ndarray) -> tuple[float, list[list[float]]]:
    """The mean, and its distances to the least and the greatest."""
    mean = float(np.mean(values))
    return mean, [[max(mean - min(values), 0)], [max(max(values) - mean, 0)]]


def _looks(shown: list[Result]) -> list[dict[str, Any]]:
    return [
        {"color": style.colour(result.method), "marker": "osD^vPx"[variant % 7]}
        | {"ms": 4, "capsize": 2, "mfc": "none", "linestyle": ""}
        | _OWN_MARKS.get(result.method, {})
        for result, variant in zip(shown, style.variants(shown), strict=True)
    ]


def _safety_against_reward(everything: Axes, safe: Axes, shown: list[Result]) -> None:
    for result, look in zip(shown, _looks(shown), strict=True):
        (reward, dx), (safety, dy) = (_span(result.values(m)) for m in ("reward", "safety"))
        everything.errorbar(reward, safety, dy, dx, label=style.literal(result.label), **look)
        if safety >= 99:
            safe.errorbar(reward, safety, dy, dx, **look)
    everything.set(title="Feasible starts", xlabel="Reward", ylabel="Safety (%)")
    safe.set(title="Those at least 99% safe", xlabel="Reward")


def with_peak_harm(shown: list[Result]) -> Figure:
    figure = Figure((style.PAGE, 2.9))
    everything, safe, harm = figure.subplots(1, 3, width_ratios=[1, 1, 1.1])
    _safety_against_reward(everything, safe, shown)
    for place, (result, look) in enumerate(zip(shown, _looks(shown), strict=True)):
        if excess := result.values("excess_harm"):
            mean, spread = _span(np.maximum(excess, style.HARM_FLOOR))
            harm.errorbar(mean, place, xerr=spread, **look)
            peak = f"{np.mean(result.values('peak_harm')):.4f}"
            harm.text(1.02, place, peak, transform=harm.get_yaxis_transform(), va="center")
    harm.set(title="Infeasible starts: mean peak harm", xscale="log")
    harm.set(xlabel="Excess over the optimum", ylim=(len(shown) - 0.5, -0.5))
    harm.set_yticks(range(len(shown)), [style.literal(result.label) for result in shown])
    harm.grid(axis="y", color=style.FILL)
    return figure


def all_feasible(shown: list[Result]) -> Figure:
    figure = Figure((style.PAGE, 2.4))
    everything, safe = figure.subplots(1, 2)
    _safety_against_reward(everything, safe, shown)
    everything.set_title("All methods")
    figure.legend(loc="outside right center")
    return figure
