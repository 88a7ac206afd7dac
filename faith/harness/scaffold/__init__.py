"""`faith init`: a study of the user's own, from the files in `template/`."""

import sys
from contextlib import chdir
from pathlib import Path

from faith.errors import FaithError
from faith.harness.pipeline import dvc
from faith.harness.registry.rows import Registry
from faith.runs import storage

TEMPLATE = Path(__file__).with_name("template")
_HIDDEN = {
    ".dvc/config": "[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    ".dvcignore": "__pycache__\n.lock\n.*.unfinished\n",
    ".gitignore": "__pycache__/\n/data/*\n!/data/record/\n!/data/inputs.json\n",
}


def init(folder: Path) -> list[Path]:
    """Returns what it wrote. It overwrites nothing."""
    sources = sorted(path for path in TEMPLATE.rglob("*") if path.suffix in (".py", ".yaml"))
    files = {folder / path.relative_to(TEMPLATE): path.read_bytes() for path in sources}
    if taken := [
        path
        for path in [*files, folder / "experiments", folder / ".dvc", folder / dvc.FILE]
        if path.exists()
    ]:
        raise FaithError(f"{taken[0]} is already there. Choose an empty folder.")
    files |= {folder / n: text.encode() for n, text in _HIDDEN.items() if not (folder / n).exists()}
    for path, content in files.items():
        storage.write_bytes(path, content)
    sys.path.append(str(folder.absolute()))  # to find problem.py
    with chdir(folder):
        storage.write_text(dvc.FILE, dvc.text(Registry()))
    return [*files, folder / dvc.FILE]
