"""A folder that runs a humanoid export on the robot, with nothing of ours installed."""

import hashlib
import tempfile
from importlib.resources import files
from pathlib import Path

from faith.errors import FaithError
from faith.runs import storage
from faith.runs.components import task_of
from faith.runs.export import export_run
from faith.runs.stored import StoredRun
from faith.tasks import g1

MODEL, MANIFEST = "controller.onnx", "SHA256SUMS"
_TEXTS = {
    "faith/__init__.py": '"""The robot\'s runtime of faith-rl, in faith.deploy."""\n',
    "requirements.txt": "numpy>=1.21\nonnxruntime>=1.16\n",
    "README.md": f"""\
# A FAITH controller for the Unitree G1

It needs Python 3.8 or newer. In this folder:

    sha256sum --check {MANIFEST}
    pip install -r requirements.txt
    python -m faith.deploy {MODEL}

Put your driver here too, with the four methods in `faith/deploy/robot.py`:

    from faith.deploy import Controller, ControlLoop

    loop = ControlLoop(Controller("{MODEL}"), robot)
    loop.run(lambda: (0.4, 0.0, 0.0))  # forward speed, leftward speed, yaw rate
    print(loop.faults, loop.causes)

FAITH gives no formal guarantee. Use a harness, and an emergency stop that does not depend on
this code.
""",
}


def runtime_files() -> dict[str, bytes]:
    package = files("faith")
    modules = sorted(each.name for each in (package / "deploy").iterdir())
    names = [f"deploy/{name}" for name in modules if name.endswith(".py")]
    return {f"faith/{name}": package.joinpath(name).read_bytes() for name in ["errors.py", *names]}


def _manifest_line(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"


def _refuse_to_overwrite(folder: Path, contents: dict[str, bytes]) -> None:
    """Refuse to replace anything but the unchanged files of an earlier bundle."""
    manifest = folder / MANIFEST
    listed = manifest.read_text(errors="replace").splitlines() if manifest.is_file() else []
    is_ours = any(line.endswith("  faith/deploy/loop.py") for line in listed)
    for name in [*contents, *([] if is_ours else [MANIFEST])]:
        if not (path := folder / name).exists():
            continue
        found = path.read_bytes() if path.is_file() else None
        if found is None or not (
            found == contents.get(name) or _manifest_line(name, found) in listed
        ):
            raise FaithError(
                f"The bundle would overwrite {path}, which no earlier bundle left that way. "
                "Move it, or choose another folder."
            )


def write_bundle(run: StoredRun, folder: Path) -> None:
    if task_of(run.config) is not g1.TASK:
        raise FaithError(f"A bundle is for the humanoid, and {run.name} is not one. Use --out.")
    if folder.exists() and not folder.is_dir():
        raise FaithError(f"{folder} is a file, and a bundle is a folder.")
    with tempfile.TemporaryDirectory() as scratch:
        export_run(run, model := Path(scratch, MODEL))
        contents = {MODEL: model.read_bytes()} | runtime_files()
    contents |= {name: text.encode() for name, text in _TEXTS.items()}
    _refuse_to_overwrite(folder, contents)
    for name, content in contents.items():
        storage.write_bytes(folder / name, content)
    lines = (_manifest_line(name, content) + "\n" for name, content in contents.items())
    storage.write_text(folder / MANIFEST, "".join(lines))
