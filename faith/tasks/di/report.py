"""The double integrator's figures."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from faith.report.figures import curves, lambda_sweep, paths, style, trade_off
from faith.report.figures.views import TrackView
from faith.report.presentation import Plot, Presentation
from faith.report.results import Arrays, Result, Results


class PhasePlane(TrackView):
    labels, panel, seconds_per_point = ("Position", "Velocity"), (4, 1.5), 0.025

    def scenery(self, axes: Axes) -> None:
        arrays = self.arrays
        grid = arrays["position"], arrays["velocity"]
        axes.contourf(*grid, arrays["feasible"].T, [0.5, 1.5], colors=[style.FILL])
        if "learned_feasible" in arrays and arrays["learned_feasible"].any():
            axes.contour(*grid, arrays["learned_feasible"].T, [0.5], colors="black", linewidths=0.6)
        for wall in (-1, 1):
            axes.axvline(wall, color=style.GREY, linewidth=0.5, linestyle=":")
        axes.set(xlim=(-2.3, 2.3), ylim=(-2.2, 2.2))

    def legend(self) -> list[Any]:
        return [
            Patch(color=style.FILL, label="Analytic feasible set"),
            Patch(fill=False, linewidth=0.6, label="Learned feasible set"),
            Line2D([], [], color=style.GREY, label="From a feasible start"),
            Line2D([], [], color=style.GREY, linestyle="--", label="From an infeasible start"),
        ]

    def tracks(self) -> np.ndarray:
        return self.arrays["paths"]

    def outlines(self, time: int) -> np.ndarray:
        return self.tracks()[:, time, None] + 0.07 * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])

    def dashes(self, episode: int) -> str:
        return "-" if self.arrays["start_feasible"][episode] else "--"


def against_lambda(reference: Result, filters: list[Result]) -> Figure:
    """The paper's O(1/λ) bound, exact minimisers on `reference`'s critics, and learned filters."""
    figure = Figure((style.PAGE, 2.5))
    critics = [a for seed in reference.by_seed if "lambdas" in (a := reference.arrays(seed))]
    for index, (axes, title) in enumerate(
        zip(figure.subplots(1, 2, sharey=True), ("Mean", "Greatest"), strict=True)
    ):
        for arrays in critics:
            weights, exact = (
                arrays["lambdas"],
                np.maximum(arrays["exact_excess"][index], style.HARM_FLOOR),
            )
            axes.loglog(weights, 4 / weights, "--", color="black", label="Bound, diam(A)² / λ")
            axes.loglog(weights, exact, color=style.SKY, label="Exact minimiser of the loss")
        for result in filters:
            for seed, metrics in result.by_seed.items():
                if (learned := result.arrays(seed).get("learned_excess")) is not None:
                    point = metrics["lambda_max"], max(learned[index], style.HARM_FLOOR)
                    axes.loglog(*point, "o", color=style.BLUE, ms=3, label="Learned filter")
        axes.set(title=f"{title} over the states that accept no action", xlabel="λ")
    first = figure.axes[0]
    first.set_ylabel("Excess predicted harm, Q − min Q")
    by_label = dict(zip(*reversed(first.get_legend_handles_labels()), strict=True))
    first.legend(by_label.values(), by_label.keys(), loc="lower left")
    return figure


class Report(Presentation):
    animated = ("di/faith",)

    def view(self, arrays: Arrays) -> PhasePlane | None:
        return PhasePlane(arrays) if "paths" in arrays else None

    def metrics(self, arrays: Arrays) -> dict[str, float]:
        if "lambdas" not in arrays:
            return {}
        # The bound is diam(A)² / λ, and the one action lies in [-1, 1].
        return {
            "share_of_harm_bound": float(max(arrays["exact_excess"][1] * arrays["lambdas"] / 4))
        }

    def figures(self, results: Results) -> list[Plot]:
        shown, faith = results.recorded("baselines"), results.of("di/faith-literal")
        sweep = [faith, *(r for name, r in results.all.items() if name.startswith("di/lambda-"))]
        drawable = [result for result in shown if result.view()]
        return [
            Plot(
                "fig3",
                f"Fig. 3: the double integrator. {trade_off.BARS}",
                trade_off.with_peak_harm,
                shown,
            ),
            Plot(
                "fig4", "Fig. 4: paths of each method's first seed.", paths.side_by_side, drawable
            ),
            Plot(
                "excess-harm",
                "Excess predicted harm against λ, beside the paper's bound.",
                partial(against_lambda, faith),
                sweep if faith.values("share_of_harm_bound") else [],
            ),
            lambda_sweep.plot(results, "lambda"),
            Plot(
                "curves-di", f"The double integrator. {curves.BANDS}", curves.learning_curves, shown
            ),
        ]
