"""Writes `dvc.yaml` from the stage graph, and keeps `dvc.lock` level with it.

DVC's first stage writes a hash of every other stage's inputs, and each of those depends on its own
hash. So DVC reruns a stage by the same rule as everything else.
"""

import json
import logging
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from faith.errors import FaithError
from faith.harness.jobs import Job, run_all
from faith.harness.pipeline import assets
from faith.harness.record import common_failure, files, inputs, sources
from faith.harness.record.run_folder import RUNS
from faith.harness.record.stages import STEPS, stages_of
from faith.harness.registry.rows import Registry, Row, in_checkout
from faith.runs import storage
from faith.runs.components import task_of
from faith.runs.config import digest, without
from faith.runs.progress import Progress
from faith.runs.task import follow_ups
from faith.runs.yaml_file import read_yaml

log = logging.getLogger(__name__)

FILE, HASHES = Path("dvc.yaml"), Path("data/inputs.json")
HEADER = "# Written from the registry by `faith stage inputs`. Stages of your own are kept.\n"
FAITH = 'env PATH=".venv/bin:$PATH" faith'
_OURS = re.compile(r"faith}? (stage|report|assets)\b|/selected/seed")
STEPS_OF = {"train": ("train", "select"), "evaluate": ("evaluate",)}
"""Our steps in each of a row's DVC stages. Selection reads the run folder, which git lacks."""
Definition = dict[str, Any]


def _rows(registry: Registry) -> list[Row]:
    asked = registry.rows.values() if in_checkout() else registry.own_rows or registry.rows.values()
    return registry.with_sources(asked)


def _in_git(*paths: object) -> list[Definition]:
    """Outputs persist so that a killed stage resumes; `faith` itself sets other runs aside."""
    return [{str(path): {"cache": False, "persist": True}} for path in paths]


def _stage_name(kind: str, row: Row) -> str:
    group = f"{row.env}-{kind}" + "-derived" * (kind == "train" and row.source is not None)
    return f"{group}@{row.name.partition('/')[2]}"


def _row_stages(rows: Sequence[Row], registry: Registry) -> dict[str, Definition]:
    """Stages depend only on files in git: even a dry run stops at a dependency that is missing."""
    stages: dict[str, Definition] = {}
    for row in rows:
        name, needs = f"{row.env}/${{key}}", [f"{files.ROOT}/${{item}}/selected"] * bool(row.source)
        if (task := task_of(registry.resolve(row.name))) and task.assets:
            hashes = [assets.hash_path(asset).as_posix() for asset in task.assets]
            # Not ours to push, and a cached copy that no remote has would stop `dvc pull`.
            fetched = _in_git(*(asset.path.as_posix() for asset in task.assets), *hashes)
            fetch = {"cmd": f"{FAITH} assets", "outs": fetched}
            stages[f"{task.package.rpartition('.')[2]}-assets"], needs = fetch, needs + hashes
        run, selected = f"{RUNS}/{name}", f"{files.ROOT}/{name}/selected"
        for kind, deps, outs in (
            ("train", needs, [{run: {"persist": True}}, *_in_git(selected)]),
            ("evaluate", [selected], _in_git(f"{files.ROOT}/{name}/evaluated")),
        ):
            group, _, key = _stage_name(kind, row).partition("@")
            do = {
                "cmd": [f"{FAITH} stage {step} {name} --if-stale" for step in STEPS_OF[kind]],
                "params": [{str(HASHES): [f"{name}.{step}" for step in STEPS_OF[kind]]}],
            }
            stage = {"foreach": {}, "do": do | {"deps": deps, "outs": outs}}
            stages.setdefault(group, stage)["foreach"][key] = row.source or ""
    return stages


def _table_stages(names: set[str], registry: Registry) -> dict[str, Definition]:
    stages: dict[str, Definition] = {}

    def add(stage: str, arguments: str, rows: list[str], out: Path) -> None:
        if rows and names >= set(rows):
            deps = [f"{files.ROOT}/{row}/evaluated" for row in rows]
            stages[stage] = {"cmd": f"{FAITH} stage {arguments}", "deps": deps}
            stages[stage] |= {"params": [{str(HASHES): ["tables"]}], "outs": _in_git(out)}

    for name, table in registry.tables.items():
        if name in follow_ups() and follow_ups()[name].routine:
            add(name, f"{name} --if-stale", table.get("follows", []), files.ROOT / name)
    for name, rows in common_failure.tables(registry).items():
        arguments = f"common-failure {shlex.quote(name)}"
        add(f"common-failure-{name}", arguments, rows, common_failure.path_of(name))
    return stages


def _watched(rows: Sequence[Row], registry: Registry) -> list[str]:
    """The files that the inputs are computed from."""
    paths = {"experiments", *(sources.OUR_FOLDERS if in_checkout() else ())}
    for config in (registry.resolve(row.name) for row in rows):
        own = inputs.modules_of("evaluate", config, ours=False)
        paths.update(Path(os.path.relpath(path)).as_posix() for path in own.values())
        paths.update(config.assets)
    paths.update(["tasks"] * Path("tasks").is_dir())
    return sorted(p for p in paths if not any(str(above) in paths for above in Path(p).parents))


def _stages(rows: Sequence[Row], registry: Registry) -> dict[str, Definition]:
    watched = _watched(rows, registry)
    first = {"cmd": f"{FAITH} stage inputs", "deps": watched, "outs": _in_git(HASHES)}
    reports = ["index.html", "results.csv", "tables", "figures", *["claims.csv"] * in_checkout()]
    report = {
        "cmd": f"{FAITH} report",
        "deps": [str(files.ROOT), *watched, *["docs/assumptions.md"] * in_checkout()],
        "metrics": _in_git("reports/metrics.json"),
        "outs": _in_git(*(f"reports/{name}" for name in reports)),
    }
    stages = _row_stages(rows, registry) | _table_stages({row.name for row in rows}, registry)
    return {"inputs": first} | stages | {"report": report}


def _plots(rows: Sequence[Row]) -> Iterator[Definition]:
    """The learning curves of each task's first row."""
    for row in {row.env: row for row in reversed(rows) if row.section == "trained"}.values():
        # DVC reports a missing file as an error, and some of our own rows have not been run.
        seeds = [each.seed for each in files.records(row)] if in_checkout() else row.seeds
        curves = [f"{files.Record(row.name, seed).selected}/curve.csv" for seed in seeds]
        for column in ("reward", "safety") if curves else ():
            axes = {"x": "iteration", "y": dict.fromkeys(curves, f"train/{column}")}
            yield {f"{row.name.replace('/', '-')}-{column}": axes}


def text(registry: Registry) -> str:
    """What `dvc.yaml` should hold."""
    old, rows = read_yaml(FILE) if FILE.is_file() else {}, _rows(registry)
    kept = {
        name: each for name, each in old.get("stages", {}).items() if not _OURS.search(str(each))
    }
    plots = [*_plots(rows), *(each for each in old.get("plots", []) if not _OURS.search(str(each)))]
    content = (old if kept else {}) | {"stages": _stages(rows, registry) | kept, "plots": plots}
    content = json.loads(json.dumps(content))  # so that equal lists are not written as aliases
    return HEADER + yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=100)


def _write(registry: Registry) -> bool:
    """`dvc.yaml` and the hashes. Returns whether any stage but the first and last has changed."""
    hashes: dict[str, Any] = {"tables": digest(registry.tables)}
    for row in _rows(registry):
        config = registry.resolve(row.name)
        made_from = {kind: inputs.of(kind, config, sources.IS_CHECKOUT) for kind in STEPS}
        hashes[row.name] = {kind: digest(made_from[kind] | {"seeds": row.seeds}) for kind in STEPS}
    storage.write_json(HASHES, hashes)
    new = text(registry)
    old = FILE.read_text(encoding="utf-8-sig") if FILE.is_file() else new
    if not old.startswith(HEADER):
        storage.write_text(FILE.with_suffix(".yaml.orig"), old)
        log.warning("dvc.yaml is now written from the registry. Yours is kept as dvc.yaml.orig.")
    storage.write_text(FILE, new)
    before, after = (yaml.safe_load(each).get("stages", {}) for each in (old, new))
    return without(before, "inputs", "report") != without(after, "inputs", "report")


def refresh(registry: Registry) -> None:
    if _write(registry):
        raise FaithError("dvc.yaml was behind the registry, and is now rewritten. Run it again.")


def commit(stages: Sequence[str], progress: Progress) -> None:
    from dvc.cli import main

    if main(["commit", "--force", "--quiet", *stages]):
        raise FaithError("The results are recorded, but DVC could not add them to dvc.lock.")


def lock(names: Sequence[str], tables: Sequence[str]) -> None:
    """In a DVC project, tell it of the stages that are fresh, so that it can skip and push them."""
    if not FILE.is_file():
        return
    registry = Registry()  # read again, in case it was edited while they ran
    _write(registry)
    fresh = [
        _stage_name(kind, row)
        for row in _rows(registry)
        if row.name in names
        for kind, steps in STEPS_OF.items()
        if not any(stage.is_due() for step in steps for stage in stages_of(step, row, registry))
    ]
    declared = yaml.safe_load(FILE.read_bytes())["stages"]
    fresh += [s for s in declared if s.removeprefix("common-failure-") in tables]
    # In a worker, which ends with us however we end.
    job = Job("dvc.lock", f"{__name__}:commit", {"stages": ["inputs", *fresh, "report"]})
    if run_all("dvc", [job], 1):
        raise FaithError("DVC failed; see above.")
