"""How the benchmark's episodes are drawn. No graphics driver is needed."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch

from faith.report.figures import style
from faith.report.figures.views import Animation, TrackView, View


class Limbs(View):
    """A camera that follows the robot, over marks a metre apart. A violation shows in red."""

    HALF_WIDTH, INCHES = 2.0, 2.4

    def animation(self, title: str, colour: str) -> Animation:
        figure = Figure((self.INCHES, self.INCHES * 0.75), dpi=100)
        figure.set_layout_engine("none")
        axes = figure.add_axes(
            (0, 0, 1, 1), xlim=(-self.HALF_WIDTH, self.HALF_WIDTH), ylim=(-1.2, 1.8)
        )
        axes.set_axis_off()
        figure.suptitle(style.literal(title))
        points_a_metre = 72 * self.INCHES / (2 * self.HALF_WIDTH)
        marks = LineCollection([], colors=style.GREY, linewidths=0.5)
        robot = LineCollection([], linewidths=2 * points_a_metre * self.arrays["radii"])
        robot.set_capstyle("round")
        for artist in (marks, robot):
            axes.add_collection(artist, autolim=False)

        def frames() -> Iterator[list]:
            for ends, harm in zip(
                self.arrays["ends"].astype(float), self.arrays["harm"], strict=True
            ):
                along, aside, _ = ends.mean((0, 1))
                places = np.arange(-2, 3) - along % 1
                marks.set_segments([[(x, -0.5), (x, 0.5)] for x in places])
                # Seen from above and to one side, so that flat robots show too.
                x, y, z = np.moveaxis(ends - (along, aside, 0), -1, 0)
                robot.set_segments(list(np.stack([x, z + y / 2], -1)))
                robot.set_color(style.VERMILION if harm > 0 else colour)
                yield [marks, robot]

        return Animation(figure, frames(), float(self.arrays["seconds_apart"]))

    def still(self, title: str, colour: str) -> Figure:
        figure, frames, _ = self.animation(title, colour)
        list(frames)  # which leaves the last one
        return figure


class AmongHazards(TrackView):
    labels, panel, seconds_per_point = ("x (m)", "y (m)"), (4, 1.8), 0.08
    _ROBOT = np.array([0.15, -0.08 + 0.08j, -0.08 - 0.08j])
    _GOAL = 0.07 * np.exp(2j * np.pi * np.arange(24) / 24)

    def scenery(self, axes: Axes) -> None:
        for centre in self.arrays["hazards"]:
            axes.add_patch(Circle(centre, 0.2, color=style.FILL, linewidth=0))
        axes.set(xlim=(-1.7, 1.7), ylim=(-1.7, 1.7), aspect=1)

    def legend(self) -> list[Any]:
        return [Patch(color=style.FILL, label="Hazard")]

    def tracks(self) -> np.ndarray:
        return self.arrays["poses"][None, :, :2].astype(float)

    def outlines(self, time: int) -> np.ndarray:
        x, y, heading = self.arrays["poses"][time].astype(float)
        robot = np.repeat(x + 1j * y + self._ROBOT * np.exp(1j * heading), len(self._GOAL) // 3)
        goal = complex(*self.arrays["goals"][time]) + self._GOAL
        corners = np.stack([robot, goal])
        return np.stack([corners.real, corners.imag], axis=-1)
