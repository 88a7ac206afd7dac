"""Writes `reports/`."""

from collections.abc import Sequence
from pathlib import Path

from faith.errors import FaithError
from faith.harness import record, storage
from faith.report import tables
from faith.report.formats import as_csv
from faith.report.results import Results

REPORTS = Path("reports")


def text_files(results: Results) -> dict[Path, str]:
    rows = [
        (name, seed, metric, f"{value:.10g}")
        for name, result in results.all.items()
        for seed, metrics in result.by_seed.items()
        for metric, value in metrics.items()
    ]
    files = {REPORTS / "results.csv": as_csv([("experiment", "seed", "metric", "value"), *rows])}
    for name, table in tables.build(results).items():
        for ending, text in (
            ("md", table.markdown()),
            ("tex", table.latex()),
            ("csv", table.csv()),
        ):
            files[REPORTS / "tables" / f"{name}.{ending}"] = text
    return files


def render(figures_only: bool = False) -> Path:
    from faith.report import figures

    if not record.ROOT.is_dir():
        raise FaithError(f"There is no {record.ROOT} here to render. `faith reproduce` makes one.")
    results = Results()
    if not figures_only:
        for path, text in text_files(results).items():
            storage.write_text(path, text)
    figures.draw_all(results, REPORTS / "figures")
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
