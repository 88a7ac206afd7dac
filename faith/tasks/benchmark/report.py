"""The benchmark's tables and figures."""

from collections import defaultdict
from functools import partial

import numpy as np

from faith.evaluation.uncertainty import interquartile_mean
from faith.report.figures import curves
from faith.report.formats import Table
from faith.report.metrics import ABSENT, cell, title
from faith.report.presentation import Plot, Presentation
from faith.report.results import Arrays, Result, Results
from faith.tasks.benchmark import STOCK_IDS
from faith.tasks.benchmark.published import PUBLISHED
from faith.tasks.benchmark.views import AmongHazards, Limbs

METRICS = "real_reward", "real_cost", "real_safety", "real_terminated", "training_violations"
PANELS = {"train/reward": "Training reward", "train/cost": "Cost of a training episode"}


def _beside_the_published(shown: list[Result], caption: str) -> Table:
    rows, names = [], []
    for task, published in PUBLISHED.items():
        for result in (each for each in shown if each.row.env == task):
            seeds = len(result.values("real_reward"))
            cells = [cell(result.values(m), m) if seeds else "not run" for m in METRICS]
            rows.append([task, result.label, str(seeds), *cells])
            names.append(result.row.name)
        for method, reward, cost in published:
            cells = [f"{reward:g}", f"{cost:g}" if cost else "at most 1", *[ABSENT] * 3]
            rows.append([task, f"Published: {method}", ABSENT, *cells])
            names.append("")
    note = (
        "Each seed's ONNX export in the unmodified Safety-Gymnasium; mean ± sample standard "
        "deviation over seeds. Cost is an episode's violating steps. Published figures are "
        "OmniSafe's, at a cost limit of 25, after 10M steps (SAC: 1M, and 3M on point-goal)."
    )
    return Table(caption, ["Task", "Method", "Seeds", *map(title, METRICS)], rows, note, names)


def _across_tasks(shown: list[Result]) -> Table:
    by_method: dict[str, list[Result]] = defaultdict(list)
    for result in (each for each in shown if each.values("real_reward")):
        by_method[result.row.label].append(result)

    def pooled(runs: list[np.ndarray]) -> str:
        value, interval = interquartile_mean(runs)
        return f"{value:.3f}" + (" ({:.3f} to {:.3f})".format(*interval) if interval else "")

    rows = [
        [
            label + " (stale)" * any(each.state == "stale" for each in results),
            str(len(results)),
            pooled(
                [
                    np.array(r.values("real_reward")) / PUBLISHED[r.row.env][0].reward
                    for r in results
                ]
            ),
            pooled([np.array(r.values("real_cost")) for r in results]),
        ]
        for label, results in by_method.items()
    ]
    note = (
        "Interquartile means over the recorded runs. Intervals are at 95%, from a bootstrap of "
        "each task's seeds, and need two of every task. Compare methods that have the same tasks."
    )
    headers = ["Method", "Tasks", "Reward over the best published", "Cost"]
    return Table("Safety-Gymnasium across tasks", headers, rows, note)


class Report(Presentation):
    animated = tuple(f"{task}/faith" for task in STOCK_IDS)

    def view(self, arrays: Arrays) -> Limbs | AmongHazards | None:
        return Limbs(arrays) if "ends" in arrays else AmongHazards(arrays) if arrays else None

    def figures(self, results: Results) -> list[Plot]:
        shown, draw = results.recorded("benchmark"), partial(curves.learning_curves, panels=PANELS)
        return [
            Plot(
                f"curves-{task}",
                f"{name}. {curves.BANDS}",
                draw,
                [r for r in shown if r.row.env == task],
            )
            for task, name in STOCK_IDS.items()
        ]

    def tables(self, results: Results) -> dict[str, Table]:
        if "benchmark" not in results.tables:
            return {}
        shown, caption = results.of_table("benchmark"), results.tables["benchmark"]["title"]
        return {
            "benchmark": _beside_the_published(shown, caption),
            "benchmark-summary": _across_tasks(shown),
        }
