"""How a task's episodes are drawn."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from faith.report.figures import style
from faith.report.results import Arrays

FRAMES = 125


class Animation(NamedTuple):
    backdrop: Figure
    frames: Iterator[list]  # the artists to draw on it
    seconds_apart: float


class View(ABC):
    """Draws the arrays that a task's `evaluation.probe` collected."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    @abstractmethod
    def still(self, title: str, colour: str) -> Figure: ...

    @abstractmethod
    def animation(self, title: str, colour: str) -> Animation: ...


class TrackView(View):
    """Several episodes at once, as tracks in a plane."""

    labels: tuple[str, str]
    panel: tuple[int, float]
    """How many fit across a page, and their height in inches."""
    seconds_per_point: float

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

    def _backdrop(self, axes: Axes, title: str) -> None:
        self.scenery(axes)
        axes.set(title=style.literal(title), xlabel=self.labels[0], ylabel=self.labels[1])

    def draw(self, axes: Axes, title: str, colour: str) -> None:
        self._backdrop(axes, title)
        for episode, track in enumerate(self.tracks()):
            look = {"marker": "o", "markevery": [0], "ms": 2, "linewidth": 0.7}
            axes.plot(*track.T, self.dashes(episode), color=colour, **look)  # type: ignore[arg-type]

    def still(self, title: str, colour: str) -> Figure:
        figure = Figure((5, 4))
        self.draw(figure.subplots(), title, colour)
        figure.legend(handles=self.legend(), loc="outside lower center", ncols=2)
        return figure

    def animation(self, title: str, colour: str) -> Animation:
        figure, tracks = Figure((3.2, 3.4), dpi=120), self.tracks()
        self._backdrop(axes := figure.subplots(), title)
        stride = math.ceil(tracks.shape[1] / FRAMES)

        def frames() -> Iterator[list]:
            dashes = [self.dashes(episode) for episode in range(len(tracks))]
            trails = LineCollection([], colors=colour, linewidths=0.6, alpha=0.5, linestyles=dashes)
            robots = PolyCollection([], facecolors=colour, edgecolors="black", linewidths=0.5)
            for artist in (trails, robots):
                axes.add_collection(artist, autolim=False)
            for time in range(0, tracks.shape[1], stride):
                trails.set_segments(list(tracks[:, : time + 1]))
                robots.set_verts(list(self.outlines(time)))
                yield [trails, robots]

        return Animation(figure, frames(), stride * self.seconds_per_point)
