"""Obstacles, remembered in the odometry frame until the LiDAR sees through where they were.

The head's LiDAR looks at most 52° down, so a low obstacle leaves its view well before contact.
"""

from __future__ import annotations

import numpy as np

from faith.deploy import geometry
from faith.deploy.lidar import FARTHEST, Points, Sweep, last_in_each_cell

RANGE_MARGIN, HEIGHT_MARGIN = 0.1, 0.05
"""By how much a ray must pass beyond and below a remembered point, given noise and drift."""
SWEEPS_TO_FORGET = 3
"""One sweep can miss a thin object."""
FILLED_WITHIN = 1.0
"""At this range a gap of two beams is 0.2 m wide, too narrow to walk through."""


class ObstacleMemory:
    def __init__(self, beams: int) -> None:
        self._beams = beams
        self._points = Points(np.zeros(0, complex), np.zeros(0, np.float32))
        self._misses = np.zeros(0, int)

    def update(self, sweep: Sweep) -> None:
        distances = np.abs(self._points.places - sweep.pose.place)
        misses = self._misses + self._seen_through(sweep)
        kept = np.flatnonzero((misses < SWEEPS_TO_FORGET) & (distances < FARTHEST))
        points = self._points.take(kept).joined(sweep.obstacles)
        misses = np.concatenate([misses[kept], np.zeros(len(sweep.obstacles.places), int)])
        newest = last_in_each_cell(points.places.real, points.places.imag)
        self._points, self._misses = points.take(newest), misses[newest]

    def _seen_through(self, sweep: Sweep) -> np.ndarray:
        """Which remembered points were in view, with only floor before them and returns beyond."""

        def polar(points: Points) -> tuple[np.ndarray, np.ndarray]:
            offsets = points.places - sweep.lidar_place
            return geometry.beam_of(offsets, 0, self._beams), np.abs(offsets)

        def least(values: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
            return geometry.least_by_beam(beam[rows], values[rows], self._beams)

        returns = sweep.obstacles.joined(sweep.floor)
        beam, distance = polar(returns)
        steepest = least((returns.heights - sweep.lidar_height) / np.maximum(distance, 0.1))
        farthest = -least(-distance)
        nearest = least(distance, slice(len(sweep.obstacles.places)))
        # Rays that pass beside a corner are no evidence against it.
        clear_to = np.minimum(farthest, geometry.with_neighbours(nearest).min(0))
        beam, distance = polar(self._points)
        lowest_ray = sweep.lidar_height + steepest[beam] * np.maximum(distance, 0.1)
        in_view = lowest_ray < self._points.heights - HEIGHT_MARGIN
        return in_view & (distance + RANGE_MARGIN < clear_to[beam])

    def ranges(self, place: complex, heading: float) -> np.ndarray:
        """The level ring that the controller was trained on: the nearest point in each beam."""
        offsets = self._points.places - place
        beam = geometry.beam_of(offsets, heading, self._beams)
        nearest = geometry.least_by_beam(beam, np.abs(offsets), self._beams)
        # Close by, a cell is wider than a beam, which leaves gaps in a solid wall.
        widened = geometry.with_neighbours(nearest).min(0)
        filled = geometry.with_neighbours(widened).max(0)
        return np.where(filled < FILLED_WITHIN, filled, nearest)
