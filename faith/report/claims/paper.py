"""`experiments/claims.yaml`, typed."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from faith.errors import FaithError
from faith.harness.registry.rows import Registry, typed
from faith.learning.config import Checked, setting

FILE = "experiments/claims.yaml"
_DECIMAL = r"[-+]?\d*\.?\d+(?:e[-+]?\d+)?"


class Printed(NamedTuple):
    mean: float
    spread: float
    rounding: float
    """Half the last printed digit of the mean."""


def parse(text: str) -> Printed:
    """A value as a paper prints it, such as `-220.64 ± 0.23`."""
    plain = text.lower().replace("−", "-").strip()
    if not (found := re.fullmatch(rf"({_DECIMAL})(?:\s*(?:±|\+/?-)\s*({_DECIMAL}))?", plain)):
        raise FaithError(f"{FILE}: '{text}' is not a number, or a number ± another.")
    last_digit = int(Decimal(found[1]).as_tuple().exponent)
    return Printed(float(found[1]), float(found[2] or 0), 10.0**last_digit / 2)


@dataclass
class Judged:
    calibrated: str | None = None
    """How we fitted the task to this, so that it is no evidence."""
    not_comparable: str | None = None
    """Why ours cannot be compared with it."""
    recommended: bool = False
    """The paper offers this as something that works, so doing better counts as `better`."""
    why: str = ""
    """Added to what we saw, if the claim is not reproduced."""


@dataclass
class PaperRow(Judged):
    values: dict[str, str] = field(default_factory=dict)
    label: str | None = None
    """Shown until the registry has the row."""


@dataclass
class PaperTable(Checked):
    source: str = ""
    starts: int = setting(4096, at_least=1)
    seeds: int = setting(1, at_least=1)
    spread: str = "seeds"
    """What ± is the standard deviation over: seeds or episodes."""
    oracle: str | None = None
    """Reward and harm are judged by their distance from this row's, on each side's own starts."""
    not_comparable: dict[str, str] = field(default_factory=dict)
    """For each metric that cannot be compared, the reason."""
    rows: dict[str, PaperRow] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.spread not in ("seeds", "episodes"):
            raise FaithError(f"spread must be seeds or episodes, not {self.spread}.")
        if self.oracle and self.oracle not in self.rows:
            raise FaithError(f"The oracle {self.oracle} is not among the rows of {self.source}.")


@dataclass
class Statement(Judged):
    source: str = ""
    claim: str = ""
    paper: str | None = None
    """The number in the claim, if it has one."""
    rule: str | None = None
    experiment: str | None = None
    metric: str = "safety"
    others: list[str] = field(default_factory=list)
    tolerance: float | None = None
    """In place of its task's. A `ratio` has only this one."""


@dataclass
class Paper:
    tolerances: dict[str, dict[str, float]] = field(default_factory=dict)
    """For each task and metric, the largest difference that does not matter."""
    numbers: dict[str, PaperTable] = field(default_factory=dict)
    statements: dict[str, Statement] = field(default_factory=dict)

    def tolerance(self, experiment: str, metric: str) -> float:
        return self.tolerances.get(experiment.partition("/")[0], {}).get(metric, 0.0)

    def gives(self, experiment: str, metric: str) -> bool:
        rows = (table.rows.get(experiment) for table in self.numbers.values())
        return any(row and metric in row.values for row in rows)

    def printed(self, experiment: str, metric: str) -> Printed:
        for table in self.numbers.values():
            if experiment in table.rows and metric in table.rows[experiment].values:
                return parse(table.rows[experiment].values[metric])
        raise FaithError(f"{FILE} gives no {metric} for {experiment}, and a claim needs it.")


def load(registry: Registry) -> Paper:
    return typed(FILE, Paper, registry.read("claims"))
