"""Episodes as still paths and as animations."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from PIL import Image

from faith.runs.gif import write_gif
from faith.tasks.g1 import figures
from faith.report.figures import style
from faith.report.figures.views import View, view_of
from faith.report.results import Arrays, Result

FRAMES = 125


def _backdrop(axes: Axes, title: str, view: View) -> None:
    view.scenery(axes)
    axes.set(title=style.literal(title), xlabel=view.labels[0], ylabel=view.labels[1])


def _panel(axes: Axes, title: str, view: View, colour: str) -> None:
    _backdrop(axes, title, view)
    for episode, track in enumerate(view.tracks()):
        look = {"marker": "o", "markevery": [0], "ms": 2, "linewidth": 0.7}
        axes.plot(*track.T, view.dashes(episode), color=colour, **look)  # type: ignore[arg-type]


def side_by_side(shown: list[Result]) -> Figure:
    """The first seed of each."""
    views = [view_of(result.arrays()) for result in shown]
    across, height = views[0].panel
    lines = math.ceil(len(shown) / across)
    figure = Figure((style.PAGE, 0.4 + height * lines))
    for place, (result, view) in enumerate(zip(shown, views, strict=True), start=1):
        axes = figure.add_subplot(lines, across, place)
        _panel(axes, result.label, view, style.colour(result.method))
        axes.label_outer()
    figure.legend(handles=views[0].legend(), loc="outside lower center", ncols=4)
    return figure


def plot_controller(name: str, arrays: Arrays, method: str | None, path: Path) -> None:
    if "links" in arrays:
        style.save(figures.from_above(name, arrays, method), path)
        return
    figure, view = Figure((5, 4)), view_of(arrays)
    _panel(figure.subplots(), name, view, style.colour(method))
    figure.legend(handles=view.legend(), loc="outside lower center", ncols=2)
    style.save(figure, path)


def _scenes(name: str, view: View, colour: str, stride: int) -> tuple[Figure, Iterator[list]]:
    """All the probe's episodes at once; they do not meet."""
    figure, tracks = Figure((3.2, 3.4), dpi=120), view.tracks()
    _backdrop(axes := figure.subplots(), name, view)

    def frames() -> Iterator[list]:
        dashes = [view.dashes(episode) for episode in range(len(tracks))]
        trails = LineCollection([], colors=colour, linewidths=0.6, alpha=0.5, linestyles=dashes)
        robots = PolyCollection([], facecolors=colour, edgecolors="black", linewidths=0.5)
        for artist in (trails, robots):
            axes.add_collection(artist, autolim=False)
        for time in range(0, tracks.shape[1], stride):
            trails.set_segments(list(tracks[:, : time + 1]))
            robots.set_verts(list(view.outlines(time)))
            yield [trails, robots]

    return figure, frames()


def animate(name: str, arrays: Arrays, method: str | None, path: Path) -> None:
    if "links" in arrays:
        figure, scenes = figures.scenes(name, arrays, method)
        seconds = float(arrays["times"][:2].max()) or 1
    else:
        view = view_of(arrays)
        stride = math.ceil(view.tracks().shape[1] / FRAMES)
        figure, scenes = _scenes(name, view, style.colour(method), stride)
        seconds = stride * view.seconds_per_point
    canvas, frames = FigureCanvasAgg(figure), []
    canvas.draw()
    still = canvas.copy_from_bbox(figure.bbox)
    for artists in scenes:
        canvas.restore_region(still)
        for artist in artists:
            figure.draw_artist(artist)
        frames.append(Image.fromarray(np.array(canvas.buffer_rgba())[..., :3]))
    palette = frames[-1].quantize(32)
    write_gif(
        path, [f.quantize(palette=palette, dither=Image.Dither.NONE) for f in frames], seconds
    )
