"""A table as plain text, Markdown, LaTeX and CSV. Whatever a cell holds stays text."""

import csv
import io
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pylatexenc.latexencode import unicode_to_latex
from tabulate import tabulate

_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?( ± [\d.]+(e[-+]?\d+)?)?")


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    def inert(cell: object) -> object:
        formula = isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@")
        return f"'{cell}" if formula and not _NUMBER.fullmatch(str(cell)) else cell

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(inert, row) for row in rows)
    return text.getvalue()


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))


def _latex(text: str) -> str:
    if _NUMBER.fullmatch(text):
        return "$" + re.sub(r"e([-+]?\d+)", r"\\mathrm{e}{\1}", text).replace("±", r"\pm") + "$"
    # In braces, so that a leading [ or * is not read as an option of the line break before it.
    words = " ".join(text.split())
    return (
        "{"
        + unicode_to_latex(words, unknown_char_policy="unihex", unknown_char_warning=False)
        + "}"
    )


@dataclass
class Table:
    title: str
    headers: list[str]
    rows: list[list[str]]
    note: str = ""
    experiments: list[str] = field(default_factory=list)
    """The one that each row is of."""

    def _grid(self, style: str, rows: list[list[str]]) -> str:
        sides = ["left", *["right"] * (len(self.headers) - 1)] if rows else None
        return tabulate(rows, self.headers, style, disable_numparse=True, colalign=sides)

    def text(self) -> str:
        parts = self.title, self._grid("simple", self.rows), textwrap.fill(self.note, 100)
        return "\n\n".join(filter(None, parts))

    def markdown(self) -> str:
        grid = self._grid("pipe", [[_markdown(cell) for cell in row] for row in self.rows])
        return f"# {_markdown(self.title)}\n\n{grid}\n\n{_markdown(self.note)}\n"

    def latex(self) -> str:
        header, *body = (
            " & ".join(map(_latex, row)) + r" \\" for row in [self.headers, *self.rows]
        )
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}.",
            r"\begin{table*}",
            rf"\caption{{{_latex(f'{self.title}. {self.note}')}}}",
            r"\centering",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * (len(self.headers) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"

    def csv(self) -> str:
        return as_csv([self.headers, *self.rows])
