"""The humanoid, drawn with no graphics driver: its meshes, or the points that h is measured on."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection, EllipseCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from faith.report import metrics
from faith.report.figures import style
from faith.report.figures.views import Animation, View
from faith.report.results import Arrays, Result
from faith.tasks.g1.assets import MESHES

ZONE = "#F2C4B0"
STRIP_FRAMES = 6
MESH_CELL = 0.02
LIGHT = np.array([0.35, -0.65, 0.675])
_SWEPT = "safety", "falls", "tracking_error", "head_impact", "hand_impact"


def _outlines(film: Arrays) -> list[np.ndarray]:
    """The corners of each zone, as x + iy."""
    outlines = []
    for x, y, half_x, half_y, *shape in film["zones"]:
        angle, radius = shape or (0, 0)
        box = np.array([-1, 1, 1, -1]) * half_x + 1j * np.array([-1, -1, 1, 1]) * half_y
        around = radius * np.exp(2j * np.pi * np.arange(32) / 32) if radius else box
        outlines.append(x + 1j * y + np.exp(1j * angle) * around)
    return outlines


def _zones(axes: Axes, film: Arrays, side: bool) -> None:
    """Seen from the side, a room's walls would hide the robot, so they are left out."""
    if side and film["zones"].shape[1] > 4:
        return
    for outline in _outlines(film):
        heights = [0, 0, 2, 2] if side else outline.imag
        axes.add_patch(Polygon(np.c_[outline.real, heights], color=ZONE, lw=0, zorder=0))


def _meshes(axes: Axes, film: Arrays, frame: int, side: bool) -> Collection:
    """Shaded triangles, the farthest first. They are vermilion while it violates."""
    from faith.tasks.g1.meshes import appearance  # MuJoCo is slow to import

    corners, colours = appearance(MESH_CELL).triangles(film["qpos"][frame])
    if film["harm"][frame] > 0:
        colours = (colours + to_rgb(style.VERMILION)) / 2
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12)
    colours = colours * (0.5 + 0.7 * (normals @ LIGHT).clip(0))[:, None]
    to_viewer = np.array([0, -1, 0] if side else [0, 0, 1])
    order = np.argsort(corners.mean(1) @ to_viewer, kind="stable")
    order = order[normals[order] @ to_viewer > 0]
    flat = corners[order][..., [0, 2 if side else 1]]
    drawn = PolyCollection(
        flat, facecolors=colours[order].clip(0, 1), edgecolors="face", lw=0.2, rasterized=True
    )
    return axes.add_collection(drawn, autolim=False)


def _robot(axes: Axes, film: Arrays, frame: int, side: bool, colour: str) -> Collection:
    if "qpos" in film and MESHES.is_file():
        return _meshes(axes, film, frame, side)
    return _points(axes, film, frame, side, colour)


def _points(axes: Axes, film: Arrays, frame: int, side: bool, colour: str) -> Collection:
    """Outlined in vermilion while it violates. The head is black."""
    links = film["links"][frame] / 100
    order = np.argsort(-links[:, 1] if side else links[:, 2], kind="stable")
    size = 2 * film["radii"][order]
    discs = EllipseCollection(
        size,
        size,
        0,
        units="xy",
        offsets=links[order][:, [0, 2 if side else 1]],
        offset_transform=axes.transData,
        facecolors=["black" if point == film["head"] else colour for point in order],
        edgecolors=style.VERMILION if film["harm"][frame] > 0 else "white",
        linewidths=0.25,
    )
    axes.add_collection(discs, autolim=False)
    return discs


def _bounds(film: Arrays, axis: int) -> tuple[float, float]:
    """Axis limits that hold the whole episode, and the nearest part of the first zone."""
    links, first = film["links"][..., axis] / 100, _outlines(film)[0]
    first = first.imag if axis else first.real
    near = np.clip(0, first.min(), first.max())
    return min(links.min(), near) - 0.25, max(links.max(), near) + 0.25


def _side_view(axes: Axes, film: Arrays, span: tuple[float, float]) -> None:
    _zones(axes, film, side=True)
    axes.set(xlim=span, ylim=(0, 1.45), aspect=1, yticks=[])
    axes.spines["left"].set_visible(False)


def _top_view(axes: Axes, film: Arrays, colour: str) -> None:
    _zones(axes, film, side=False)
    axes.plot(*film["links"][:, 0, :2].T / 100, color=colour, linewidth=0.6, zorder=0.5)
    axes.set(xlim=_bounds(film, 0), ylim=_bounds(film, 1), xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect(1, adjustable="box")


class Humanoid(View):
    def still(self, title: str, colour: str) -> Figure:
        """The episode from above."""
        figure, film = Figure((5, 4)), self.arrays
        axes = figure.subplots()
        _top_view(axes, film, colour)
        for frame in range(0, len(film["times"]), 10):
            _robot(axes, film, frame, False, colour)
        axes.set_title(style.literal(title))
        return figure

    def animation(self, title: str, colour: str) -> Animation:
        """The episode from the side and from above."""
        figure, film = Figure((5, 2.6), dpi=110), self.arrays
        side, above = figure.subplots(1, 2)
        _side_view(side, film, _bounds(film, 0))
        _top_view(above, film, colour)
        side.set_xlabel("x (m)")
        figure.suptitle(style.literal(title))
        frames = (
            [_robot(axes, film, frame, axes is side, colour) for axes in (side, above)]
            for frame in range(len(film["times"]))
        )
        return Animation(figure, frames, float(film["times"][:2].max()) or 1)


def strips(result: Result) -> Figure:
    arrays, figure = result.arrays(), Figure((style.PAGE, 2.3))
    prefixes = [f"film{index}_" for index in range(len(arrays["filmed"]))]
    films = [{k.removeprefix(p): v for k, v in arrays.items() if k.startswith(p)} for p in prefixes]
    low, high = np.array([_bounds(film, 0) for film in films]).T
    grid = figure.subplots(len(films), STRIP_FRAMES, sharex=True, squeeze=False)
    for line, film, speed in zip(grid, films, arrays["filmed"], strict=True):
        # Closer together at first, when most happens.
        frames = np.linspace(0, 1, STRIP_FRAMES) ** 1.7 * (len(film["times"]) - 1)
        for axes, frame in zip(line, frames.round().astype(int), strict=True):
            _side_view(axes, film, (low.min(), high.max()))
            _robot(axes, film, frame, True, style.colour(result.method))
            axes.set_title(f"{film['times'][frame]:.2f} s, h = {film['harm'][frame]:+.2f} m")
        line[0].set_ylabel(f"Push of {speed:g} m/s")
    figure.supxlabel("x (m)", fontsize="medium")
    return figure


def against_push(shown: list[Result]) -> Figure:
    figure = Figure((style.PAGE, 3.6))
    *panels, key = figure.subplots(2, 3).flat
    for result, variant in zip(shown, style.variants(shown), strict=True):
        arrays, ours = result.arrays(), style.stands_out(result.method)
        look = {
            "color": style.colour(result.method),
            "lw": 1.4 if ours else 0.8,
            "zorder": 2 + ours,
        }
        for axes, metric in zip(panels, _SWEPT, strict=True):
            points = arrays["pushes"], arrays[f"push_{metric}"]
            axes.plot(*points, ls=style.dashes(variant), label=style.literal(result.label), **look)
            axes.set(xlabel="Push (m/s)", ylabel=metrics.title(metric))
    key.axis("off")
    key.legend(*panels[0].get_legend_handles_labels(), loc="center")
    return figure


def against_flaws(sweeps: dict[str, Any], shown: list[Result]) -> Figure:
    tasks = list(dict.fromkeys(result.row.env for result in shown))
    figure = Figure((style.PAGE, 0.5 + 1.4 * len(tasks)))
    grid = figure.subplots(len(tasks), len(sweeps), sharey="row", squeeze=False)
    for result in shown:
        line, colour = grid[tasks.index(result.row.env)], style.colour(result.method)
        line[0].set_ylabel(f"{result.row.env}: safety (%)")
        for axes, (key, sweep) in zip(line, sweeps.items(), strict=True):
            values = [value for value, _ in sweep["points"]]
            measured = [result.values(f"robustness_{key}_{value}_safety") for value in values]
            safety = [np.mean(seeds or np.nan) for seeds in measured]
            axes.plot(safety, "o-", ms=2.5, color=colour, label=style.literal(result.label))
            axes.set_xticks(range(len(values)), map(str, values))
            axes.set_xlabel(style.literal(sweep["label"]))
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def critic_against_outcome(shown: list[Result]) -> Figure:
    figure = Figure((style.COLUMN, 2.8))
    axes = figure.subplots()
    for result in shown:
        arrays = result.arrays()
        points = arrays["backup_predicted"], arrays["backup_real"]
        axes.plot(*points, ".", ms=2, color=style.colour(result.method))
    axes.axline((0, 0), slope=1, color=style.GREY, linewidth=0.5)
    axes.set(xlabel="Predicted: Q(s, μ(s)) (m)", ylabel="Peak harm under the backup actor (m)")
    return figure
