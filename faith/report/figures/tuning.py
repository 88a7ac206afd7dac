"""The trials of `faith tune`."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from faith.report.figures import style

ACROSS = 4


def _history(axes: Axes, summary: dict[str, Any]) -> None:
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


def histories(summaries: list[dict[str, Any]]) -> Figure:
    lines, across = math.ceil(len(summaries) / ACROSS), min(len(summaries), ACROSS)
    figure = Figure((style.PAGE, 0.4 + 1.7 * lines))
    for place, summary in enumerate(summaries):
        axes = figure.add_subplot(lines, across, place + 1)
        _history(axes, summary)
        axes.set_ylabel("" if place % across else "Validation reward")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
