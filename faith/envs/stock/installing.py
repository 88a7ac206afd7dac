"""Where Safety-Gymnasium's Python is, and how it gets there."""

import os
import subprocess
import sys
from pathlib import Path

from faith.errors import FaithError

PACKAGES = "safety-gymnasium==1.0.0", "numpy==1.23.5", "onnxruntime==1.23.2"


def folder() -> Path:
    """Beside our own environment: `.venv-stock` for `.venv`."""
    return Path(os.environ.get("FAITH_STOCK") or f"{sys.prefix}-stock")


def python() -> Path:
    if not (folder() / ".installed").exists():
        raise FaithError(
            f"Safety-Gymnasium is not installed in {folder()}. `faith install-stock` puts it there."
        )
    return folder() / "bin/python"


def environment() -> dict[str, str]:
    """That Python must not find this one's packages."""
    return os.environ | {"PYTHONPATH": "", "ORT_DISABLE_TELEMETRY": "1", "OMP_NUM_THREADS": "1"}


def install(python310: str) -> None:
    def run(*command: str | Path, failure: str) -> None:
        try:
            subprocess.run(command, check=True, env=environment())
        except (OSError, subprocess.CalledProcessError):
            raise FaithError(failure) from None

    other_version = "import sys; sys.exit(sys.version_info[:2] != (3, 10))"
    needs = f"Safety-Gymnasium needs Python 3.10, and {python310} is not. Name one with --python."
    run(python310, "-c", other_version, failure=needs)
    unwritable = f"Cannot make {folder()}. FAITH_STOCK names another place."
    run(python310, "-m", "venv", folder(), failure=unwritable)
    run(folder() / "bin/pip", "install", "--quiet", *PACKAGES, failure="pip could not install it.")
    (folder() / ".installed").touch()
