"""Latency of the exported humanoid's control loop on one thread, with a Mid-360's full sweeps."""

import tempfile
import time
from pathlib import Path

import numpy as np
from tabulate import tabulate

from faith.deploy import Controller, ControlLoop
from faith.harness.record import lookup
from faith.runs.export import export_run
from faith.tasks.g1.simulated import Hardware, SimulatedRobot

SECONDS = 60
SWEEP_POINTS = 20_000
"""What a Livox Mid-360 gives in a tenth of a second."""
CIRCLING = 0.4, 0, 0.5
"""A circle of 0.8 m radius, which passes the box and stays clear of the walls."""
ONE_BOX = [[1.5, 0, 0.5, 0.5]]
WALLS = [[3, 0, 0.1, 3], [-3, 0, 0.1, 3], [0, 3, 3, 0.1], [0, -3, 3, 0.1]]
SCENES = {
    "One box, 500 Hz": (ONE_BOX, 500),
    "A 6 m room, 500 Hz": (ONE_BOX + WALLS, 500),
    "One box, 50 Hz": (ONE_BOX, 50),
}
"""The boxes, and how often the loop ticks. At 50 Hz a sweep falls within a control step."""


def timed(function, seconds):
    def call(*arguments):
        began = time.perf_counter()
        result = function(*arguments)
        seconds.append(time.perf_counter() - began)
        return result

    return call


def measure(path, boxes, tick_hz):
    """Seconds of each call. A tick is timed from outside, so it includes the driver's methods."""
    controller, inference, steps, sweep_ticks, others = Controller(path), [], [], [], []
    controller.infer = timed(controller.infer, inference)
    qpos = np.r_[0, 0, 0.76, 1, 0, 0, 0, controller.default_pose]
    hardware = Hardware(rays=SWEEP_POINTS)
    robot = SimulatedRobot(controller, qpos, np.zeros(35), np.array(boxes), 0, hardware=hardware)
    scan, since_sweep = robot.scan, 0

    def noting_sweeps():
        nonlocal since_sweep
        if (sweep := scan()) is not None:
            since_sweep = 0
        return sweep

    robot.scan, loop = noting_sweeps, ControlLoop(controller, robot)
    for _ in range(SECONDS * tick_hz):
        inferred = len(inference)
        timed(loop.tick, others)(CIRCLING)
        if len(inference) > inferred:
            steps.append(others.pop())
        elif since_sweep < 2:  # a sweep takes two ticks
            sweep_ticks.append(others.pop())
        since_sweep += 1
        robot.advance(round(1 / tick_hz / controller.pd_period))
    assert not loop.faults, loop.causes
    return {
        "Inference": inference,
        "A whole control step": steps,
        "A tick that works on a sweep": sweep_ticks,
        "Any other tick": others,
    }


def main():
    with tempfile.TemporaryDirectory() as scratch:
        export_run(lookup.find("g1-walk/faith", 0)[0], path := Path(scratch, "faith.onnx"))
        rows = [
            [scene, name, len(each), *np.percentile(each, [50, 99]) * 1e3]
            for scene, settings in SCENES.items()
            for name, each in measure(path, *settings).items()
            if each
        ]
    headers = ["Scene", "", "Calls", "Median, ms", "99th percentile"]
    print(tabulate(rows, headers, "pipe", floatfmt=".3f"))
    print()


if __name__ == "__main__":
    main()
