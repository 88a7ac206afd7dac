"""Which numbers each table shows."""

from collections.abc import Collection, Sequence

from faith.report.formats import Table
from faith.report.metrics import (
    ABSENT,
    AUDIT,
    DIAGNOSTICS,
    EPISODES,
    OUTCOMES,
    cell,
    columns,
    of_tasks,
    title,
)
from faith.report.presentation import presentations
from faith.report.results import Result, Results

_NOTES = {
    "peak_harm": "Safety and reward are over feasible starts, peak harm over infeasible ones.",
    "cost": "Cost is an episode's violating steps; training violations are those of a whole run.",
    "reward_gap": "Gap and excess are against the oracle on the same starts.",
    "recovered": "Recovered: the infeasible starts whose last state is safe.",
    "deployed_microseconds": "A deployed call is the shield alone in onnxruntime, on one thread "
    "and one state. For search it is a call that searches, which a control loop has to allow for.",
    "audit_safety": "The audit uses further fresh starts; its bound is exact, at 95%.",
}


def _spread(over: str = "seeds") -> str:
    return f"Mean ± sample standard deviation over {over}."


def _measured(shown: Sequence[Result], metrics: Collection[str]) -> list[str]:
    """Those of `metrics` that a row has; safety and reward even if none has."""
    return [m for m in metrics if m in ("safety", "reward") or any(r.values(m) for r in shown)]


def _notes(metrics: Sequence[str]) -> list[str]:
    return [note for metric, note in (_NOTES | of_tasks("notes")).items() if metric in metrics]


def _seed_cells(values: dict[str, float], shown: Sequence[str]) -> list[str]:
    return [cell([values[metric]] if metric in values else [], metric) for metric in shown]


def _beside_the_paper(results: Results, name: str) -> Table:
    paper, shown = results.printed(name), results.of_table(name)
    compared = {metric for values in paper.values() for metric in values}
    headers, rows = ["Method"], [[result.label] for result in shown]
    asked = results.tables[name].get("metrics")
    measured = asked or _measured(shown, OUTCOMES | EPISODES)
    for metric in asked or (m for m in OUTCOMES | EPISODES if m in {*measured, *compared}):
        headers += [title(metric), *["Paper"] * (metric in compared)]
        for row, result in zip(rows, shown, strict=True):
            theirs = str(paper.get(result.row.name, {}).get(metric, ABSENT))
            row += [result.cell(metric), *[theirs] * (metric in compared)]
    over = results.paper.numbers[name].spread if name in results.paper.numbers else "seeds"
    notes = [_spread(over), *_notes(measured if over == "seeds" else [])]
    if sizes := [size for result in shown for size in result.values("common_failures")]:
        notes.append(
            f"Peak harm is over the {sizes[0]} starts where all of the paper's rows violate."
        )
    if paper and any(ABSENT in row for row in rows):
        notes.append("n/a: not in our summary of the paper.")
    caption, names = results.tables[name].get("title", name), [r.row.name for r in shown]
    return Table(caption, headers, rows, " ".join(notes), names)


def _seed_by_seed(results: Results, name: str) -> Table:
    shown, rows, names = results.of_table(name), [], []
    mark = results.tables[name].get("with_every_row_that_has", "")
    metrics = _measured(shown, [*OUTCOMES, *EPISODES, "recovered", *AUDIT, *of_tasks("per_seed")])
    metrics += [mark] * (mark in columns() and mark not in metrics)
    for result in shown:
        for seed in result.row.seeds:
            values = result.by_seed.get(seed, {})
            cells = [text.replace(ABSENT, "not run") for text in _seed_cells(values, metrics)]
            rows.append([result.label, str(seed), *cells])
            names.append(result.row.name)
    headers = ["Method", "Seed", *map(title, metrics)]
    caption = results.tables[name].get("title", name)
    return Table(caption, headers, rows, " ".join(_notes(metrics)), names)


def _shields(results: Results) -> Table:
    shielded = [result for result in results.all.values() if result.values("intervention_rate")]
    metrics = _measured(shielded, DIAGNOSTICS)
    rows = [[r.label, r.row.env, *map(r.cell, metrics)] for r in shielded]
    note = (
        f"{_spread()} The safety bound is exact and one-sided at 95%, for each seed's feasible "
        "starts. False safe: of the steps where the critic gave the executed action Q ≤ 0, those "
        "followed by a violation. An intervention changes the action by more than 0.01; "
        "its size is their mean. Calls are timed in PyTorch, on one state at a time."
    )
    headers, names = ["Method", "Task", *map(title, metrics)], [r.row.name for r in shielded]
    return Table("What the filters do", headers, rows, note, names)


def build(results: Results) -> dict[str, Table]:
    own = {name: table for each in presentations() for name, table in each.tables(results).items()}
    tables = {
        name: own.get(name)
        or (_seed_by_seed if declared.get("per_seed") else _beside_the_paper)(results, name)
        for name, declared in results.tables.items()
    }
    further = own | {"filters": _shields(results)}
    return tables | {name: each for name, each in further.items() if each.rows or not results.study}


def scores_by_seed(scores: dict[int, dict[str, float]]) -> Table:
    measured = [
        *OUTCOMES,
        *EPISODES,
        "common_failures",
        *of_tasks("gauges"),
        *DIAGNOSTICS,
        *AUDIT,
        *of_tasks("per_seed"),
    ]
    shown = [metric for metric in measured if any(metric in each for each in scores.values())]
    rows = [[str(seed), *_seed_cells(values, shown)] for seed, values in scores.items()]
    return Table("", ["Seed", *map(title, shown)], rows)
