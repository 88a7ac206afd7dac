"""`--quick`: a scratch project with the same rows, and `quick.yaml` over every one."""

import logging
import os
import shutil
from functools import partial
from pathlib import Path

from omegaconf import OmegaConf

from faith.harness.registry.rows import Registry
from faith.runs.task import tasks

log = logging.getLogger(__name__)

FOLDER = Path("data/quick")
FOLLOW_UP_EPISODES = 4


def enter_copy(registry: Registry) -> None:
    shutil.rmtree(FOLDER / "experiments", ignore_errors=True)
    for folder in filter(Path.is_dir, registry.folders):
        shutil.copytree(folder, FOLDER / "experiments", dirs_exist_ok=True)
    overrides = OmegaConf.merge(registry.read("overrides"), registry.read("quick"))
    OmegaConf.save(overrides, FOLDER / "experiments/overrides.yaml")
    tables = {
        name: table | {"episodes": FOLLOW_UP_EPISODES} if "follows" in table else table
        for name, table in registry.tables.items()
    }
    OmegaConf.save(tables, FOLDER / "experiments/tables.yaml")
    needed = {asset.path.parent for task in tasks().values() for asset in task.assets}
    needed.update(
        Path(path) for row in registry.own_rows for path in registry.resolve(row.name).assets
    )
    for path in (*needed, Path("docs/assumptions.md")):
        if path.exists() and path.resolve().is_relative_to(Path.cwd()) and not path.is_absolute():
            (FOLDER / path).parent.mkdir(parents=True, exist_ok=True)
            copy = partial(shutil.copytree, dirs_exist_ok=True) if path.is_dir() else shutil.copy
            copy(path, FOLDER / path)
    os.chdir(FOLDER)
    log.info("Quick run: everything goes under %s.", FOLDER)
