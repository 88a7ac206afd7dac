"""The ONNX file of an export: its versions, its checksum, and opening it."""

from __future__ import annotations

import hashlib
import logging
import os
import re
from pathlib import Path
from typing import Any

from faith.errors import FaithError

OPSET, IR_VERSION = 18, 8
"""Old enough for onnxruntime 1.16."""
CHECKSUM_KEY, BLANK_CHECKSUM = "faith_sha256", "0" * 64
"""A metadata entry: the SHA-256 of the whole file with this entry blank."""
# In protobuf, the key is followed by the value's tag and its length.
_CHECKSUM = re.compile(CHECKSUM_KEY.encode() + rb"\x12\x40(.{64})", re.DOTALL)
_UNSEALED_HEADER = b"\x08\x0a"
"""IR version 10, which exports had before they had a checksum."""


def sealed(content: bytes) -> bytes:
    """`content`, with the right checksum in its checksum entry."""
    entry = _CHECKSUM.search(content)
    assert entry is not None
    before, after = content[: entry.start(1)], content[entry.end(1) :]
    digest = hashlib.sha256(before + BLANK_CHECKSUM.encode() + after).hexdigest()
    return before + digest.encode() + after


def session_of(content: bytes) -> Any:
    """On one thread, and with onnxruntime's usage reports off."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])


def open_session(path: str | Path) -> Any:
    """Of an intact humanoid export."""
    content = Path(path).read_bytes()  # as bytes, so that it can name no other file
    damaged = FaithError(f"{path} is corrupted or edited: its checksum fails. Export it again.")
    has_checksum, predates_checksums = _CHECKSUM.search(content), content[:2] == _UNSEALED_HEADER
    if has_checksum and sealed(content) != content:
        raise damaged
    try:
        session = session_of(content)
    except ImportError:
        raise
    except Exception as error:  # its errors share no base class
        if "IR version" in str(error):
            import onnxruntime

            raise FaithError(
                f"onnxruntime {onnxruntime.__version__} is too old for {path}. Export it again: "
                "`faith export` now writes files that onnxruntime 1.16 reads."
            ) from None
        reason = str(error).strip()[-200:]
        raise FaithError(f"{path} is not an ONNX model, or is corrupted: {reason}") from None
    if "joint_names" not in session.get_modelmeta().custom_metadata_map:
        raise FaithError(
            f"{path} does not describe a humanoid's joints. "
            "Write it with `faith export`, from a g1 experiment."
        )
    if not has_checksum:
        if not predates_checksums:
            raise damaged
        logging.getLogger(__name__).warning(
            "%s has no checksum, so corruption would go unnoticed. Export it again.", path
        )
    return session
