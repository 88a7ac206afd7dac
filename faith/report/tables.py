"""Which numbers each table shows."""

import statistics
from collections.abc import Sequence

from faith.report.formats import Table
from faith.report.results import Result, Results

COLUMNS = {
    "safety": ("Safety %", ".2f"),
    "reward": ("Reward", ".2f"),
    "reward_gap": ("Gap to oracle", ".2f"),
    "peak_harm": ("Peak harm", ".4f"),
    "excess_harm": ("Excess harm", ".6f"),
    "safety_lower_bound": ("Safety % at least", ".3f"),
    "false_safe_rate": ("False safe %", ".4f"),
    "intervention_rate": ("Intervenes %", ".1f"),
    "intervention_size": ("By", ".3f"),
    "shield_microseconds": ("μs a call", ".0f"),
    "audit_safety": ("Audit safety %", ".4f"),
    "audit_safety_lower_bound": ("Audit safety % at least", ".4f"),
}
_OUTCOMES = list(COLUMNS)[:5]
_DIAGNOSTICS = list(COLUMNS)[5:10]
_AUDIT = list(COLUMNS)[10:]
ABSENT = "n/a"

_PROTOCOL = (
    "Safety and reward are over feasible starts, peak harm over infeasible ones; gap and excess "
    "are against the oracle on the same starts."
)
_SPREAD = "Mean ± sample standard deviation over seeds."


def cell(values: Sequence[float], metric: str) -> str:
    if not values:
        return ABSENT
    style = "z" + COLUMNS[metric][1]
    mean = format(statistics.fmean(values), style)
    if "safety" in metric and float(mean) == 100 > min(values):  # 100 must mean no violation
        mean = format(100 - 10 ** -len(mean.partition(".")[2]), style)
    return f"{mean} ± {statistics.stdev(values):{style}}" if len(set(values)) > 1 else mean


def _ours(result: Result, metric: str) -> str:
    return cell(result.values(metric), metric) if result.by_seed else "not run"


def _seed_cells(metrics: dict[str, float], shown: Sequence[str]) -> list[str]:
    return [cell([metrics[metric]] if metric in metrics else [], metric) for metric in shown]


def _headers(metrics: Sequence[str]) -> list[str]:
    return [COLUMNS[metric][0] for metric in metrics]


def _beside_the_paper(results: Results, name: str) -> Table:
    paper = results.tables[name].get("paper", {})
    compared = {metric for values in paper.values() for metric in values}
    headers, shown = ["Method"], results.of_table(name)
    rows = [[result.label] for result in shown]
    for metric in _OUTCOMES:
        headers += [COLUMNS[metric][0], *["Paper"] * (metric in compared)]
        for row, result in zip(rows, shown, strict=True):
            theirs = str(paper.get(result.row.name, {}).get(metric, ABSENT))
            row += [_ours(result, metric), *[theirs] * (metric in compared)]
    note = f"{_SPREAD} {_PROTOCOL}" + " n/a: not in our summary of the paper." * bool(paper)
    cost = {r.row.name: r.values("shield_microseconds") for r in shown}
    for result in shown:
        own, source = cost[result.row.name], cost.get(result.row.source or "")
        if own and source and (theirs := paper.get(result.row.name, {}).get("slowdown")):
            ours = statistics.fmean(own) / statistics.fmean(source)
            note += f" {result.label} takes {ours:.1f} times as long a call as the filter"
            note += f" (paper: {theirs})."
    return Table(results.tables[name].get("title", name), headers, rows, note)


def _seed_by_seed(results: Results, name: str) -> Table:
    shown, rows = [*_OUTCOMES, *_AUDIT], []
    for result in results.of_table(name):
        for seed in result.row.seeds:
            metrics = result.by_seed.get(seed)
            cells = _seed_cells(metrics, shown) if metrics else ["not run"] * len(shown)
            rows.append([result.label, str(seed), *cells])
    note = f"{_PROTOCOL} The audit uses further fresh starts; its bound is exact, at 95%."
    return Table(
        results.tables[name].get("title", name), ["Method", "Seed", *_headers(shown)], rows, note
    )


def _shields(results: Results) -> Table:
    shielded = [result for result in results.all.values() if result.values("intervention_rate")]
    rows = [[r.label, *(_ours(r, metric) for metric in _DIAGNOSTICS)] for r in shielded]
    note = (
        f"{_SPREAD} The safety bound is exact and one-sided at 95%, for each seed's feasible "
        "starts. False safe: of the steps where the critic gave the executed action Q ≤ 0, those "
        "followed by a violation. An intervention changes the action by more than 0.01; "
        "its size is their mean. Calls are timed on one state at a time."
    )
    return Table("What the filters do", ["Method", *_headers(_DIAGNOSTICS)], rows, note)


def build(results: Results) -> dict[str, Table]:
    tables = {
        name: (_seed_by_seed if table.get("per_seed") else _beside_the_paper)(results, name)
        for name, table in results.tables.items()
    }
    return tables | {"filters": _shields(results)}


def scores_by_seed(scores: dict[int, dict[str, float]]) -> str:
    shown = [metric for metric in COLUMNS if any(metric in each for each in scores.values())]
    rows = [[str(seed), *_seed_cells(metrics, shown)] for seed, metrics in scores.items()]
    return Table("", ["Seed", *_headers(shown)], rows).text()
