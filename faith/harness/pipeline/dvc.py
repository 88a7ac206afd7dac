"""Writes `dvc.yaml` from the stage graph, and keeps `dvc.lock` level with it.

DVC's first stage writes a hash of every other stage's inputs, and each of those depends on its own
hash. So DVC reruns a stage by the same rule as everything else.
"""

import json
import logging
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from faith.errors import FaithError
from faith.harness.jobs import Job, run_all
from faith.harness.record import common_failure, files, inputs, sources
from faith.harness.record.run_folder import RUNS
from faith.harness.record.stages import STEPS, stages_of
from faith.harness.registry.rows import Registry, Row, in_checkout
from faith.runs import storage
from faith.runs.components import task_of
from faith.runs.composing import read_yaml
from faith.runs.config import digest, without
from faith.runs.progress import Progress
from faith.runs.task import follow_ups

log = logging.getLogger(__name__)

FILE, HASHES = Path("dvc.yaml"), Path("data/inputs.json")
HEADER = "# Written from the registry by `faith stage inputs`. Stages of your own are kept.\n"
FAITH = 'env PATH=".venv/bin:$PATH" faith'
Definition = dict[str, Any]


def _rows(registry: Registry) -> list[Row]:
    asked = registry.rows.values() if in_checkout() else registry.own_rows or registry.rows.values()
    needed = {source.name for row in asked for source in registry.lineage(row.name)}
    return [row for row in registry.rows.values() if row.name in needed]


def _in_git(*paths: object) -> list[Definition]:
    """Outputs persist so that a killed stage resumes; `faith` itself sets other runs aside."""
    return [{str(path): {"cache": False, "persist": True}} for path in paths]


def _stage_name(kind: str, row: Row) -> str:
    group = f"{row.env}-{kind}" + "-derived" * (kind == "train" and row.source is not None)
    return f"{group}@{row.name.partition('/')[2]}"


def _row_stages(rows: Sequence[Row], registry: Registry) -> dict[str, Definition]:
    stages: dict[str, Definition] = {}
    for row in rows:
        name, needs = f"{row.env}/${{key}}", [f"{files.ROOT}/${{item}}/selected"] * bool(row.source)
        if (task := task_of(registry.resolve(row.name))) and task.assets:
            paths = [asset.path.as_posix() for asset in task.assets]
            # Not ours to push, and a cached copy that no remote has would stop `dvc pull`.
            fetch = {"cmd": f"{FAITH} assets", "outs": _in_git(*paths)}
            stages[f"{task.package.rpartition('.')[2]}-assets"], needs = fetch, needs + paths
        run, selected = f"{RUNS}/{name}", f"{files.ROOT}/{name}/selected"
        for kind, deps, outs in (
            ("train", needs, [{run: {"persist": True}}]),
            ("select", [run], _in_git(selected)),
            ("evaluate", [selected], _in_git(f"{files.ROOT}/{name}/evaluated")),
        ):
            group, _, key = _stage_name(kind, row).partition("@")
            do = {"cmd": f"{FAITH} stage {kind} {name} --if-stale"}
            params = {"params": [{str(HASHES): [f"{name}.{kind}"]}]}
            stage = {"foreach": {}, "do": do | params | {"deps": deps, "outs": outs}}
            stages.setdefault(group, stage)["foreach"][key] = row.source or ""
    return stages


def _table_stages(names: set[str], registry: Registry) -> dict[str, Definition]:
    stages: dict[str, Definition] = {}
    for table, declared in registry.tables.items():
        follow_up, word = follow_ups().get(table), shlex.quote(table)
        for stage, command, rows, out in (
            (
                table,
                f"{word} --if-stale",
                follow_up and follow_up.routine and declared.get("follows"),
                files.ROOT / table,
            ),
            (
                f"common-failure-{table}",
                f"common-failure {word}",
                declared.get("common_failure"),
                common_failure.path_of(table),
            ),
        ):
            if rows and names >= set(rows):
                stages[stage] = {
                    "cmd": f"{FAITH} stage {command}",
                    "params": [{str(HASHES): [f"tables.{digest({'name': table})}"]}],
                    "deps": [f"{files.ROOT}/{row}/evaluated" for row in rows],
                    "outs": _in_git(out),
                }
    return stages


def _watched(rows: Sequence[Row], registry: Registry) -> list[str]:
    """The files that the inputs are computed from."""
    paths = {"experiments", *(sources.OUR_FOLDERS if in_checkout() else ())}
    for config in (registry.resolve(row.name) for row in rows):
        own, _ = sources.split(inputs.modules_of("evaluate", config))
        paths.update(Path(os.path.relpath(path)).as_posix() for path in own.values())
        paths.update(config.assets)
    paths.update(["tasks"] * Path("tasks").is_dir())
    return sorted(p for p in paths if not any(str(above) in paths for above in Path(p).parents))


def pipeline(registry: Registry) -> Definition:
    rows = _rows(registry)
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
    plotted = {row.env: row for row in reversed(rows) if row.section == "trained"}
    plots = [
        {
            f"{row.name.replace('/', '-')}-{column}": {
                "title": f"train/{column} of {row.name}",
                "x": "iteration",
                "y": {
                    f"{files.Record(row.name, seed).selected}/curve.csv": f"train/{column}"
                    for seed in row.seeds
                },
            }
        }
        for row in plotted.values()
        for column in ("reward", "safety")
    ]
    return {"stages": {"inputs": first} | stages | {"report": report}, "plots": plots}


def _is_ours(stage: Definition) -> bool:
    return (
        re.search(r"faith}? (stage|report|assets)\b", str(stage.get("do", stage).get("cmd")))
        is not None
    )


def text(registry: Registry) -> str:
    """What `dvc.yaml` should hold."""
    old, new = read_yaml(FILE) if FILE.is_file() else {}, pipeline(registry)
    kept = {name: stage for name, stage in old.get("stages", {}).items() if not _is_ours(stage)}
    own_plots = [plot for plot in old.get("plots", []) if "/selected/seed" not in str(plot)]
    content = (old if kept else {}) | {
        "stages": new["stages"] | kept,
        "plots": new["plots"] + own_plots,
    }
    # Through JSON, so that equal lists are written out and not as YAML's aliases.
    return HEADER + yaml.safe_dump(
        json.loads(json.dumps(content)), sort_keys=False, default_flow_style=None, width=100
    )


def _write(registry: Registry) -> bool:
    """`dvc.yaml` and the hashes. Returns whether any stage but the first and last has changed."""
    hashes: dict[str, Any] = {
        "tables": {digest({"name": k}): digest(v) for k, v in registry.tables.items()}
    }
    for row in _rows(registry):
        config = registry.resolve(row.name)
        made_from = {kind: inputs.of(kind, config, sources.IS_CHECKOUT) for kind in STEPS}
        hashes[row.name] = {kind: digest(made_from[kind] | {"seeds": row.seeds}) for kind in STEPS}
    storage.write_json(HASHES, hashes)
    old, new = (
        FILE.read_text(encoding="utf-8-sig") if FILE.is_file() else HEADER + "stages: {}",
        text(registry),
    )
    if not old.startswith(HEADER):
        storage.write_text(FILE.with_suffix(".yaml.orig"), old)
        log.warning("dvc.yaml is now written from the registry. Yours is kept as dvc.yaml.orig.")
    if old != new:
        storage.write_text(FILE, new)
    before, after = (
        without(yaml.safe_load(each)["stages"], "inputs", "report") for each in (old, new)
    )
    return bool(before) and before != after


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
        for kind in STEPS
        if row.name in names and not any(stage.is_due() for stage in stages_of(kind, row, registry))
    ]
    declared = yaml.safe_load(FILE.read_bytes())["stages"]
    fresh += [s for s in declared if s.removeprefix("common-failure-") in tables]
    # In a worker, which ends with us however we end.
    if run_all(
        "dvc", [Job("dvc.lock", f"{__name__}:commit", {"stages": ["inputs", *fresh, "report"]})], 1
    ):
        raise FaithError("DVC failed; see above.")
