"""Which code, libraries and hardware made a result."""

import ast
import hashlib
import platform
import shutil
import subprocess
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import faith
from faith.tasks.g1 import assets
from faith.runs.config import Experiment
from faith.machine import cores

CODE = ["faith", "baselines"]
# Errors, and what the API and the harness import, decide nothing about what is learned.
_NOT_FOLLOWED = "faith.api", "faith.errors", "faith.harness", "faith.machine"


def _source(module: str) -> Path | None:
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        return None
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


def _imports(module: str, source: Path) -> set[str]:
    found: set[str] = set()
    package = module.split(".") if source.name == "__init__.py" else module.split(".")[:-1]
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            anchor = package[: len(package) - node.level + 1] if node.level else []
            base = ".".join(filter(None, [*anchor, node.module]))
            found.add(base)
            found.update(f"{base}.{alias.name}" for alias in node.names)
    return found


@cache
def _hash_modules(roots: frozenset[str]) -> str:
    packages = {*CODE, *(root.partition(".")[0] for root in roots)}
    sources: dict[str, Path] = {}
    pending = set(roots)
    while pending:
        module = min(pending)
        pending.remove(module)
        parent = sources.get(module.rpartition(".")[0])
        # A name inside a plain module is no module, and asking would import torch.
        if (parent and parent.name != "__init__.py") or not (source := _source(module)):
            continue
        sources[module] = source
        pending |= {
            name
            for name in _imports(module, source) - sources.keys()
            if name.partition(".")[0] in packages and not name.startswith(_NOT_FOLLOWED)
        }
    texts = [sources[name].read_bytes().replace(b"\r\n", b"\n") for name in sorted(sources)]
    return hashlib.sha256(b"\0".join(texts)).hexdigest()[:16]


def uses_assets(config: Experiment) -> bool:
    return str(config.env.get("_target_")).startswith("faith.envs.g1.")


def code_hash(config: Experiment) -> str:
    """Of the source that decides what `config` learns, and of any asset that the user gave."""
    parts = config.env, config.shield, config.objective, config.start.teacher or config.env
    modules = {str(part.get("_target_")).rpartition(".")[0] for part in parts}
    code = _hash_modules(frozenset({"faith.harness.assemble", *modules}))
    return code + (assets.departures() if uses_assets(config) else "")


def commit() -> str | None:
    root = Path(faith.__file__).parents[1]
    if not ((root / ".git").exists() and shutil.which("git")):
        return None

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(root), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()

    edited = git("--no-optional-locks", "status", "--porcelain", "--", *CODE, "experiments")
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
