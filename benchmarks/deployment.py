"""Latency of the exported humanoid's control loop on one thread, with a Mid-360's full sweeps."""

import tempfile
import time
from pathlib import Path

import numpy as np
from tabulate import tabulate

from faith.deploy import Controller, ControlLoop
from faith.deploy.simulated import Hardware, SimulatedRobot
from faith.harness import controllers
from faith.harness.exporting import export

SECONDS = 60
SWEEP_POINTS = 20_000
"""What a Livox Mid-360 gives in a tenth of a second."""
ONE_BOX = [[1.5, 0, 0.5, 0.5]]
WALLS = [[3, 0, 0.1, 3], [-3, 0, 0.1, 3], [0, 3, 3, 0.1], [0, -3, 3, 0.1]]
SCENES = {"One box": ONE_BOX, "The box in a 6 m room": ONE_BOX + WALLS}


def timed(function, seconds):
    def call(*arguments):
        began = time.perf_counter()
        result = function(*arguments)
        seconds.append(time.perf_counter() - began)
        return result

    return call


def measure(path, boxes):
    """Seconds of each call. A tick is timed from outside, so it includes the driver's methods."""
    controller, inference, ticks = Controller(path), [], []
    controller.infer = timed(controller.infer, inference)
    qpos, hardware = np.r_[0, 0, 0.76, 1, 0, 0, 0, controller.default_pose], Hardware(rays=SWEEP_POINTS)
    robot = SimulatedRobot(controller, qpos, np.zeros(35), np.array(boxes), 0, hardware=hardware)
    loop = ControlLoop(controller, robot)
    tick, kinds = timed(loop.tick, ticks), []
    for _ in range(round(SECONDS / controller.pd_period)):
        steps = len(inference)
        tick((0.5, 0, 0.3))
        kinds.append(len(inference) > steps)
        robot.advance()
    assert not loop.faults, loop.causes
    ticks, is_step = np.array(ticks), np.array(kinds)
    return {
        "Inference": inference,
        "A whole control step": ticks[is_step],
        "A tick between steps": ticks[~is_step],
    }


def main():
    with tempfile.TemporaryDirectory() as scratch:
        export(controllers.find("g1-walk/faith", 0)[0], path := Path(scratch, "faith.onnx"))
        rows = [
            [scene, name, len(each), *np.percentile(each, [50, 99]) * 1e3]
            for scene, boxes in SCENES.items()
            for name, each in measure(path, boxes).items()
        ]
    headers = ["Scene", "", "Calls", "Median, ms", "99th percentile"]
    print(tabulate(rows, headers, "pipe", floatfmt=".3f"))
    print()


if __name__ == "__main__":
    main()
