"""Writes `reports/`."""

import json
import statistics
from collections.abc import Sequence
from pathlib import Path

from faith.errors import FaithError
from faith.harness.record import files
from faith.report import tables
from faith.report.claims import verdicts
from faith.report.formats import as_csv
from faith.report.metrics import EPISODES
from faith.report.outcomes import METRICS
from faith.report.results import Results
from faith.runs import storage

REPORTS = Path("reports")
CLAIMS = REPORTS / "claims.csv"


def require_record() -> None:
    if not files.ROOT.is_dir():
        raise FaithError(f"There is no {files.ROOT} here. `faith reproduce` makes one.")


def _dvc_metrics(results: Results, judged: list[verdicts.Verdict]) -> str:
    shown = *METRICS, *EPISODES
    means = {
        name: {m: round(statistics.fmean(result.values(m)), 6) for m in shown if result.values(m)}
        | ({} if result.state == "recorded" else {"state": result.state})
        for name, result in results.all.items()
        if result.by_seed
    }
    return (
        json.dumps(({} if results.study else {"claims": verdicts.tally(judged)}) | means, indent=1)
        + "\n"
    )


def text_files(results: Results) -> dict[Path, str]:
    from faith.report import page

    rows = [
        (name, seed, metric, f"{value:.10g}", result.state)
        for name, result in results.all.items()
        for seed, metrics in result.by_seed.items()
        for metric, value in metrics.items()
    ]
    judged, built = verdicts.judge(results), tables.build(results)
    files = {
        REPORTS / "results.csv": as_csv(
            [("experiment", "seed", "metric", "value", "state"), *rows]
        ),
        REPORTS / "metrics.json": _dvc_metrics(results, judged),
        REPORTS / "index.html": page.html(results, judged, built),
    }
    if not results.study:
        files[CLAIMS] = as_csv([verdicts.Verdict._fields, *judged])
    for name, table in built.items():
        for ending, text in (
            ("md", table.markdown()),
            ("tex", table.latex()),
            ("csv", table.csv()),
        ):
            files[REPORTS / "tables" / f"{name}.{ending}"] = text
    return files


def render(figures_only: bool = False) -> Path:
    from faith.report.figures import catalogue

    require_record()
    results = Results()
    if not figures_only:
        for path, text in text_files(results).items():
            storage.write_text(path, text)
    catalogue.draw_all(results, REPORTS / "figures")
    return REPORTS


def summary(targets: Sequence[str]) -> str:
    """The tables that `targets` name or appear in; with no target, all of them."""
    results = Results()
    rows = results.registry.rows
    wanted = {*targets, *(table for name in targets if name in rows for table in rows[name].tables)}
    shown = [
        table for name, table in tables.build(results).items() if name in wanted or not targets
    ]
    return "\n\n".join(table.text() for table in shown)
