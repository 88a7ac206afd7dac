"""The Car-Circle port against Safety-Gymnasium, in steps a second on one core.

The stock side runs this same file in its own environment, which `make install-stock` builds.
"""

import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

STOCK_PYTHON = Path(".venv-stock/bin/python")
STEPS, HOLD = 500, 20
STOCK_EPISODES, PORT_EPISODES, ROUNDS = 6, 64, 3
STOCK, MISSING = "Safety-Gymnasium", "not run: make install-stock"


def actions(episodes):
    """In [-1, 1], each held for a while so that the car gets going."""
    return np.random.default_rng(0).uniform(-1, 1, (STEPS // HOLD, episodes, 2)).repeat(HOLD, 0)


def rates(reset, step, episodes):
    """With resets counted and without; `episodes` yields each one's actions `[STEPS, ..., 2]`."""
    resetting = stepping = steps = 0
    for script in episodes:
        began = time.perf_counter()
        reset()
        ready = time.perf_counter()
        for action in script:
            step(action)
        resetting += ready - began
        stepping += time.perf_counter() - ready
        steps += np.prod(script.shape[:-1])
    return [steps / (resetting + stepping), steps / stepping]


def stock():
    import safety_gymnasium

    env = safety_gymnasium.make("SafetyCarCircle1-v0")
    env.reset(seed=0)
    return rates(env.reset, env.step, 0.02 * actions(STOCK_EPISODES).swapaxes(0, 1))


def port(**options):
    import torch

    from faith.tasks.car.circle import CarCircle

    torch.set_num_threads(1)
    env = CarCircle(PORT_EPISODES, horizon=STEPS + 1, symmetric=True, **options)
    return rates(env.reset, env.step, [torch.from_numpy(actions(PORT_EPISODES))])


def stock_in_its_environment():
    command = [STOCK_PYTHON, __file__, "stock"]
    return json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def compare():
    from tabulate import tabulate

    sides = {"Port": port, "Port, no accelerometer": partial(port, accelerometer=False)}
    if STOCK_PYTHON.exists():
        sides[STOCK] = stock_in_its_environment
    rounds = [[measure() for measure in sides.values()] for _ in range(ROUNDS)]
    medians = dict(zip(sides, np.median(rounds, axis=0), strict=True))
    rows = []
    for side, ours in medians.items():
        ratios = [f"{r:.1f}" for r in ours / medians[STOCK]] if STOCK in medians else [MISSING] * 2
        rows.append([side, f"{ours[0]:,.0f}", ratios[0], f"{ours[1]:,.0f}", ratios[1]])
    headers = ["Car-Circle steps a second", "Resets counted", "Ratio", "Without resets", "Ratio"]
    print(tabulate(rows, headers, "pipe", disable_numparse=True), end="\n\n")


if __name__ == "__main__":
    print(json.dumps(stock())) if sys.argv[1:] == ["stock"] else compare()
