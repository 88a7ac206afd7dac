"""Latency of the exported humanoid on one thread, on the states of a real episode."""

import tempfile
import time
from pathlib import Path

import numpy as np
from tabulate import tabulate

from faith.deploy import lidar
from faith.deploy.controller import Controller
from faith.deploy.loop import ControlLoop
from faith.deploy.simulated import SimulatedRobot
from faith.harness import controllers
from faith.harness.exporting import export

SECONDS = 60
SWEEP_POINTS = 20_000
"""What a Livox Mid-360 gives in a tenth of a second."""


def timed(function, seconds):
    def call(*arguments):
        began = time.perf_counter()
        result = function(*arguments)
        seconds.append(time.perf_counter() - began)
        return result

    return call


def main():
    with tempfile.TemporaryDirectory() as scratch:
        export(controllers.find("g1-walk/faith", 0)[0], path := Path(scratch, "faith.onnx"))
        controller = Controller(path)
    inference, torques, binning = [], [], []
    controller.infer = timed(controller.infer, inference)
    controller.torques = timed(controller.torques, torques)
    qpos = np.r_[0, 0, 0.76, 1, 0, 0, 0, controller.default_pose]
    robot = SimulatedRobot(controller, qpos, np.zeros(35), np.array([[1.5, 0, 0.5, 0.5]]), 0)
    scan = robot.scan()
    scan = scan._replace(points=np.resize(scan.points, (SWEEP_POINTS, 3)))
    loop = ControlLoop(controller, robot)
    for _ in range(round(SECONDS / controller.pd_period)):
        loop.tick((0.5, 0, 0.3))
        robot.advance()
    for _ in range(1000):
        timed(lidar.ranges, binning)(scan, 64, 4)
    measured = {
        "Inference": inference,
        "A whole control step": loop.latencies,
        "PD torques": torques,
        f"Binning {SWEEP_POINTS:,} points": binning,
    }
    rows = [
        [name, len(each), *np.percentile(each, [50, 99]) * 1e3] for name, each in measured.items()
    ]
    print(tabulate(rows, ["", "Calls", "Median, ms", "99th percentile"], "pipe", floatfmt=".3f"))
    print()


if __name__ == "__main__":
    main()
