"""The commands behind DVC's stages, and `faith reproduce`, which keeps every core busy."""

import logging
import math
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from omegaconf import OmegaConf

import faith
from faith.envs.g1 import assets
from faith.errors import FaithError, did_you_mean
from faith.harness import common_failure, provenance, record, storage
from faith.harness.jobs import Job, run_all
from faith.harness.registry import Registry, Row
from faith.harness.run_folder import RunFolder, pipeline_folder

log = logging.getLogger(__name__)

QUICK = Path("data/quick")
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


def _title(folder: RunFolder) -> str:
    return f"{folder.name} seed {folder.config.seed}"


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
                jobs.append(Job(_title(folder), "faith.harness.training:train", arguments, cost))
    return sorted(jobs, key=lambda job: -job.cost), timed


def run_stage(stage: str, name: str, workers: int) -> None:
    """For all seeds of a row at once."""
    registry = Registry()
    if stage == "common-failure":
        common_failure.write(name, registry)
        return
    row = registry.row(name)
    if stage == "train":
        jobs, _ = _training_jobs([row], registry)
    else:
        function = STAGES.get(stage, "follow_ups:stage")
        kind = {} if stage in STAGES else {"kind": stage}
        jobs = [
            Job(_title(folder), f"faith.harness.{function}", {"folder": folder} | kind)
            for folder in _folders(row, registry)
        ]
    if failed := run_all(stage, jobs, workers):
        raise FaithError(f"{stage} failed for {', '.join(job.title for job in failed)}.")


def _rows_for(targets: Sequence[str], registry: Registry) -> list[Row]:
    rows = registry.rows.values()
    tables = {table for row in rows for table in row.tables}
    for target in targets:
        if target not in (known := {*tables, *registry.rows}):
            raise FaithError(f"'{target}' is no table or experiment.{did_you_mean(target, known)}")
    asked = [row for row in rows if not targets or {row.name, *row.tables} & set(targets)]
    needed = {source.name for row in asked for source in registry.lineage(row.name)}
    return [row for row in rows if row.name in needed]


def _last_stage(row: Row) -> str:
    kind = {"analytic": "oracle", "trained": "evaluate", "derived": "evaluate-derived"}[row.section]
    return f"{row.env}-{kind}@{row.name.partition('/')[2]}"


def _dvc(*arguments: str, quiet: bool = False) -> subprocess.CompletedProcess[str]:
    # The stages call `faith`, which must be this installation's.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    command = [sys.executable, "-m", "dvc", *arguments]
    environment = os.environ | {"PATH": path}
    return subprocess.run(command, env=environment, capture_output=quiet, text=True, check=False)


def _repro(*arguments: str) -> bool:
    return _dvc("repro", *arguments).returncode == 0


def require_stages(rows: Sequence[Row]) -> None:
    listing = _dvc("stage", "list", "--name-only", "--fail", quiet=True)
    if listing.returncode:
        raise FaithError(f"DVC cannot read the pipeline. {' '.join(listing.stderr.split())}")
    for row in rows:
        if _last_stage(row) not in listing.stdout.split():
            raise FaithError(f"dvc.yaml has no {row.name}: it reads rows/{row.env}.yaml only.")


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


def enter_quick_copy(registry: Registry) -> None:
    """Move into a scratch project with the same stages and `quick.yaml` over every row."""
    shutil.rmtree(QUICK / "experiments", ignore_errors=True)
    for folder in registry.folders:
        shutil.copytree(folder, QUICK / "experiments", dirs_exist_ok=True)
    overrides = OmegaConf.merge(registry.read("overrides"), registry.read("quick"))
    OmegaConf.save(overrides, QUICK / "experiments/overrides.yaml")
    for name in provenance.CODE:
        shutil.rmtree(QUICK / name, ignore_errors=True)
        shutil.copytree(Path(faith.__file__).parents[1] / name, QUICK / name)
    for name in ("dvc.yaml", ".dvcignore", "docs/assumptions.md"):
        storage.write_bytes(QUICK / name, Path(name).read_bytes())
    if assets.FOLDER.is_dir():
        shutil.copytree(assets.FOLDER, QUICK / assets.FOLDER, dirs_exist_ok=True)
    settings = "[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n"
    storage.write_text(QUICK / ".dvc/config", settings)
    os.chdir(QUICK)
    log.info("Quick run: everything goes under %s.", QUICK)


def reproduce(targets: Sequence[str], workers: int, quick: bool) -> None:
    """DVC runs one stage at a time, so train side by side first; its stages then find that done."""
    if not Path("dvc.yaml").is_file():
        raise FaithError("There is no dvc.yaml here. Run this in a checkout of faith-rl.")
    registry = Registry()
    rows = _rows_for(targets, registry)
    configs = [registry.resolve(row.name) for row in rows]
    if quick:
        enter_quick_copy(registry)
        registry = Registry()
    require_stages(rows)
    if any(provenance.uses_assets(config) for config in configs) and not _repro("g1-assets"):
        raise FaithError("The humanoid's assets are missing; see above.")
    failed: set[str] = set()
    evaluated = True
    # A row trains once its source is selected, so go generation by generation.
    for depth in sorted({len(registry.lineage(row.name)) for row in rows}):
        wave = [row for row in rows if len(registry.lineage(row.name)) == depth]
        failed |= {row.name for row in wave if row.source in failed}
        failed |= _train([row for row in wave if row.name not in failed], registry, workers)
        stages = [_last_stage(row) for row in wave if row.name not in failed]
        evaluated &= not stages or _repro("--keep-going", *stages)
    done = {row.name for row in rows} - failed
    for table, compared in common_failure.tables(registry).items():
        if evaluated and done >= set(compared):
            evaluated = _repro(f"common-failure@{table}")
    rendered = _repro("--single-item", "report")
    if failed:
        raise FaithError(f"Training failed for {', '.join(sorted(failed))}; see above.")
    if not (evaluated and rendered):
        raise FaithError("A stage failed; see above.")
