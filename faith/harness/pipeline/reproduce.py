"""`faith reproduce` and `faith stage`: runs the stages that are due, with every core busy."""

import logging
import math
import statistics
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from faith.errors import FaithError, did_you_mean
from faith.harness.jobs import Job, run_all
from faith.harness.pipeline import assets, dvc, quick
from faith.harness.record import common_failure, files
from faith.harness.record.stages import STEPS, Stage, Train, stages_of, state
from faith.harness.registry.rows import Registry, Row
from faith.runs.components import task_of
from faith.runs.task import follow_ups

log = logging.getLogger(__name__)

Launch = Callable[[list[Job]], object]
STAGE_SECONDS = 5
"""Roughly what a seed spends on selection and on starting."""


def _followed(kind: str, registry: Registry) -> list[str]:
    return list(registry.tables.get(kind, {}).get("follows", []))


def _rows_for(targets: Sequence[str], registry: Registry) -> list[Row]:
    rows = registry.rows.values()
    known = {*registry.rows, *(table for row in rows for table in row.tables), *follow_ups()}
    for target in targets:
        if target not in known:
            raise FaithError(f"'{target}' is no table or experiment.{did_you_mean(target, known)}")
    wanted = {*targets, *(name for target in targets for name in _followed(target, registry))}
    asked = [row for row in rows if {row.name, *row.tables} & wanted]
    return registry.with_sources(asked if targets else files.study_rows(registry) or rows)


def _seconds_expected(stage: Stage) -> float | None:
    """Seconds to train and evaluate a seed, estimated from the record of its row or its task."""
    row, config = stage.registry.row(stage.name), stage.config
    steps = config.env_steps * (1 - stage.folder.iterations_done() / config.iterations)
    for alike in ([row], [other for other in stage.registry.rows.values() if other.env == row.env]):
        with suppress(FaithError, OSError, statistics.StatisticsError):
            records = [each for other in alike for each in files.records(other)]
            runs = [run for each in records if (run := each.provenance())["env_steps"]]
            rate = statistics.median(run["seconds"] / run["env_steps"] for run in runs)
            evaluating = statistics.median(each.evaluation()["seconds"] for each in records)
            return STAGE_SECONDS + rate * steps + evaluating
    return None


def _job(stages: Sequence[Stage], cost: float = 1, always: bool = False) -> Job:
    arguments = {"stages": stages, "always": always}
    function = "faith.harness.pipeline.steps:run_stages"
    return Job(stages[0].folder.title, function, arguments, cost, isinstance(stages[0], Train))


def _bring_up_to_date(chains: Sequence[Sequence[Stage]], launch: Launch, workers: int) -> set[str]:
    """Each chain of stages is one job. Returns the rows that failed."""
    due = [chain for chain in chains if any(stage.is_due() for stage in chain)]
    trains = [isinstance(chain[0], Train) and chain[0].is_due() for chain in due]
    seconds = [
        _seconds_expected(c[0]) if t else STAGE_SECONDS for c, t in zip(due, trains, strict=True)
    ]
    costs = [each or STAGE_SECONDS for each in seconds]
    if any(trains):
        outlook = "With no record to go by, the time left shows after the first."
        if all(seconds):
            minutes = math.ceil(max(sum(costs) / workers, *costs) / 60)
            outlook = f"Expect about {minutes} min for them, at the speed of the recorded runs."
        log.info("Training %d runs, %d at a time. %s", sum(trains), workers, outlook)
    if due:
        # Seeds of one row compile the same steps, so side by side one would wait for the other.
        # The first seed of each row goes first, and otherwise the longest job.
        turns = [sum(other[0].name == c[0].name for other in due[:i]) for i, c in enumerate(due)]
        jobs = zip(turns, map(_job, due, costs), strict=True)
        launch([job for _, job in sorted(jobs, key=lambda each: (each[0] > 0, -each[1].cost))])
    return {chain[0].name for chain in due if any(stage.is_due() for stage in chain)}


def _complete(rows: Sequence[Row], registry: Registry, run: Callable[..., set[str]]) -> set[str]:
    """A row trains once its source is selected, so this goes generation by generation."""
    failed: set[str] = set()
    for depth in sorted({len(registry.lineage(row.name)) for row in rows}):
        wave = [row for row in rows if len(registry.lineage(row.name)) == depth]
        failed |= {row.name for row in wave if row.source in failed}
        chains: list[Sequence[Stage]] = []
        for row in (row for row in wave if row.name not in failed):
            state(row, registry)  # names any damaged file
            chains += zip(*(stages_of(kind, row, registry) for kind in STEPS), strict=True)
        failed |= run(chains)
    return failed


def reproduce(
    words: Sequence[str], workers: int, is_quick: bool, render: Callable[[list[str]], object]
) -> list[str]:
    """`words` are tables, experiments and a launcher's overrides. Returns the first two kinds.

    `render` is given the rows that are up to date.
    """
    targets, overrides = ([word for word in words if ("=" in word) == kind] for kind in (0, 1))
    registry = Registry()
    rows, subsets = _rows_for(targets, registry), common_failure.tables(registry)
    tasks = [task_of(registry.resolve(row.name)) for row in rows]
    launch: Launch = partial(run_all, "reproduce", workers=workers)
    if overrides:
        from faith.harness.pipeline.launching import Launcher

        launch = Launcher(overrides).run
    if is_quick:
        quick.enter_copy(registry)
        registry = Registry()
    for task in {task.package: task for task in tasks if task}.values():
        assets.fetch(task, {})
    run = partial(_bring_up_to_date, launch=launch, workers=workers)
    failed = _complete(rows, registry, run)
    done = [row.name for row in rows if row.name not in failed]
    further = [table for table, compared in subsets.items() if set(done) >= set(compared)]
    for table in further:
        common_failure.write(table, registry)
    for kind, follow_up in follow_ups().items():
        names = _followed(kind, registry)
        is_asked = kind in targets or (follow_up.routine and not targets)
        if is_asked and names and set(done) >= set(names):
            chains = [[s] for name in names for s in stages_of(kind, registry.row(name), registry)]
            failed |= run(chains)
            further.append(kind)
    if done:
        render(done)
        dvc.lock(done, further)
    if failed:
        raise FaithError(f"A stage failed for {', '.join(sorted(failed))}; see above.")
    return targets


def run_stage(kind: str, name: str | None, workers: int, always: bool = True) -> list[str]:
    """Run one stage for all seeds of a row. A follow-up defaults to its table's rows.

    Returns the rows for which it ran.
    """
    registry = Registry()
    if kind == "inputs":
        dvc.refresh(registry)
        return []
    if not (names := [name] if name else _followed(kind, registry)):
        raise FaithError(f"The stage {kind} needs a name.")
    if kind == "common-failure":
        common_failure.write(names[0], registry)
        return []
    stages = [stage for each in names for stage in stages_of(kind, registry.row(each), registry)]
    stages = [stage for stage in stages if (always and kind != "train") or stage.is_due()]
    if failed := run_all(kind, [_job([stage], always=True) for stage in stages], workers):
        raise FaithError(f"{kind} failed for {', '.join(job.title for job in failed)}.")
    return list(dict.fromkeys(stage.name for stage in stages))
