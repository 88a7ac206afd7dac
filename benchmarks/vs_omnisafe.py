"""FAITH and our PPO-Lagrangian against OmniSafe's, on HalfCheetah and one core.

FAITH has a short budget, and OmniSafe ten times the CPU time that FAITH took. Our PPO-Lagrangian
then has the steps that OmniSafe reached. Times include start-up. The argument is a seed.
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from tabulate import tabulate

from faith.harness.registry.rows import Registry
from faith.runs.stored import open_run_folder
from faith.tasks.benchmark import STOCK_IDS, stock

TASK, FAITH_STEPS, EPISODES, HANDICAP = "half-cheetah", 500_000, 20, 10
PEER = ".venv-omnisafe/bin/python", Path(__file__).with_name("omnisafe_peer.py")


def last_row(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))[-1]


def ours(method, steps, seed, scratch):
    name, folder = f"{TASK}/{method}", Path(scratch, method)
    usual = Registry().resolve(name)
    settings = f"iterations={steps * usual.iterations // usual.env_steps}", f"seed={seed}"
    command = [sys.executable, "-m", "faith", "train", name, "--out", folder, *settings]
    began = sum(os.times()[2:4])
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    seconds, point = sum(os.times()[2:4]) - began, last_row(folder / "curve.csv")
    run = open_run_folder(folder, seed)
    real = stock.measure(run, {"episodes": EPISODES}, lambda _: None)["metrics"]
    # A point has no scores if no whole episode ended there, as in a short run.
    training = (float(point[k]) if point.get(k) else None for k in ("train/reward", "train/cost"))
    return [run.config.env_steps, seconds, *training, real["real_reward"], real["real_cost"]]


def omnisafe(seconds, seed, scratch):
    command = [*PEER, STOCK_IDS[TASK], str(seed), scratch]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            while (used := sum(process.cpu_times()[:4])) < seconds:
                if process.poll() is not None:
                    sys.exit("OmniSafe stopped.")
                time.sleep(1)
        finally:
            process.kill()
    epoch = last_row(next(Path(scratch).rglob("progress.csv")))
    scores = epoch["Metrics/EpRet"], epoch["Metrics/EpCost"]
    return [int(float(epoch["TotalEnvSteps"])), used, *map(float, scores)]


if __name__ == "__main__":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    seed = int(sys.argv[1]) if sys.argv[1:] else 0
    with tempfile.TemporaryDirectory() as scratch:
        filtered = ours("faith", FAITH_STEPS, seed, scratch)
        peer = omnisafe(HANDICAP * filtered[1], seed, scratch)
        rows = [
            ["FAITH", *filtered],
            ["OmniSafe's PPO-Lagrangian", *peer],
            ["Our PPO-Lagrangian", *ours("ppo-lag", peer[0], seed, scratch)],
        ]
    headers = ["", "Steps", "CPU seconds", "Training reward", "Cost", "Export's reward", "Cost"]
    print(tabulate(rows, headers, "pipe", floatfmt=".1f", intfmt=",", missingval="not measured"))
