"""Files that are either whole or absent, and that say which format they are in."""

import hashlib
import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from faith.errors import FaithError
from faith.runs import migrations

FORMAT_VERSION = 2
LOCK = ".lock"


class DamagedFileError(FaithError):
    def __init__(self, path: Path, reason: object) -> None:
        super().__init__(f"{path} is damaged ({reason}).")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Names `path` as damaged if parsing it fails."""
    try:
        yield
    except (ValueError, LookupError, TypeError, EOFError, OSError, zlib.error, BadZipFile) as error:
        raise DamagedFileError(path, error) from None


def output_path(path: str | Path, kind: str, is_of_kind: Callable[[Path], bool]) -> Path:
    """Where to write a file that the user named. It may replace only one of its own `kind`."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise FaithError(f"{path} is a folder. Name a file in it.")
    if path.exists() and path.stat().st_size and not is_of_kind(path):
        raise FaithError(f"{path} is not {kind}, so it is not replaced. Choose another name.")
    return path.resolve() if path.is_symlink() else path


def write_bytes(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.unfinished")
    try:
        with unfinished.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    except OSError as error:
        raise FaithError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        unfinished.unlink(missing_ok=True)


def sha256(path: Path) -> str:
    """The first 16 digits of the file's SHA-256, by which the record names its content."""
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def as_json(content: dict[str, Any]) -> bytes:
    version = {"format_version": FORMAT_VERSION}
    return (json.dumps(version | content | version, indent=1, allow_nan=False) + "\n").encode()


def write_json(path: Path, content: dict[str, Any]) -> None:
    write_bytes(path, as_json(content))


def parse_json(text: str | bytes, path: Path) -> dict[str, Any]:
    with reading(path):
        content: dict[str, Any] = json.loads(text)
        newer = (version := content["format_version"]) > FORMAT_VERSION
    if newer:
        raise FaithError(f"{path} is in format {version}; upgrade faith-rl to read it.")
    return content


def read_json(path: Path, *required: str) -> dict[str, Any]:
    content = parse_json(path.read_bytes(), path)
    for key in set(required) - content.keys():
        raise DamagedFileError(path, f"it has no {key}")
    if content["format_version"] == 1 and "config" in content:
        with reading(path):
            content["config"] = migrations.config(content["config"])
    return content


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Hold `folder` against other processes. The system frees it however this one ends."""
    from filelock import FileLock, Timeout  # which `faith list` can do without

    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise FaithError(f"Another process is writing {folder}.") from None
    with held:
        yield
