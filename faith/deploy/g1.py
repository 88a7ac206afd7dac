"""What the runtime knows of the Unitree G1 that an export does not say, from its makers' model."""

from __future__ import annotations

import math

import numpy as np

_RANGES = {
    "hip_pitch": (-2.531, 2.880),
    "left_hip_roll": (-0.524, 2.967),
    "right_hip_roll": (-2.967, 0.524),
    "hip_yaw": (-2.758, 2.758),
    "knee": (-0.087, 2.880),
    "ankle_pitch": (-0.873, 0.524),
    "ankle_roll": (-0.262, 0.262),
    "waist_yaw": (-2.618, 2.618),
    "waist_roll": (-0.520, 0.520),
    "waist_pitch": (-0.520, 0.520),
    "shoulder_pitch": (-3.089, 2.670),
    "left_shoulder_roll": (-1.588, 2.252),
    "right_shoulder_roll": (-2.252, 1.588),
    "shoulder_yaw": (-2.618, 2.618),
    "elbow": (-1.047, 2.094),
    "wrist_roll": (-1.972, 1.972),
    "wrist_pitch": (-1.614, 1.614),
    "wrist_yaw": (-1.614, 1.614),
}
WAIST = slice(12, 15)
"""Yaw, roll and pitch, in Unitree's joint order."""
PELVIS_TO_WAIST, WAIST_TO_LIDAR = 0.044, 0.43


def joint_ranges(names: list[str]) -> np.ndarray:
    """`[2, joints]`: the lower and upper stops, in radians."""
    return np.array([next(_RANGES[kind] for kind in _RANGES if kind in name) for name in names]).T


def lidar_position(angles: np.ndarray) -> np.ndarray:
    """In the pelvis's frame. The head is fixed to the torso, so only the waist moves it."""
    yaw, roll, pitch = angles[WAIST]
    x, y, z = math.sin(pitch), -math.sin(roll) * math.cos(pitch), math.cos(roll) * math.cos(pitch)
    up = x * math.cos(yaw) - y * math.sin(yaw), x * math.sin(yaw) + y * math.cos(yaw), z
    return WAIST_TO_LIDAR * np.array(up) + (0, 0, PELVIS_TO_WAIST)
