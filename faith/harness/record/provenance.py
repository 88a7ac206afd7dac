"""Which commit, libraries and hardware made a result."""

import platform
import shutil
import subprocess
from importlib.metadata import version
from typing import Any

from faith.harness.record.sources import OUR_FOLDERS, ROOT
from faith.machine import cores


def commit() -> str | None:
    if not ((ROOT / ".git").exists() and shutil.which("git")):
        return None

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(ROOT), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()

    edited = git("--no-optional-locks", "status", "--porcelain", "--", *OUR_FOLDERS, "experiments")
    return git("rev-parse", "HEAD") + ("-edited" if edited else "")


def surroundings(device: str = "cpu") -> dict[str, Any]:
    import torch

    processor = torch.cpu.get_capabilities().get("cpu_name", platform.machine())
    hardware = {"processor": processor, "cores": cores(), "threads": torch.get_num_threads()}
    if torch.device(device).type == "cuda":
        hardware["gpu"] = torch.cuda.get_device_name(device)
    libraries = {name: version(name) for name in ("faith-rl", "torch", "numpy", "mujoco")}
    return {
        "commit": commit(),
        "versions": {"python": platform.python_version()} | libraries,
        "hardware": hardware,
    }
