"""`--quick`: a scratch project with the same rows, and `quick.yaml` over every one."""

import logging
import os
import shutil
from pathlib import Path

from omegaconf import OmegaConf

from faith.tasks.g1 import assets
from faith.harness.pipeline import dvc
from faith.harness.record import provenance
from faith.runs import storage
from faith.harness.registry.rows import Registry, in_checkout

log = logging.getLogger(__name__)

FOLDER = Path("data/quick")
FOLLOW_UP_EPISODES = 4


def enter_copy(registry: Registry) -> None:
    """Only a checkout's copy has a dvc.yaml: nothing says which files a study's stages need."""
    shutil.rmtree(FOLDER / "experiments", ignore_errors=True)
    for folder in filter(Path.is_dir, registry.folders):
        shutil.copytree(folder, FOLDER / "experiments", dirs_exist_ok=True)
    overrides = OmegaConf.merge(registry.read("overrides"), registry.read("quick"))
    OmegaConf.save(overrides, FOLDER / "experiments/overrides.yaml")
    tables = {
        name: table | {"episodes": FOLLOW_UP_EPISODES} if "follows" in table else table
        for name, table in registry.read("tables").items()
    }
    OmegaConf.save(tables, FOLDER / "experiments/tables.yaml")
    if assets.FOLDER.is_dir():
        shutil.copytree(assets.FOLDER, FOLDER / assets.FOLDER, dirs_exist_ok=True)
    if in_checkout():
        for name in provenance.CODE:
            shutil.rmtree(FOLDER / name, ignore_errors=True)
            shutil.copytree(name, FOLDER / name)
        for name in ("dvc.yaml", ".dvcignore", "docs/assumptions.md"):
            storage.write_bytes(FOLDER / name, Path(name).read_bytes())
        storage.write_text(FOLDER / ".dvc/config", dvc.SETTINGS)
    os.chdir(FOLDER)
    log.info("Quick run: everything goes under %s.", FOLDER)
