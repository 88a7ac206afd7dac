"""`reports/index.html`: one page, with no script and nothing from the network."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from faith.harness.record import files
from faith.report import metrics, tables
from faith.report.claims import verdicts
from faith.report.claims.verdicts import Verdict
from faith.report.figures import catalogue
from faith.report.formats import Table
from faith.report.outcomes import METRICS
from faith.report.results import Result, Results

ASSUMPTIONS = Path("docs/assumptions.md")


def _intervals(result: Result) -> Table:
    rows = []
    for metric in filter(result.values, METRICS):
        low, high = result.outcomes.mean(metric).interval
        interval = f"{metrics.number(low, metric)} to {metrics.number(high, metric)}"
        rows.append([metrics.title(metric), result.cell(metric), interval])
    return Table("", ["Metric", "Mean", "95% interval"], rows)


def _experiment(result: Result, results: Results) -> dict[str, Any]:
    name, made = result.row.name, [found.provenance() for found in result.records]
    about: dict[str, Any] = {"result": result, "declared": name in results.registry.rows}
    if made:
        starts = [start for provenance in made for start in provenance["starts"]]
        config = {key: value for key, value in result.records[0].config().items() if key != "seed"}
        about |= {
            "intervals": _intervals(result),
            "seeds": tables.scores_by_seed(result.by_seed),
            "commits": list(dict.fromkeys(start["commit"] or "not in git" for start in starts)),
            "config": yaml.safe_dump(config, sort_keys=False, allow_unicode=True),
            "config_hash": made[0]["config_hash"],
        }
    return about


def _compute(results: Results) -> Table:
    totals: dict[str, list[float]] = defaultdict(lambda: [0, 0, 0, 0, 0])
    machines = set()
    for result in results.all.values():
        for found in result.records:
            made, row = found.provenance(), totals[result.row.env]
            row[0] += made["env_steps"] > 0
            row[1] += made["env_steps"] / 1e6
            row[2] += made["seconds"] / 60
            row[3] += found.evaluation()["seconds"] / 60
            for start in made["starts"]:
                machines.add(start["hardware"].get("gpu") or start["hardware"]["processor"])
    for study in files.tunings():
        totals[study["experiment"].partition("/")[0]][4] += len(study["history"])
    headers = ["Task", "Runs", "Million steps", "Training, min", "Evaluating, min", "Tuning trials"]
    rows = [[task, *(f"{value:,.0f}" for value in row)] for task, row in totals.items()]
    note = (
        f"Minutes are wall time summed over runs, on {', '.join(sorted(machines))}. "
        "They leave out checkpoint selection, tuning and exploratory runs."
    )
    return Table("", headers, rows, note)


def _assumptions() -> Markup | None:
    if not ASSUMPTIONS.is_file():
        return None
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    text = re.sub(r"\A# .*", "", ASSUMPTIONS.read_text(encoding="utf-8-sig"))
    # Its headings go under the page's own, and its links start from docs/.
    text = re.sub(r"\]\((?![a-z]+:|#)", "](../docs/", re.sub(r"(?m)^#", "##", text))
    return Markup(parser.render(text))


def html(results: Results, judged: list[Verdict], built: dict[str, Table]) -> str:
    templates = Environment(
        loader=PackageLoader("faith.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    by_source: dict[str, list[Verdict]] = defaultdict(list)
    for each in judged:
        by_source[each.source].append(each)
    mentioned = [name for table in built.values() for name in table.experiments if name]
    mentioned += [each.experiment for each in judged if each.experiment]
    names = dict.fromkeys([*results.all, *mentioned])
    drawn = catalogue.figures(results)
    return templates.get_template("page.html").render(
        is_study=bool(results.study),
        meanings=verdicts.MEANINGS,
        tally=verdicts.tally,
        judged=judged,
        by_source=by_source,
        tables=built,
        figures=[entry for entry in drawn if not entry.name.startswith("curves")],
        curves=[entry for entry in drawn if entry.name.startswith("curves")],
        animations=catalogue.animations(results),
        experiments={name: _experiment(results.of(name), results) for name in names},
        assumptions=_assumptions(),
        compute=_compute(results),
    )
