"""The exported walker in a simulated robot, whose sensors a test can break."""

import copy
import math
from contextlib import chdir

import numpy as np
import pytest
from support import ROOT

from faith.cli import main
from faith.deploy import Controller, ControlLoop
from faith.tasks.g1.bundling import MODEL
from faith.tasks.g1.simulated import ELEVATIONS, Hardware, SimulatedRobot

FORWARD = 0.5, 0, 0
FACE = 1.5
"""Where the box ahead begins."""


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.getbasetemp() / "bundle"
    if not folder.exists():  # an export takes seconds, so test files share one
        with chdir(ROOT):
            assert main(["export", "g1-walk/faith", "--bundle", str(folder)]) == 0
    return folder


@pytest.fixture(scope="module")
def exported(bundle):
    return bundle / MODEL


@pytest.fixture(scope="module")
def controller(exported):
    return Controller(exported)


def rings(azimuths, elevations):
    """A spinning LiDAR's pattern, the same in every sweep."""
    around = np.linspace(0, math.tau, azimuths, endpoint=False)
    return np.reshape(np.meshgrid(around, np.linspace(*ELEVATIONS, elevations)), (2, -1))


class Trial:
    """Faces a box, and notes what the loop sends and infers from."""

    def __init__(
        self,
        controller,
        heading=0,
        box_height=2.0,
        tick_hz=250,
        directions=None,
        walls=(),
        **hardware,
    ):
        self.boxes, self.tick_hz = [[FACE + 0.5, 0, 0.5, 0.8], *walls], tick_hz
        self.sent, self.observations, self.modes, self.clearance = [], [], set(), math.inf
        turned = math.cos(heading / 2), 0, 0, math.sin(heading / 2)
        qpos = np.r_[0, 0, 0.76, turned, controller.default_pose]
        hardware = Hardware(**{"rays": 1500} | hardware)
        with chdir(ROOT):
            self.robot = SimulatedRobot(
                controller, qpos, np.zeros(35), self.boxes, 0, box_height, hardware
            )
        if directions is not None:
            self.robot.directions = lambda: directions
        watched, apply = copy.copy(controller), self.robot.apply
        watched.infer = lambda obs: self.observations.append(obs) or controller.infer(obs)
        self.robot.apply = lambda *command: self.sent.append(command) or apply(*command)
        self.loop = ControlLoop(watched, self.robot)

    def walk(self, seconds, command=FORWARD):
        for _ in range(round(seconds * self.tick_hz)):
            self.modes.add(self.loop.tick(command))
            self.robot.advance(1000 // self.tick_hz)
            x, y = self.robot.data.qpos[:2]
            self.clearance = min(
                self.clearance, math.hypot(max(abs(x - FACE - 0.5) - 0.5, 0), max(abs(y) - 0.8, 0))
            )
        return self.loop.mode

    def on_state(self, change):
        read = self.robot.read
        self.robot.read = lambda: change(read())

    def on_scan(self, change):
        scan = self.robot.scan
        self.robot.scan = lambda: (sweep := scan()) and change(sweep)

    def on_points(self, change):
        self.on_scan(lambda scan: scan._replace(points=change(scan.points)))

    def repair(self):
        for method in ("read", "scan"):
            vars(self.robot).pop(method, None)
