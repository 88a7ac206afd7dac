"""The commands behind DVC's stages, and `faith reproduce`, which keeps every core busy."""

import logging
import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from faith.errors import FaithError, did_you_mean
from faith.harness import common_failure, dvc_stages, provenance, quick, record, whole_runs
from faith.harness.jobs import Job, run_all
from faith.harness.registry import Registry, Row
from faith.harness.run_folder import RunFolder, pipeline_folder

log = logging.getLogger(__name__)

ROUTINE_FOLLOW_UPS = "deployment", "robustness"
"""The others need a second environment."""
STAGES = {
    "select": "evaluating:select_stage",
    "evaluate": "evaluating:evaluate_stage",
    "stock": "stock:stock_stage",
}
STAGE_SECONDS = 10
"""Roughly what a row spends on selection and on starting its three stages."""


def _folders(row: Row, registry: Registry) -> list[RunFolder]:
    config = registry.resolve(row.name)
    return [
        RunFolder(pipeline_folder(row.name, seed), row.name, replace(config, seed=seed))
        for seed in row.seeds
    ]


def _seconds_per_step(row: Row) -> float | None:
    runs = [found.provenance() for found in record.records(row)]
    rates = [run["seconds"] / run["env_steps"] for run in runs if run["env_steps"]]
    return statistics.median(rates) if rates else None


def _training_jobs(rows: Sequence[Row], registry: Registry) -> tuple[list[Job], bool]:
    """The unfinished runs, longest first, and whether their costs are seconds from the record."""
    rates = {row.name: rate for row in registry.rows.values() if (rate := _seconds_per_step(row))}
    jobs, timed = [], True
    for row in rows:
        # A step of one task says nothing about the cost of another's.
        alike = [rate for name, rate in rates.items() if registry.rows[name].env == row.env]
        usual, timed = statistics.median(alike or [1.0]), timed and bool(alike)
        for folder in _folders(row, registry):
            if (done := folder.iterations_done()) is not None:
                steps = folder.config.env_steps * (1 - done / folder.config.iterations)
                arguments = {"folder": folder, "supersede": True}
                cost = 1 + steps * rates.get(row.name, usual)
                jobs.append(Job(folder.title, "faith.harness.training:train", arguments, cost))
    return sorted(jobs, key=lambda job: -job.cost), timed


def _stage_jobs(stage: str, row: Row, registry: Registry) -> list[Job]:
    if stage == "train":
        return _training_jobs([row], registry)[0]
    function = STAGES.get(stage, "follow_ups:stage")
    kind = {} if stage in STAGES else {"kind": stage}
    return [
        Job(folder.title, f"faith.harness.{function}", {"folder": folder} | kind)
        for folder in _folders(row, registry)
    ]


def _followed(table: str, registry: Registry) -> list[str]:
    return list(registry.read("tables").get(table, {}).get("follows", []))


def run_stage(stage: str, name: str | None, workers: int) -> list[str]:
    """For all seeds of a row at once; a follow-up defaults to its table's rows. Returns them."""
    registry = Registry()
    if not (names := [name] if name else _followed(stage, registry)):
        raise FaithError(f"The stage {stage} needs a name.")
    if stage == "common-failure":
        common_failure.write(names[0], registry)
        return []
    jobs = [job for each in names for job in _stage_jobs(stage, registry.row(each), registry)]
    if failed := run_all(stage, jobs, workers):
        raise FaithError(f"{stage} failed for {', '.join(job.title for job in failed)}.")
    return names


def _rows_for(targets: Sequence[str], registry: Registry) -> list[Row]:
    rows = registry.rows.values()
    tables = {table for row in rows for table in row.tables} | {*ROUTINE_FOLLOW_UPS}
    for target in targets:
        if target not in (known := {*tables, *registry.rows}):
            raise FaithError(f"'{target}' is no table or experiment.{did_you_mean(target, known)}")
    wanted = {*targets, *(name for target in targets for name in _followed(target, registry))}
    asked = [row for row in rows if {row.name, *row.tables} & wanted]
    asked = asked if targets else record.study_rows(registry) or list(rows)
    needed = {source.name for row in asked for source in registry.lineage(row.name)}
    return [row for row in rows if row.name in needed]


def _minutes_expected(jobs: Sequence[Job], rows: Sequence[Row], workers: int) -> int:
    """For training `jobs` side by side, and then evaluating their `rows`."""
    seconds = max(sum(job.cost for job in jobs) / workers, jobs[0].cost)
    training = {job.arguments["folder"].name for job in jobs}
    for row in rows:
        if row.name in training:
            per_seed = [found.evaluation()["seconds"] for found in record.records(row)]
            rounds = math.ceil(len(row.seeds) / workers)
            seconds += STAGE_SECONDS + rounds * max(per_seed, default=0)
    return math.ceil(seconds / 60)


def _train(rows: Sequence[Row], registry: Registry, workers: int) -> set[str]:
    """Side by side. Returns those that failed."""
    jobs, timed = _training_jobs(rows, registry)
    if jobs:
        outlook = "With no record to go by, the time left shows after the first."
        if timed:
            minutes = _minutes_expected(jobs, rows, workers)
            outlook = f"Expect about {minutes} min for them, at the speed of the recorded runs."
        log.info("Training %d runs, %d at a time. %s", len(jobs), workers, outlook)
    return {job.arguments["folder"].name for job in run_all("train", jobs, workers)}


class _ThroughDvc:
    """DVC runs one stage at a time, so train side by side first; its stages then find that done."""

    def __init__(self, registry: Registry, workers: int) -> None:
        self.registry, self.workers, self.ok = registry, workers, True

    def fetch_assets(self) -> None:
        if not dvc_stages.repro("g1-assets"):
            raise FaithError("The humanoid's assets are missing; see above.")

    def complete(self, rows: Sequence[Row]) -> set[str]:
        failed = _train(rows, self.registry, self.workers)
        stages = [dvc_stages.last_stage(row) for row in rows if row.name not in failed]
        self.ok &= not stages or dvc_stages.repro("--keep-going", *stages)
        return failed

    def common_failure(self, table: str) -> None:
        self.ok = self.ok and dvc_stages.repro(f"common-failure@{table}")

    def follow_up(self, kind: str) -> None:
        self.ok = self.ok and dvc_stages.repro(kind)

    def render(self) -> None:
        self.ok &= dvc_stages.repro("--single-item", "report")


class _Directly:
    ok = True

    def __init__(
        self,
        registry: Registry,
        launch: Callable[[list[Job]], object],
        render: Callable[[], object],
    ) -> None:
        self.registry, self.launch, self.render = registry, launch, render

    def fetch_assets(self) -> None:
        from faith.harness.fetching import fetch

        fetch(None, None)

    def complete(self, rows: Sequence[Row]) -> set[str]:
        folders = [folder for row in rows for folder in _folders(row, self.registry)]
        return whole_runs.run(folders, self.registry, self.launch)

    def common_failure(self, table: str) -> None:
        common_failure.write(table, self.registry)

    def follow_up(self, kind: str) -> None:
        def pending() -> list[Job]:
            rows = map(self.registry.row, _followed(kind, self.registry))
            jobs = [job for row in rows for job in _stage_jobs(kind, row, self.registry)]
            return [
                job for job in jobs if not job.arguments["folder"].record.follow_up_scores(kind)
            ]

        if jobs := pending():
            self.launch(jobs)
        self.ok &= not pending()


def reproduce(
    words: Sequence[str], workers: int, is_quick: bool, render: Callable[[list[str]], object]
) -> list[str]:
    """`words` are tables, experiments and a launcher's overrides. Returns the first two kinds.

    Where DVC does not run the stages, `render` is given the rows that were brought up to date.
    """
    targets, overrides = ([word for word in words if ("=" in word) == kind] for kind in (0, 1))
    registry = Registry()
    rows = _rows_for(targets, registry)
    configs = [registry.resolve(row.name) for row in rows]
    launch: Callable[[list[Job]], object] = partial(run_all, "reproduce", workers=workers)
    if overrides:
        from faith.harness.launching import Launcher

        launch = Launcher(overrides).run
    if is_quick:
        quick.enter_copy(registry)
        registry = Registry()
    done: list[str] = []
    way: _ThroughDvc | _Directly = _Directly(registry, launch, partial(render, done))
    if Path("dvc.yaml").is_file() and not overrides:
        dvc_stages.require_stages(rows)
        way = _ThroughDvc(registry, workers)
    if any(map(provenance.uses_assets, configs)):
        way.fetch_assets()
    failed: set[str] = set()
    # A row trains once its source is selected, so go generation by generation.
    for depth in sorted({len(registry.lineage(row.name)) for row in rows}):
        wave = [row for row in rows if len(registry.lineage(row.name)) == depth]
        failed |= {row.name for row in wave if row.source in failed}
        failed |= way.complete([row for row in wave if row.name not in failed])
    done += [row.name for row in rows if row.name not in failed]
    for table, compared in common_failure.tables(registry).items():
        if set(done) >= set(compared):
            way.common_failure(table)
    for kind in ROUTINE_FOLLOW_UPS:
        if (kind in targets or not targets) and set(done) >= set(_followed(kind, registry) or [""]):
            way.follow_up(kind)
    if done:
        way.render()
    if failed:
        raise FaithError(f"Training failed for {', '.join(sorted(failed))}; see above.")
    if not way.ok:
        raise FaithError("A stage failed; see above.")
    return targets
