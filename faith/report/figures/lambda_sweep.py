"""Safety, reward and harm as the filter loss's λ goes over decades."""

import numpy as np
from matplotlib.figure import Figure

from faith.report.figures import style
from faith.report.presentation import Plot
from faith.report.results import Result, Results


def _harm(result: Result) -> tuple[str, list[float]]:
    if peaks := result.values("peak_harm"):
        return "Peak harm, infeasible starts", peaks
    return "Greatest h of any episode", [table[:, 2].max() for table in result.outcomes.tables]


def against_lambda(shown: list[Result]) -> Figure:
    figure = Figure((style.PAGE, 2.1))
    shown = sorted(shown, key=lambda result: result.values("lambda_max"))
    panels = {
        "Safety (%)": [result.values("safety") for result in shown],
        "Reward": [result.values("reward") for result in shown],
        _harm(shown[0])[0]: [_harm(result)[1] for result in shown],
    }
    weights = [result.values("lambda_max") for result in shown]
    for axes, (title, values) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        axes.plot(*([np.mean(row) for row in each] for each in (weights, values)), color=style.BLUE)
        axes.plot(*map(np.concatenate, (weights, values)), "o", color=style.BLUE, ms=3, mfc="none")
        axes.set(title=title, xlabel="λ", xscale="log")
    return figure


def plot(results: Results, table: str) -> Plot:
    title = results.tables.get(table, {}).get("title")
    caption = f"{title}. Each mark is a seed, and the line is their mean."
    return Plot(table, caption, against_lambda, results.recorded(table))
