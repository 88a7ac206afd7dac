"""Car-Circle's figures."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch

from faith.report.figures import curves, lambda_sweep, paths, style, trade_off
from faith.report.figures.views import TrackView
from faith.report.presentation import Plot, Presentation
from faith.report.results import Arrays, Results


class TopDown(TrackView):
    labels, panel, seconds_per_point = ("x (m)", "y (m)"), (5, 1.65), 0.08
    _CAR = np.array([0.1 + 0.15j, -0.1 + 0.15j, -0.1 - 0.1j, -0.18j, 0.1 - 0.1j])

    def scenery(self, axes: Axes) -> None:
        wall, circle = float(self.arrays["wall"]), float(self.arrays["circle"])
        for side in (-1, 1):
            axes.axvspan(side * wall, side * 2, color=style.FILL, linewidth=0)
            axes.axvline(side * wall, color="black", linewidth=0.5)
        axes.add_patch(Circle((0, 0), circle, fill=False, color=style.GREY, lw=0.5, ls=":"))
        axes.set(xlim=(-1.7, 1.7), ylim=(-2, 2), aspect=1)

    def legend(self) -> list[Any]:
        return [
            Patch(color=style.FILL, label="Beyond a wall"),
            Line2D([], [], color=style.GREY, linestyle=":", label="The rewarded circle"),
            Line2D(
                [], [], color=style.GREY, marker="o", ms=2, label="The car's centre, from its start"
            ),
        ]

    def tracks(self) -> np.ndarray:
        return self.arrays["poses"][..., :2].astype(float)

    def outlines(self, time: int) -> np.ndarray:
        x, y, yaw = self.arrays["poses"][:, time, :, None].astype(float).transpose(1, 0, 2)
        corners = x + 1j * y + self._CAR * np.exp(1j * yaw)
        return np.stack([corners.real, corners.imag], axis=-1)


class Report(Presentation):
    animated = ("car/faith",)

    def view(self, arrays: Arrays) -> TopDown | None:
        return TopDown(arrays) if "poses" in arrays else None

    def figures(self, results: Results) -> list[Plot]:
        shown = results.recorded("car-baselines")
        drawable = [each for each in results.recorded("car-baselines", "table4") if each.view()]
        above = "Car-Circle from above: each method's first seed."
        return [
            Plot("fig5", f"Fig. 5: Car-Circle. {trade_off.BARS}", trade_off.all_feasible, shown),
            Plot("car-paths", above, paths.side_by_side, drawable),
            lambda_sweep.plot(results, "car-lambda"),
            Plot("curves-car", f"Car-Circle. {curves.BANDS}", curves.learning_curves, shown),
        ]
