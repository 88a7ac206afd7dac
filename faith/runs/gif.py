"""Frames as an animated GIF."""

import io
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from faith.errors import FaithError
from faith.runs import storage


def gif_path(path: str | Path) -> Path:
    if Path(path).suffix.lower() != ".gif":
        raise FaithError(f"{path} must end in .gif.")
    return storage.output_path(path, "a GIF", lambda old: old.read_bytes().startswith(b"GIF8"))


def write_gif(path: Path, frames: Sequence[Image.Image], seconds_apart: float) -> None:
    # Browsers slow down a GIF whose frames are under 20 ms apart.
    content, duration = io.BytesIO(), max(round(1000 * seconds_apart), 20)
    frames[0].save(
        content, "GIF", save_all=True, append_images=frames[1:], duration=duration, loop=0
    )
    storage.write_bytes(path, content.getvalue())
