"""What a task adds to the report."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from faith.runs.task import Task, tasks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from faith.report.figures.views import View
    from faith.report.formats import Table
    from faith.report.results import Arrays, Results


class Plot(NamedTuple):
    """`draw(shown)` is saved as `figures/NAME`. It is left out while `shown` is empty."""

    name: str
    caption: str
    draw: Callable[[Any], "Figure"]
    shown: Sequence[Any]


class Presentation:
    """A task's subclass overrides what it has."""

    animated: Sequence[str] = ()
    """The experiments whose episodes the page shows."""

    def view(self, arrays: "Arrays") -> "View | None":
        """How to draw what its `evaluation.probe` collected."""
        return None

    def metrics(self, arrays: "Arrays") -> dict[str, float]:
        """Further metrics, computed from a seed's recorded arrays."""
        return {}

    def figures(self, results: "Results") -> list[Plot]:
        return []

    def tables(self, results: "Results") -> dict[str, "Table"]:
        """Tables by name: those in tables.yaml that need their own layout, and any further ones."""
        return {}


def presentation_of(task: Task | None) -> Presentation:
    return task.load(task.presentation)() if task and task.presentation else Presentation()


def presentations() -> list[Presentation]:
    return list(map(presentation_of, tasks().values()))
