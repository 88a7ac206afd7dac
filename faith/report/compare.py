"""`faith compare`: paired differences from the first of several controllers."""

from collections.abc import Sequence

from faith.errors import FaithError
from faith.report import metrics
from faith.report.formats import Table
from faith.report.metrics import number
from faith.report.outcomes import METRICS, Outcomes


def differences(compared: Sequence[Outcomes]) -> Table:
    first, *others = compared
    rows = []
    for other in others:
        if not other.same_starts(first):
            raise FaithError(
                f"{other.name} and {first.name} met different starts, so they cannot be paired. "
                "They need the same task, and the same evaluation.episodes=N."
            )
        for metric in METRICS:
            if (starts := first.sample(metric).shape[1]) and other.sample(metric).size:
                gap = other.minus(first, metric)
                low, high = gap.interval
                means = [metrics.cell([each.mean(metric).value], metric) for each in (other, first)]
                interval = f"{number(low, metric, '+')} to {number(high, metric, '+')}"
                row = [other.name, metrics.title(metric), str(starts), *means]
                rows.append([*row, number(gap.value, metric, "+"), interval])
    note = "Paired start by start. The intervals count the draw of starts, and training seeds."
    if single := [each.name for each in compared if len(each.tables) == 1]:
        note += f" With one seed, what another might do is not counted: {', '.join(single)}."
    headers = [
        "Controller",
        "Metric",
        "Starts",
        "Its mean",
        "First's",
        "Difference",
        "95% interval",
    ]
    return Table(f"Differences from {first.name}", headers, rows, note)
