"""MuJoCo prints a notice for each copy of a model that uses a deprecated attribute."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def as_python_warnings() -> Iterator[None]:
    """Python shows each of those once, and leaves deprecations to the model's authors."""
    if not (mujoco := sys.modules.get("mujoco")):  # so this is not a MuJoCo environment
        yield
        return
    notices: list[str] = []
    before = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(notices.append)
    try:
        yield
    finally:
        mujoco.set_mju_user_warning(before)
        for notice in notices:
            kind = DeprecationWarning if "deprecated" in notice else RuntimeWarning
            warnings.warn(notice, kind, stacklevel=1)
