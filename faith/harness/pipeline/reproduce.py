"""`faith reproduce`: every stage of some rows, in order, with every core busy."""

import logging
import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from faith.errors import FaithError, did_you_mean
from faith.harness.record import common_failure
from faith.harness.pipeline import dvc
from faith.harness.record import provenance
from faith.harness.pipeline import quick
from faith.harness.record import files
from faith.harness import stages, whole_runs
from faith.harness.jobs import Job, run_all
from faith.harness.registry.rows import Registry, Row

log = logging.getLogger(__name__)

ROUTINE_FOLLOW_UPS = "deployment", "robustness"
"""The others need a second environment."""
STAGE_SECONDS = 10
"""Roughly what a row spends on selection and on starting its three stages."""


def _rows_for(targets: Sequence[str], registry: Registry) -> list[Row]:
    rows = registry.rows.values()
    tables = {table for row in rows for table in row.tables} | {*ROUTINE_FOLLOW_UPS}
    for target in targets:
        if target not in (known := {*tables, *registry.rows}):
            raise FaithError(f"'{target}' is no table or experiment.{did_you_mean(target, known)}")
    wanted = {*targets, *(name for target in targets for name in stages.followed(target, registry))}
    asked = [row for row in rows if {row.name, *row.tables} & wanted]
    asked = asked if targets else files.study_rows(registry) or list(rows)
    needed = {source.name for row in asked for source in registry.lineage(row.name)}
    return [row for row in rows if row.name in needed]


def _minutes_expected(jobs: Sequence[Job], rows: Sequence[Row], workers: int) -> int:
    """For training `jobs` side by side, and then evaluating their `rows`."""
    seconds = max(sum(job.cost for job in jobs) / workers, jobs[0].cost)
    training = {job.arguments["folder"].name for job in jobs}
    for row in rows:
        if row.name in training:
            per_seed = [found.evaluation()["seconds"] for found in files.records(row)]
            rounds = math.ceil(len(row.seeds) / workers)
            seconds += STAGE_SECONDS + rounds * max(per_seed, default=0)
    return math.ceil(seconds / 60)


def _train(rows: Sequence[Row], registry: Registry, workers: int) -> set[str]:
    """Side by side. Returns those that failed."""
    jobs, timed = stages.training_jobs(rows, registry)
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
        if not dvc.repro("g1-assets"):
            raise FaithError("The humanoid's assets are missing; see above.")

    def complete(self, rows: Sequence[Row]) -> set[str]:
        failed = _train(rows, self.registry, self.workers)
        last = [dvc.last_stage(row) for row in rows if row.name not in failed]
        self.ok &= not last or dvc.repro("--keep-going", *last)
        return failed

    def common_failure(self, table: str) -> None:
        self.ok = self.ok and dvc.repro(f"common-failure@{table}")

    def follow_up(self, kind: str) -> None:
        self.ok = self.ok and dvc.repro(kind)

    def render(self) -> None:
        self.ok &= dvc.repro("--single-item", "report")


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
        from faith.harness.pipeline.assets import fetch

        fetch(None, None)

    def complete(self, rows: Sequence[Row]) -> set[str]:
        folders = [folder for row in rows for folder in stages.folders(row, self.registry)]
        return whole_runs.run(folders, self.registry, self.launch)

    def common_failure(self, table: str) -> None:
        common_failure.write(table, self.registry)

    def follow_up(self, kind: str) -> None:
        def pending() -> list[Job]:
            rows = map(self.registry.row, stages.followed(kind, self.registry))
            jobs = [job for row in rows for job in stages.stage_jobs(kind, row, self.registry)]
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
        from faith.harness.pipeline.launching import Launcher

        launch = Launcher(overrides).run
    if is_quick:
        quick.enter_copy(registry)
        registry = Registry()
    done: list[str] = []
    way: _ThroughDvc | _Directly = _Directly(registry, launch, partial(render, done))
    if Path("dvc.yaml").is_file() and not overrides:
        dvc.require_stages(rows)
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
        if (kind in targets or not targets) and set(done) >= set(
            stages.followed(kind, registry) or [""]
        ):
            way.follow_up(kind)
    if done:
        way.render()
    if failed:
        raise FaithError(f"Training failed for {', '.join(sorted(failed))}; see above.")
    if not way.ok:
        raise FaithError("A stage failed; see above.")
    return targets
