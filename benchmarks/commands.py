"""Wall time and peak memory of the commands people run, start-up included."""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from tabulate import tabulate

COMMANDS = [
    "--help",
    "list",
    "show di/faith",
    "evaluate di/faith --seed 0",
    "evaluate di/faith --seed 0 evaluation.episodes=65536",
    "export di/faith --seed 0 --out {scratch}/faith.onnx",
    "evaluate car/faith --seed 0",
    "play car/faith --out {scratch}/car.gif",
    "evaluate g1-push/faith",
    "play g1-walk/faith --episode 7 --out {scratch}/g1.gif",
    "export g1-walk/faith --out {scratch}/g1.onnx",
    "deploy {scratch}/g1.onnx",
    "check car",
    "compare di/faith di/rcrl di/search",
    "verify",
    "report --figures",
    "report",
    "train di/faith --out {scratch}/faith",
    "train di/ppo-10 --out {scratch}/ppo",
]


def measure(command: str) -> tuple[str, str]:
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "faith", *command.split()], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`faith {command}` failed.")
    mebibytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{time.perf_counter() - started:.2f}", f"{mebibytes:.0f}"


def onnx_microseconds(path: Path, batch: int) -> float:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    call = partial(session.run, None, {"obs": np.zeros((batch, 2), np.float32)})
    return 1e6 * float(np.median(timeit.repeat(call, number=1, repeat=1000)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            (f"faith {command.format(scratch='DIR')}", *measure(command.format(scratch=scratch)))
            for command in COMMANDS
        ]
        print(tabulate(rows, ["command", "seconds", "peak MiB"], "pipe", disable_numparse=True))
        for batch in (1, 4096):
            median = onnx_microseconds(Path(scratch, "faith.onnx"), batch)
            print(f"\nThe exported controller takes {median:.0f} μs on a batch of {batch}.")
    print()
