"""An exported humanoid controller, run with NumPy and onnxruntime alone."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from faith.deploy import geometry
from faith.deploy.model_file import open_session
from faith.deploy.robot import State
from faith.errors import FaithError

FORMAT_VERSION = 2


class Controller:
    def __init__(self, path: str | Path) -> None:
        self.session = open_session(path)
        self.metadata: dict[str, str] = self.session.get_modelmeta().custom_metadata_map
        if (version := self.read("format_version")) > FORMAT_VERSION:
            raise FaithError(f"{path} is in format {version}; upgrade faith-rl to read it.")
        self.joint_names: list[str] = self.read("joint_names")
        self.stiffness, self.damping, self.torque_limit, self.default_pose = (
            np.array(self.read(key))
            for key in ("stiffness", "damping", "torque_limit", "default_pose")
        )
        self.control_period, self.pd_period, self.scan_period = (
            1 / self.read(key) for key in ("control_hz", "pd_hz", "scan_hz")
        )
        self.layout: dict[str, int] = self.read("observation_layout")
        self.reach, self.gait_period = self.read("scan_range"), self.read("gait_period")
        self.command_limit = self.read("command_limit")
        # The first call allocates, and would be late.
        self.infer(np.zeros(sum(self.layout.values())))

    def read(self, key: str) -> Any:
        try:
            return json.loads(self.metadata[key])
        except (KeyError, ValueError):
            raise FaithError(f"The export's metadata has no usable {key}.") from None

    def observation(self, state: State, **others: Any) -> np.ndarray:
        """`others` are the command, the last targets, the scan and its age."""
        angle = geometry.heading(state.orientation)
        (x, y, z), cosine, sine = state.velocity, math.cos(angle), math.sin(angle)
        parts = dict(state._asdict(), **others)
        parts["velocity"] = cosine * x + sine * y, cosine * y - sine * x, z
        parts["gravity"] = -geometry.rotation(state.orientation)[2]
        parts["clock"] = state.time % self.gait_period  # float32 could not hold a long time
        return np.concatenate([parts[name] for name in self.layout], axis=None)

    def infer(self, observation: np.ndarray) -> np.ndarray:
        """Joint targets."""
        return self.session.run(None, {"obs": observation[None].astype(np.float32)})[0][0]
