"""The double integrator's figures, and the history of a tuning study."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from faith.harness import record, storage
from faith.report import style
from faith.report.results import Result, Results

Arrays = dict[str, np.ndarray]

FEASIBLE_FILL = "#E4E4E4"
HARM_FLOOR = 1e-8
"""Logarithmic axes draw anything smaller here."""


_AT_THE_OPTIMUM: dict[str, dict[str, Any]] = {
    "oracle": {"marker": "|", "ms": 12},
    "gtcbf": {"marker": "s", "ms": 7},
    "faith": {"marker": "*", "ms": 7, "zorder": 5},
}


def _colour(result: Result) -> str:
    return style.METHOD_COLOURS.get(result.row.method or "", style.GREY)


def _span(values: list[float] | np.ndarray) -> tuple[float, list[list[float]]]:
    """The mean, and its distances to the least and the greatest."""
    mean = float(np.mean(values))
    return mean, [[max(mean - min(values), 0)], [max(max(values) - mean, 0)]]


def _trade_off(shown: list[Result]) -> Figure:
    figure = Figure((style.PAGE, 2.9))
    everything, safe, harm = figure.subplots(1, 3, width_ratios=[1, 1, 1.1])
    markers: dict[str, list[str]] = {}
    for place, result in enumerate(shown):
        colour = _colour(result)
        unused = markers.setdefault(colour, list("Pv^Dso"))
        look: dict[str, Any] = {
            "color": colour,
            "marker": unused.pop() if unused else "x",
            "ms": 4,
            "capsize": 2,
        }
        # These three all but coincide, so they get marks that show through one another.
        look |= _AT_THE_OPTIMUM.get(result.row.method or "", {})
        (reward, dx), (safety, dy) = (_span(result.values(m)) for m in ("reward", "safety"))
        everything.errorbar(reward, safety, dy, dx, mfc="none", **look)
        if safety >= 99:
            safe.errorbar(reward, safety, dy, dx, mfc="none", **look)
        if excess := result.values("excess_harm"):
            mean, spread = _span(np.maximum(excess, HARM_FLOOR))
            harm.errorbar(mean, place, xerr=spread, mfc="none", **look)
            peak = f"{np.mean(result.values('peak_harm')):.4f}"
            harm.text(1.02, place, peak, transform=harm.get_yaxis_transform(), va="center")
    everything.set(title="Feasible starts", xlabel="Reward", ylabel="Safety (%)")
    safe.set(title="Those at least 99% safe", xlabel="Reward")
    harm.set(title="Infeasible starts: mean peak harm", xscale="log")
    harm.set(xlabel="Excess over the optimum", ylim=(len(shown) - 0.5, -0.5))
    harm.set_yticks(range(len(shown)), [style.literal(result.label) for result in shown])
    harm.grid(axis="y", color=FEASIBLE_FILL)
    return figure


def _phase_plane(axes: Axes, title: str, arrays: Arrays, colour: str) -> None:
    grid = arrays["position"], arrays["velocity"]
    axes.contourf(*grid, arrays["feasible"].T, [0.5, 1.5], colors=[FEASIBLE_FILL])
    if "learned_feasible" in arrays and arrays["learned_feasible"].any():
        axes.contour(*grid, arrays["learned_feasible"].T, [0.5], colors="black", linewidths=0.6)
    for wall in (-1, 1):
        axes.axvline(wall, color=style.GREY, linewidth=0.5, linestyle=":")
    for path, feasible in zip(arrays["paths"], arrays["start_feasible"], strict=True):
        axes.plot(*path.T, "-" if feasible else "--", color=colour, marker="o", markevery=[0], ms=2)
    axes.set(title=style.literal(title), xlim=(-2.3, 2.3), ylim=(-2.2, 2.2))


def _label_phase_planes(figure: Figure, columns: int) -> None:
    for axes in figure.axes:
        axes.set(xlabel="Position", ylabel="Velocity")
        axes.label_outer()
    handles = [
        Patch(color=FEASIBLE_FILL, label="Analytic feasible set"),
        Patch(fill=False, linewidth=0.6, label="Learned feasible set"),
        Line2D([], [], color=style.GREY, label="From a feasible start"),
        Line2D([], [], color=style.GREY, linestyle="--", label="From an infeasible start"),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=columns)


def _phase_planes(shown: list[Result]) -> Figure:
    lines = math.ceil(len(shown) / 4)
    figure = Figure((style.PAGE, 0.4 + 1.5 * lines))
    for place, result in enumerate(shown, start=1):
        arrays = result.arrays(min(result.by_seed))
        if arrays:
            _phase_plane(figure.add_subplot(lines, 4, place), result.label, arrays, _colour(result))
    _label_phase_planes(figure, 4)
    return figure


def plot_controller(name: str, arrays: Arrays, path: Path) -> None:
    figure = Figure((5, 4))
    _phase_plane(figure.subplots(), name, arrays, style.BLUE)
    _label_phase_planes(figure, 2)
    style.save(figure, path)


def _excess_against_lambda(reference: Result, filters: list[Result]) -> Figure:
    """`reference`'s critics with exact minimisers of the filter loss, and each learned filter."""
    figure = Figure((style.PAGE, 2.5))
    critics = [a for seed in reference.by_seed if "lambdas" in (a := reference.arrays(seed))]
    for index, (axes, title) in enumerate(
        zip(figure.subplots(1, 2, sharey=True), ("Mean", "Greatest"), strict=True)
    ):
        for arrays in critics:
            weights, exact = (
                arrays["lambdas"],
                np.maximum(arrays["exact_excess"][index], HARM_FLOOR),
            )
            axes.loglog(weights, 4 / weights, "--", color="black", label="Bound, diam(A)² / λ")
            axes.loglog(weights, exact, color=style.SKY, label="Exact minimiser of the loss")
        for result in filters:
            for seed, metrics in result.by_seed.items():
                if (learned := result.arrays(seed).get("learned_excess")) is not None:
                    point = metrics["lambda_max"], max(learned[index], HARM_FLOOR)
                    axes.loglog(*point, "o", color=style.BLUE, ms=3, label="Learned filter")
        axes.set(title=f"{title} over the states that accept no action", xlabel="λ")
    first = figure.axes[0]
    first.set_ylabel("Excess predicted harm, Q − min Q")
    by_label = dict(zip(*reversed(first.get_legend_handles_labels()), strict=True))
    first.legend(by_label.values(), by_label.keys())
    return figure


def _study(axes: Axes, summary: dict[str, Any]) -> None:
    looks = {
        "Meets the constraints": ("o", style.BLUE),
        "Breaks them": ("s", style.ORANGE),
        "Pruned": ("x", style.GREY),
    }
    points: dict[str, list[tuple[int, float]]] = {kind: [] for kind in looks}
    for number, trial in enumerate(summary["history"]):
        if "scores" in trial:
            kind = list(looks)[2 if trial["state"] == "pruned" else not trial["meets_constraints"]]
            points[kind].append((number, trial["scores"]["reward"]))
    for kind, (marker, colour) in looks.items():
        axes.plot(*np.reshape(points[kind], (-1, 2)).T, marker, color=colour, ms=3, label=kind)
    best = summary["winner"], summary["history"][summary["winner"]]["scores"]["reward"]
    axes.plot(*best, "o", color="black", mfc="none", ms=8, label="Winner")
    axes.set(title=summary["experiment"], xlabel="Trial")
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]


def _studies(summaries: list[dict[str, Any]]) -> Figure:
    figure = Figure((style.PAGE, 2.2))
    for axes, summary in zip(
        figure.subplots(1, len(summaries), squeeze=False)[0], summaries, strict=True
    ):
        _study(axes, summary)
    figure.axes[0].set_ylabel("Validation reward")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def plot_study(summary: dict[str, Any], path: Path) -> None:
    style.save(_studies([summary]), path)


def draw_all(results: Results, folder: Path) -> None:
    """A figure with nothing recorded to show is left out."""
    folder.mkdir(parents=True, exist_ok=True)
    figures = {}
    if compared := [result for result in results.of_table("baselines") if result.by_seed]:
        figures["fig3"], figures["fig4"] = _trade_off(compared), _phase_planes(compared)
    if (faith := results.all["di/faith"]).by_seed:
        sweep = [faith, *(r for name, r in results.all.items() if name.startswith("di/lambda-"))]
        figures["excess-harm"] = _excess_against_lambda(faith, sweep)
    if summaries := [storage.read_json(path) for path in sorted(record.TUNING.rglob("*.json"))]:
        figures["tuning"] = _studies(summaries)
    for name, figure in figures.items():
        for ending in ("png", "pdf"):
            style.save(figure, folder / f"{name}.{ending}")
