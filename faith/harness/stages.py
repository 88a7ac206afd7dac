"""The commands behind DVC's stages."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

from faith.errors import FaithError
from faith.harness.record import common_failure
from faith.harness.record import files
from faith.harness.jobs import Job, run_all
from faith.harness.registry.rows import Registry, Row
from faith.harness.record.run_folder import RunFolder, pipeline_folder

STAGES = {
    "select": "evaluating:select_stage",
    "evaluate": "evaluating:evaluate_stage",
    "stock": "stock:stock_stage",
}


def folders(row: Row, registry: Registry) -> list[RunFolder]:
    config = registry.resolve(row.name)
    return [
        RunFolder(pipeline_folder(row.name, seed), row.name, replace(config, seed=seed))
        for seed in row.seeds
    ]


def _seconds_per_step(row: Row) -> float | None:
    runs = [found.provenance() for found in files.records(row)]
    rates = [run["seconds"] / run["env_steps"] for run in runs if run["env_steps"]]
    return statistics.median(rates) if rates else None


def training_jobs(rows: Sequence[Row], registry: Registry) -> tuple[list[Job], bool]:
    """The unfinished runs, longest first, and whether their costs are seconds from the record."""
    rates = {row.name: rate for row in registry.rows.values() if (rate := _seconds_per_step(row))}
    jobs, timed = [], True
    for row in rows:
        # A step of one task says nothing about the cost of another's.
        alike = [rate for name, rate in rates.items() if registry.rows[name].env == row.env]
        usual, timed = statistics.median(alike or [1.0]), timed and bool(alike)
        for folder in folders(row, registry):
            if (done := folder.iterations_done()) is not None:
                steps = folder.config.env_steps * (1 - done / folder.config.iterations)
                arguments = {"folder": folder, "supersede": True}
                cost = 1 + steps * rates.get(row.name, usual)
                jobs.append(Job(folder.title, "faith.harness.training:train", arguments, cost))
    return sorted(jobs, key=lambda job: -job.cost), timed


def stage_jobs(stage: str, row: Row, registry: Registry) -> list[Job]:
    if stage == "train":
        return training_jobs([row], registry)[0]
    function = STAGES.get(stage, "follow_ups:stage")
    kind = {} if stage in STAGES else {"kind": stage}
    return [
        Job(folder.title, f"faith.harness.{function}", {"folder": folder} | kind)
        for folder in folders(row, registry)
    ]


def followed(table: str, registry: Registry) -> list[str]:
    return list(registry.read("tables").get(table, {}).get("follows", []))


def run_stage(stage: str, name: str | None, workers: int) -> list[str]:
    """For all seeds of a row at once; a follow-up defaults to its table's rows. Returns them."""
    registry = Registry()
    if not (names := [name] if name else followed(stage, registry)):
        raise FaithError(f"The stage {stage} needs a name.")
    if stage == "common-failure":
        common_failure.write(names[0], registry)
        return []
    jobs = [job for each in names for job in stage_jobs(stage, registry.row(each), registry)]
    if failed := run_all(stage, jobs, workers):
        raise FaithError(f"{stage} failed for {', '.join(job.title for job in failed)}.")
    return names
