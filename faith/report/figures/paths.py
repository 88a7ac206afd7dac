"""Episodes as still paths and as animations."""

import math
from pathlib import Path
from typing import cast

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from faith.report.figures import style
from faith.report.figures.views import TrackView, View
from faith.report.results import Result
from faith.runs.gif import write_gif


def side_by_side(shown: list[Result]) -> Figure:
    """The first seed of each."""
    views = [cast(TrackView, result.view()) for result in shown]
    across, height = views[0].panel
    lines = math.ceil(len(shown) / across)
    figure = Figure((style.PAGE, 0.4 + height * lines))
    for place, (result, view) in enumerate(zip(shown, views, strict=True), start=1):
        axes = figure.add_subplot(lines, across, place)
        view.draw(axes, result.label, style.colour(result.method))
        axes.label_outer()
    figure.legend(handles=views[0].legend(), loc="outside lower center", ncols=4)
    return figure


def animate(title: str, view: View, method: str | None, path: Path) -> None:
    figure, scenes, seconds = view.animation(title, style.colour(method))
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
