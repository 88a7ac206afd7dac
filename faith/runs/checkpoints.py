"""Tensors on disk, as safetensors with a checksum: loading them runs no code."""

import hashlib
import json
import logging
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from faith.runs import migrations, storage

log = logging.getLogger(__name__)


def _checksum(tensors: dict[str, Tensor], notes: Any) -> str:
    checksum = hashlib.sha256(json.dumps(notes).encode())
    for name, tensor in sorted(tensors.items()):
        checksum.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        checksum.update(tensor.numpy().data)
    return checksum.hexdigest()


def save(path: Path, tensors: dict[str, Tensor], notes: Any = None) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    header = {
        "format_version": storage.FORMAT_VERSION,
        "checksum": _checksum(tensors, notes),
        "notes": notes,
    }
    # A single key: safetensors writes several in an order that changes from run to run.
    storage.write_bytes(path, safetensors.torch.save(tensors, {"faith": json.dumps(header)}))


def load(path: Path) -> tuple[dict[str, Tensor], Any]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = storage.parse_json((file.metadata() or {}).get("faith", ""), path)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except safetensors.SafetensorError as error:
        raise storage.DamagedFileError(path, error) from None
    if _checksum(tensors, header.get("notes")) != header.get("checksum"):
        raise storage.DamagedFileError(path, "its checksum does not match")
    notes = header["notes"]
    if header["format_version"] == 1:
        tensors = migrations.tensors(tensors)
        if isinstance(notes, list):  # a checkpoint's learning curve
            notes = list(map(migrations.curve_point, notes))
        elif notes:
            notes = migrations.saved_controller(notes)
    return migrations.with_later_buffers(tensors), notes


class ResumePoints:
    """The two newest checkpoints of a run."""

    def __init__(self, folder: Path, name: str = "checkpoint") -> None:
        self.folder, self.name = folder, name

    def _newest_first(self) -> list[Path]:
        return sorted(self.folder.glob(f"{self.name}-*.safetensors"), reverse=True)

    def save(self, iteration: int, tensors: dict[str, Tensor], notes: Any) -> None:
        save(self.folder / f"{self.name}-{iteration:09d}.safetensors", tensors, notes)
        self.prune(keep=2)

    def prune(self, keep: int) -> None:
        for path in self._newest_first()[keep:]:
            path.unlink()

    def load(self) -> tuple[dict[str, Tensor], Any] | None:
        """The newest that is whole."""
        for path in self._newest_first():
            try:
                return load(path)
            except storage.DamagedFileError as error:
                log.warning("%s Going back to the one before it, or to the start.", error)
                path.replace(path.with_suffix(".damaged"))
        return None
