"""From a point cloud to the level ring of ranges that the controller was trained on."""

import math

import numpy as np

from faith.deploy.robot import Scan

LOWEST, HIGHEST = 0.15, 2.0
"""Above the floor, in metres. Lower points are ground, and higher ones ceiling."""
FEWEST_POINTS = 64
"""A working LiDAR sees at least the floor. Fewer mean that it is covered or broken."""


def heading(orientation: np.ndarray) -> float:
    return 2 * math.atan2(orientation[3], orientation[0])


def rotation(orientation: np.ndarray) -> np.ndarray:
    """From the pelvis's frame to the world's."""
    w, x, y, z = orientation
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (w * cross + cross @ cross)


def ranges(scan: Scan, beams: int, reach: float) -> np.ndarray | None:
    """The nearest point in each azimuth bin, or `reach`. None if the sweep is unusable."""
    with np.errstate(invalid="ignore"):
        x, y, z = rotation(scan.orientation) @ scan.points.T
        z += scan.height
        # Drivers mark a ray with no return by NaN, by infinity or by zeros.
        returned = np.isfinite(x + y + z) & ((x != 0) | (y != 0))
    if np.count_nonzero(returned) < FEWEST_POINTS:
        return None
    kept = returned & (z > LOWEST) & (z < HIGHEST)
    x, y = x[kept], y[kept]
    bins = np.rint((np.arctan2(y, x) - heading(scan.orientation)) * (beams / (2 * math.pi)))
    nearest = np.full(beams, float(reach))
    np.minimum.at(nearest, bins.astype(int) % beams, np.sqrt(x * x + y * y))
    return nearest
