"""`faith init`: a study of the user's own, from the files in `study/`."""

from pathlib import Path

from faith.errors import FaithError
from faith.harness.pipeline import dvc
from faith.runs import storage

TEMPLATE = Path(__file__).with_name("study")
_HIDDEN = {
    ".dvc/config": dvc.SETTINGS,
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    ".dvcignore": "__pycache__\n.lock\n.*.unfinished\n",
    ".gitignore": "__pycache__/\n/data/*\n!/data/record/\n",
}


def init(folder: Path) -> list[Path]:
    """Returns what it wrote. It overwrites nothing."""
    sources = sorted(path for path in TEMPLATE.rglob("*") if path.suffix in (".py", ".yaml"))
    files = {folder / path.relative_to(TEMPLATE): path.read_bytes() for path in sources}
    if taken := [
        path for path in [*files, folder / "experiments", folder / ".dvc"] if path.exists()
    ]:
        raise FaithError(f"{taken[0]} is already there. Choose an empty folder.")
    files |= {folder / n: text.encode() for n, text in _HIDDEN.items() if not (folder / n).exists()}
    for path, content in files.items():
        storage.write_bytes(path, content)
    return list(files)
