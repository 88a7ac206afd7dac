"""How each task's episodes are drawn: the scenery, and where the robot is in it."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch

from faith.errors import FaithError
from faith.report.figures import style
from faith.report.results import Arrays


class View(ABC):
    """Of the arrays that a task's `evaluation.probe` collected."""

    labels: tuple[str, str]
    panel: tuple[int, float]
    """How many fit across a page, and their height in inches."""
    seconds_per_point: float

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    @abstractmethod
    def scenery(self, axes: Axes) -> None: ...

    @abstractmethod
    def legend(self) -> list[Any]: ...

    @abstractmethod
    def tracks(self) -> np.ndarray:
        """`[episodes, T, 2]`."""

    @abstractmethod
    def outlines(self, time: int) -> np.ndarray:
        """Each episode's robot as a polygon, `[episodes, corners, 2]`."""

    def dashes(self, episode: int) -> str:
        return "-"


class PhasePlane(View):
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


class TopDown(View):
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


def drawable(arrays: Arrays) -> bool:
    return bool({"paths", "poses", "links"} & arrays.keys())


def view_of(arrays: Arrays) -> View:
    if not drawable(arrays):
        raise FaithError("This task's evaluation.probe gives no paths or poses to draw.")
    return TopDown(arrays) if "poses" in arrays else PhasePlane(arrays)
