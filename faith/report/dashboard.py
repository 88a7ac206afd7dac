"""The record as W&B runs, and the dashboard over them."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from faith.errors import FaithError
from faith.harness import tracking
from faith.harness.record.files import Record
from faith.harness.tracking import Tracker
from faith.report import tables
from faith.report.claims import verdicts
from faith.report.figures import catalogue, style
from faith.report.formats import Table
from faith.report.results import Result, Results
from faith.runs.config import digest

RUNS = tracking.FOLDER / "wandb"
_CURVES = [
    f"train/{name}"
    for name in (
        *("reward", "safety", "policy_safety", "cost", "violations", "length", "terminated"),
        "intervention_size",
    )
]
_LEARNERS = [
    *("loss/critic", "loss/filter", "loss/policy", "loss/value"),
    *("schedule/lambda", "schedule/delta", "schedule/multiplier"),
]


def _rows(table: Table) -> list[list[Any]]:
    """W&B needs every column to have a name of its own."""
    before = ["", *table.headers]
    headers = [
        f"{b}, paper" if h == "Paper" else h for b, h in zip(before, table.headers, strict=False)
    ]
    return [headers, *table.rows]


def log_seed(result: Result, found: Record, mode: str) -> None:
    """Completes the run that trained it, or builds that run where it trained elsewhere."""
    made, scores = found.provenance(), result.by_seed[found.seed]
    name, seed, weights = found.name, found.seed, found.weights_hash()
    run_id = made.get("tracking_id") or tracking.run_id(name, seed, weights)
    content = digest(scores | {"weights": weights, "state": result.state})
    if mode == "disabled" or (mode == "offline" and tracking.holds(run_id, content)):
        return
    tracker = Tracker(run_id, mode, **tracking.describe(name, made["config"]))
    tracker.log(*result.curve(seed))
    tracker.log_weights(found.weights, "selected")
    with tempfile.TemporaryDirectory() as scratch:
        figures = {}
        if view := result.view(seed):
            figures["paths"] = Path(scratch, "paths.png")
            style.save(view.still(name, style.colour(result.method)), figures["paths"])
        table = {"scores": _rows(tables.scores_by_seed({seed: scores}))}
        summary = {f"evaluation/{key}": n for key, n in scores.items()}
        tracker.log_results(summary | {"state": result.state}, table, figures)
        tracker.finish(fingerprint=content)


@tracking.never_fatal()
def log_experiment(name: str) -> None:
    """Log an experiment's recorded seeds, in the W&B mode that its settings ask for today."""
    results = Results()
    mode = tracking.mode(results.registry.resolve(name).runtime.wandb)
    for found in (result := results.of(name)).records:
        log_seed(result, found, mode)


def log_report(results: Results) -> None:
    """One offline run that holds the verdicts, and every table and figure."""
    judged = verdicts.judge(results)
    grids = {f"tables/{name}": _rows(table) for name, table in tables.build(results).items()}
    grids["claims"] = [list(verdicts.Verdict._fields), *map(list, judged)]
    # A report is named by what it says, so a synced one is never rewritten.
    run_id = f"report-{digest(grids)}"
    if tracking.holds(run_id, "report"):
        return
    tracker = Tracker(run_id, "offline", name="report", group="report", job_type="report")
    with tempfile.TemporaryDirectory() as scratch:
        figures = {}
        for entry in catalogue.figures(results):
            figures[f"figures/{entry.name}"] = path = Path(scratch, f"{entry.name}.png")
            style.save(catalogue.drawn(entry), path)
        scores = {f"claims/{kind}": float(n) for kind, n in verdicts.tally(judged).items()}
        tracker.log_results(scores, grids, figures)
        tracker.finish(fingerprint="report")


def workspace(results: Results, entity: str) -> Any:
    tracking.load_wandb()
    import wandb_workspaces.reports.v2 as panels
    import wandb_workspaces.workspaces as views

    def lines(keys: list[str]) -> list[Any]:
        return [panels.LinePlot(title=key, x="iteration", y=[key]) for key in keys]

    names = ["claims", *(f"tables/{name}" for name in tables.build(results))]
    pictures = [f"figures/{entry.name}" for entry in catalogue.figures(results)]
    trade_off = panels.ScatterPlot(
        title="Safety against reward", x="evaluation/reward", y="evaluation/safety"
    )
    sections = {
        "Evaluation": [trade_off, panels.MediaBrowser(media_keys=["paths"])],
        "Training": lines(_CURVES),
        "Learners": lines(_LEARNERS),
        "Claims and tables": [panels.WeavePanelSummaryTable(table_name=name) for name in names],
        "Figures": [panels.MediaBrowser(media_keys=[key]) for key in pictures],
    }
    return views.Workspace(
        entity=entity,
        project=tracking.project(),
        name="FAITH reproduction",
        sections=[views.Section(name=k, panels=v, is_open=True) for k, v in sections.items()],
        runset_settings=views.RunsetSettings(groupby=[views.Config("task"), views.Metric("Group")]),
    )


def _wandb(*arguments: str | Path) -> None:
    tracking.load_wandb()
    if subprocess.run([sys.executable, "-m", "wandb", *arguments]).returncode:
        raise FaithError(f"`wandb {arguments[0]}` failed; see above. The runs stay in {RUNS}.")


def browse() -> None:
    _wandb("leet", RUNS)


def sync(results: Results, entity: str) -> str:
    """Uploads the offline runs and saves the dashboard. Returns its address."""
    view, wandb = workspace(results, entity), tracking.load_wandb()
    runs = sorted(RUNS.glob("offline-run-*"))
    _wandb("sync", "--yes", f"--entity={entity}", f"--project={tracking.project()}", *runs)
    # It exits with 0 after a failed upload too, but marks only the runs that arrived.
    if failed := [run.name for run in runs if not any(run.glob("*.wandb.synced"))]:
        raise FaithError(
            f"{len(failed)} of {len(runs)} runs were not uploaded, such as {failed[0]}; see above. "
            f"They stay in {RUNS}, and the same command tries them again."
        )
    try:
        view.save()
    except (wandb.Error, OSError) as error:
        raise FaithError(f"The runs are synced, but the dashboard was not saved: {error}") from None
    return str(view.url)
