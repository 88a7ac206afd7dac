"""Calls DVC, and knows what `dvc.yaml` names a row's stages."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from faith.errors import FaithError
from faith.harness.registry.rows import Row

SETTINGS = "[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n"


def last_stage(row: Row) -> str:
    kind = {"analytic": "oracle", "trained": "evaluate", "derived": "evaluate-derived"}[row.section]
    return f"{row.env}-{kind}@{row.name.partition('/')[2]}"


def _dvc(*arguments: str, quiet: bool = False) -> subprocess.CompletedProcess[str]:
    # The stages call `faith`, which must be this installation's.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    command = [sys.executable, "-m", "dvc", *arguments]
    environment = os.environ | {"PATH": path}
    return subprocess.run(command, env=environment, capture_output=quiet, text=True, check=False)


def repro(*arguments: str) -> bool:
    return _dvc("repro", *arguments).returncode == 0


def require_stages(rows: Sequence[Row]) -> None:
    listing = _dvc("stage", "list", "--name-only", "--fail", quiet=True)
    if listing.returncode:
        raise FaithError(f"DVC cannot read the pipeline. {' '.join(listing.stderr.split())}")
    for row in rows:
        if last_stage(row) not in listing.stdout.split():
            raise FaithError(f"dvc.yaml has no {row.name}: it reads rows/{row.env}.yaml only.")
