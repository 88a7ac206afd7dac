"""How a task declares itself, and how it is found."""

import hashlib
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules, resolve_name
from typing import Any, NamedTuple

from faith.errors import FaithError, did_you_mean

PACKAGE = "faith.tasks"
Labels = Mapping[str, tuple[str, int]]
"""By metric, its title and the digits that tables print."""


class Asset(NamedTuple):
    """A third party's file, which comes from its makers' wheel and stays out of git."""

    path: Path
    package: str
    """The wheel that holds it, as pip names it."""
    wheel_sha256: str
    member: str
    sha256: str
    check: str
    """The task's function that refuses the bytes of a replacement that it cannot use."""
    wheel_path: Path | None = None
    """Where to keep the wheel itself, if pictures need more of it."""

    def read(self) -> bytes:
        if not self.path.is_file():
            raise FaithError(f"This task needs {self.path}. `faith assets` fetches it.")
        return self.path.read_bytes()

    def found_sha256(self) -> str:
        return hashlib.sha256(self.read()).hexdigest()


class FollowUp(NamedTuple):
    """A stage that measures an evaluated controller again. Its table has the same name."""

    measure: str
    """The task's function from a `StoredRun`, that table and a `Progress` to what is recorded."""
    routine: bool = True
    """False: `faith reproduce` runs it only if it is named, since it needs another Python."""
    settings: Mapping[str, Any] = {}
    """The types of its table's own keys."""


@dataclass(frozen=True)
class Task:
    """All that is particular to a task.

    Code is named as `module.name` within its package, or in full if it is elsewhere in `faith`.
    """

    package: str
    """The `__name__` of the task's package."""
    components: Mapping[str, str] = field(default_factory=dict)
    """What YAML may give as `_target_: TASK/NAME`. An experiment that does so is of this task."""
    assets: Sequence[Asset] = ()
    follow_ups: Mapping[str, FollowUp] = field(default_factory=dict)
    gauges: Labels = field(default_factory=dict)
    """Labels of its environment's gauges, in each of which less is better."""
    per_seed: Labels = field(default_factory=dict)
    """Labels of further metrics that tables of seeds show."""
    labels: Labels = field(default_factory=dict)
    """Labels of its other metrics."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """By metric, what a table that shows it says below."""
    presentation: str | None = None
    """A subclass of `faith.report.presentation.Presentation`, with its figures and tables."""
    live: str | None = None
    """The function that `faith play --live` calls with a `StoredRun` and an episode's number."""

    def import_path(self, name: str) -> str:
        return name if name.startswith("faith.") else f"{self.package}.{name}"

    def load(self, name: str) -> Any:
        module, _, attribute = self.import_path(name).rpartition(".")
        return resolve_name(f"{module}:{attribute}")


@cache
def _tasks_in(roots: tuple[str, ...]) -> dict[str, Task]:
    folders = import_module(PACKAGE).__path__
    own = (str(Path(root, "tasks").absolute()) for root in roots)
    folders[1:] = [each for each in dict.fromkeys(own) if Path(each).is_dir()]
    found = {}
    for module in iter_modules(folders):
        declaration = Path(module.module_finder.path, module.name, "__init__.py")  # type: ignore[union-attr]
        # Any other folder of that name is none of our business, so it is not imported.
        if module.ispkg and b"TASK" in declaration.read_bytes():
            found[module.name] = getattr(import_module(f"{PACKAGE}.{module.name}"), "TASK", None)
    return {name: task for name, task in sorted(found.items()) if isinstance(task, Task)}


def tasks() -> dict[str, Task]:
    """Every task by name: ours, and those in a `tasks/` folder here or on the import path."""
    return _tasks_in((str(Path.cwd()), *sys.path))


def find_task(name: str) -> Task:
    if name not in tasks():
        raise FaithError(f"There is no tasks/{name} with a TASK.{did_you_mean(name, tasks())}")
    return tasks()[name]


def follow_ups() -> dict[str, FollowUp]:
    return {name: each for task in tasks().values() for name, each in task.follow_ups.items()}
