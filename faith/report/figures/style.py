"""How every figure looks, and how it is saved."""

import io
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.typing import LineStyleType
from PIL import Image

from faith.errors import FaithError
from faith.report.results import Result
from faith.runs import storage

COLUMN, PAGE = 3.4, 7.0
"""Widths, in inches, in a two-column paper."""
DPI = 200

# Okabe and Ito's palette, which stays distinct under colour blindness.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY = "#CC79A7", "#56B4E9", "#777777"
METHOD_COLOURS = {
    "oracle": "black",
    "gtcbf": SKY,
    "faith": BLUE,
    "rcrl": GREEN,
    "crpo": PURPLE,
    "penalty": ORANGE,
    "lag": SKY,
    "rocbf": VERMILION,
    "stop": ORANGE,
}

FILL = "#E4E4E4"
HARM_FLOOR = 1e-8
"""Logarithmic axes draw anything smaller here."""

_NO_DATE = {
    "png": {"Software": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}

mpl.rcParams.update(
    {
        "font.size": 7,
        "axes.titlesize": 7.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.formatter.useoffset": False,
        "legend.frameon": False,
        "lines.linewidth": 1,
        "pdf.fonttype": 42,
        "figure.constrained_layout.use": True,
    }
)


def colour(method: str | None) -> str:
    """A method's colour, by the last word of its name, so that its variants share one."""
    return METHOD_COLOURS.get((method or "").rpartition("-")[2], GREY)


def stands_out(method: str | None) -> bool:
    return colour(method) == METHOD_COLOURS["faith"]


def variants(shown: list[Result]) -> list[int]:
    """For each, how many before it share its colour, so that marks or dashes can differ."""
    colours = [colour(result.method) for result in shown]
    return [colours[:place].count(each) for place, each in enumerate(colours)]


def dashes(variant: int) -> LineStyleType:
    """A line style. After matplotlib's four named ones, each has one more dot."""
    return ("-", "--", ":", "-.")[variant] if variant < 4 else (0, (8, 2, *[1, 2] * (variant - 2)))


def literal(text: str) -> str:
    """Users' text, kept out of mathtext."""
    return text.replace("$", r"\$")


def save(figure: Figure, path: Path) -> None:
    """The same figure always gives the same bytes."""
    if (kind := path.suffix.lower().lstrip(".")) not in _NO_DATE:
        raise FaithError(f"{path} must end in .png or .pdf.")
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=DPI, metadata=_NO_DATE[kind])
    if kind == "png":  # in 256 colours it takes a third of the room in git
        picture, content = Image.open(content).convert("RGB"), io.BytesIO()
        palette = picture.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        palette.save(content, "png", dpi=(DPI, DPI))
    storage.write_bytes(path, content.getvalue())
