"""How a check tells the control loop that an input cannot be trusted."""

from __future__ import annotations

import math

import numpy as np

QUATERNION_TOLERANCE = 0.02
"""Rounding leaves a quaternion's norm far closer to 1 than this."""


class Fault(Exception):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name, self.cause = name, cause


def numbers(value: object, shape: tuple[int, ...], what: str, fault: str) -> np.ndarray:
    """A finite copy of `value`, since a driver may write to its buffers again."""
    try:
        array = np.asarray(value).astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise Fault(fault, f"{what} is not made of numbers: {value!r:.60}") from None
    if array.shape != shape:
        raise Fault(fault, f"{what} has shape {array.shape}, not {shape}")
    if not all(map(math.isfinite, array.ravel().tolist())):  # faster than NumPy at these sizes
        raise Fault(fault, f"{what} holds a NaN or an infinity")
    return array


def unit_quaternion(value: object, what: str, fault: str) -> np.ndarray:
    quaternion = numbers(value, (4,), what, fault)
    if abs((norm := np.sqrt(quaternion @ quaternion)) - 1) > QUATERNION_TOLERANCE:
        raise Fault(fault, f"{what} is a quaternion of norm {norm:.3g}, not 1")
    return quaternion / norm


def planar_position(value: np.ndarray, what: str, fault: str) -> complex:
    """x + iy of an xy or xyz position."""
    width = 2 if hasattr(value, "__len__") and len(value) == 2 else 3
    return complex(*numbers(value, (width,), what, fault)[:2])
