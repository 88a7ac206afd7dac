"""Files that are either whole or absent, and that say which format they are in."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from faith.errors import FaithError

FORMAT_VERSION = 1
LOCK = ".lock"


class DamagedFileError(FaithError):
    def __init__(self, path: Path, reason: object) -> None:
        super().__init__(f"{path} is damaged ({reason}).")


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


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, content: dict[str, Any]) -> None:
    versioned = {"format_version": FORMAT_VERSION} | content
    write_text(path, json.dumps(versioned, indent=1, allow_nan=False) + "\n")


def parse_json(text: str | bytes, path: Path) -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(text)
        newer = (version := content["format_version"]) > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise DamagedFileError(path, error) from None
    if newer:
        raise FaithError(f"{path} is in format {version}; upgrade faith-rl to read it.")
    return content


def read_json(path: Path) -> dict[str, Any]:
    return parse_json(path.read_bytes(), path)


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Hold `folder` against other processes. The system frees it however this one ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise FaithError(f"Another process is writing {folder}.") from None
    with held:
        yield
