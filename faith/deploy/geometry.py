"""Rotations and bearings. A place on the floor is the complex number x + iy."""

from __future__ import annotations

import math

import numpy as np


def heading(orientation: np.ndarray) -> float:
    return 2 * math.atan2(orientation[3], orientation[0])


def wrapped(angle: float) -> float:
    return math.remainder(angle, math.tau)


def rotation(orientation: np.ndarray) -> np.ndarray:
    """From the pelvis's frame to the world's."""
    w, x, y, z = np.asarray(orientation).tolist()
    return 2 * np.array(
        [
            [0.5 - y * y - z * z, x * y - w * z, x * z + w * y],
            [x * y + w * z, 0.5 - x * x - z * z, y * z - w * x],
            [x * z - w * y, y * z + w * x, 0.5 - x * x - y * y],
        ]
    )


def beam_of(offsets: np.ndarray, facing: float, beams: int) -> np.ndarray:
    """The nearest of `beams` even directions, counted anticlockwise from `facing`."""
    return np.rint((np.angle(offsets) - facing) * (beams / math.tau)).astype(np.intp) % beams


def ascending(lengths: np.ndarray) -> np.ndarray:
    """The order of `lengths` within ±65 m, to 2 mm. Sorting int16 takes linear time."""
    return (500 * lengths).astype(np.int16).argsort(kind="stable")


def least_by_beam(beam: np.ndarray, values: np.ndarray, beams: int) -> np.ndarray:
    """Infinite where a beam has none. `np.minimum.at` is too slow in the NumPy of Python 3.8."""
    least, order = np.full(beams, np.inf), ascending(-values)
    least[beam[order]] = values[order]  # the last one assigned stays
    return least


def with_neighbours(values: np.ndarray) -> np.ndarray:
    """`[3, beams]`: the value of each beam, and of the beams on either side."""
    ring = np.concatenate([values[-1:], values, values[:1]])
    return np.array([ring[:-2], values, ring[2:]])
