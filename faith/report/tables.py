"""Which numbers each table shows."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from faith.report.formats import Table
from faith.report.metrics import (
    ABSENT,
    AUDIT,
    COLUMNS,
    DEPLOYMENT,
    DIAGNOSTICS,
    EPISODES,
    GAUGES,
    ISAACLAB,
    LATENCY,
    OUTCOMES,
    STOCK,
    UNDER_STUDY,
    cell,
    title,
)
from faith.report.results import LIGHT_PUSH, Result, Results
from faith.report.uncertainty import safety_lower_bound

_NOTES = {
    "peak_harm": "Safety and reward are over feasible starts, peak harm over infeasible ones.",
    "cost": "Cost is an episode's violating steps; training violations are those of a whole run.",
    "reward_gap": "Gap and excess are against the oracle on the same starts.",
    "audit_safety": "The audit uses further fresh starts; its bound is exact, at 95%.",
    "stock_safety": "Stock: the ONNX export in Safety-Gymnasium, from starts that it draws.",
}
_DEPLOYED = (
    "In MuJoCo, with obstacles 0.3 to 2 m high, ray-cast scans at 10 Hz with 2 cm of noise, and "
    "10 ms of latency. The bound on safety is exact and one-sided at 95%."
)
_FOLLOW_UPS = {
    "isaaclab": (ISAACLAB, "Isaac Lab 3 on a CPU, with Newton's MuJoCo Warp solver."),
    "deployment": (DEPLOYMENT, _DEPLOYED),
}


def _spread(over: str = "seeds") -> str:
    return f"Mean ± sample standard deviation over {over}."


def _measured(shown: Sequence[Result], metrics: Collection[str]) -> list[str]:
    """Those of `metrics` that a row has; safety and reward even if none has."""
    return [m for m in metrics if m in ("safety", "reward") or any(r.values(m) for r in shown)]


def _notes(metrics: Sequence[str]) -> list[str]:
    return [note for metric, note in _NOTES.items() if metric in metrics]


def _seed_cells(values: dict[str, float], shown: Sequence[str]) -> list[str]:
    return [cell([values[metric]] if metric in values else [], metric) for metric in shown]


def _beside_the_paper(results: Results, name: str) -> Table:
    paper, shown = results.printed(name), results.of_table(name)
    compared = {metric for values in paper.values() for metric in values}
    headers, rows = ["Method"], [[result.label] for result in shown]
    measured = _measured(shown, OUTCOMES | EPISODES)
    for metric in (m for m in OUTCOMES | EPISODES if m in {*measured, *compared}):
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
    metrics = _measured(shown, [*OUTCOMES, *EPISODES, *AUDIT, *STOCK])
    metrics += [mark] * (mark in COLUMNS and mark not in metrics)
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
    rows = [[r.label, r.row.env, *map(r.cell, DIAGNOSTICS)] for r in shielded]
    note = (
        f"{_spread()} The safety bound is exact and one-sided at 95%, for each seed's feasible "
        "starts. False safe: of the steps where the critic gave the executed action Q ≤ 0, those "
        "followed by a violation. An intervention changes the action by more than 0.01; "
        "its size is their mean. Calls are timed on one state at a time."
    )
    headers, names = ["Method", "Task", *map(title, DIAGNOSTICS)], [r.row.name for r in shielded]
    return Table("What the filters do", headers, rows, note, names)


def _motion(results: Results) -> Table:
    shown = [result for result in results.all.values() if result.values("falls")]
    columns = [*GAUGES, *UNDER_STUDY]
    note = (
        "Means over the evaluation episodes. Tracking error is from the task's own command. A fall "
        "takes the pelvis below 0.4 m. An impact is an episode's greatest force from the floor. "
        f"A light push is at most {LIGHT_PUSH} m/s. The critic's bias and mean absolute error are "
        "those of Q at the start, against the peak harm that the backup actor then causes."
    )
    rows = [[r.label, r.row.env, *map(r.cell, columns)] for r in shown]
    headers, names = ["Method", "Task", *map(title, columns)], [r.row.name for r in shown]
    return Table("How the humanoid moves", headers, rows, note, names)


def _followed_up(results: Results, name: str) -> Table:
    (columns, note), shown = _FOLLOW_UPS[name], results.of_table(name)
    rows = [
        [r.label, r.row.env, *(r.cell(metric).replace(ABSENT, "not run") for metric in columns)]
        for r in shown
    ]
    headers, names = ["Method", "Task", *map(title, columns)], [r.row.name for r in shown]
    return Table(results.tables[name]["title"], headers, rows, note, names)


def _by_obstacle_height(results: Results) -> Table:
    columns = {
        "episodes": "deployment_feasible_episodes",
        "safety": "deployment_safety",
        "same_starts_safety": "deployment_same_starts_safety",
    }
    edges = results.tables.get("deployment", {}).get("heights", [])
    rows, names = [], []
    for result in results.of_table("deployment") if edges else ():
        for low, high in pairwise(edges):
            band = f"deployment_height_{low}"
            if result.values(f"{band}_episodes"):
                cells = [
                    cell(result.values(f"{band}_{key}"), like) for key, like in columns.items()
                ]
                rows.append([result.label, result.row.env, f"{low} to {high}", *cells])
                names.append(result.row.name)
    headers = ["Method", "Task", "Height, m", *map(title, columns.values())]
    note = "The deployment table's episodes, by the height of the box that the LiDAR sees."
    return Table("Safety in the deployment loop, by obstacle height", headers, rows, note, names)


def _robustness(results: Results, name: str) -> Table:
    table, shown = results.tables[name], results.of_table(name)
    rows = [
        [sweep["label"], str(value)]
        + [cell(r.values(f"{name}_{key}_{value}_safety"), "safety") for r in shown]
        for key, sweep in table["sweeps"].items()
        for value, _ in sweep["points"]
    ]
    rows = [[text.replace(ABSENT, "not run") for text in row] for row in rows]
    headers = ["Change", "To", *(f"{r.label}, {r.row.env}" for r in shown)]
    return Table(table["title"], headers, rows, "One change at a time, with no further training.")


def _layout(results: Results, name: str) -> Table:
    if "follows" in results.tables[name]:
        return (_followed_up if name in _FOLLOW_UPS else _robustness)(results, name)
    per_seed = results.tables[name].get("per_seed")
    return (_seed_by_seed if per_seed else _beside_the_paper)(results, name)


def deployed(scores: dict[str, float]) -> Table:
    bound = safety_lower_bound(int(scores["safe_episodes"]), int(scores["feasible_episodes"]))
    values = {f"deployment_{k}": v for k, v in (scores | {"safety_lower_bound": bound}).items()}
    rows = [[title(m), cell([values[m]], m)] for m in DEPLOYMENT | LATENCY if m in values]
    return Table("", ["Measure", "Value"], rows, _DEPLOYED)


def build(results: Results) -> dict[str, Table]:
    tables = {name: _layout(results, name) for name in results.tables}
    if (by_height := _by_obstacle_height(results)).rows:
        tables["deployment-heights"] = by_height
    further = {"motion": _motion(results), "filters": _shields(results)}
    return tables | {name: each for name, each in further.items() if each.rows or not results.study}


def scores_by_seed(scores: dict[int, dict[str, float]]) -> Table:
    measured = [*OUTCOMES, *EPISODES, "common_failures", *GAUGES, *DIAGNOSTICS, *AUDIT, *STOCK]
    shown = [metric for metric in measured if any(metric in each for each in scores.values())]
    rows = [[str(seed), *_seed_cells(values, shown)] for seed, values in scores.items()]
    return Table("", ["Seed", *map(title, shown)], rows)
