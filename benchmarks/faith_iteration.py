"""A whole FAITH iteration as a share of the machine's matrix-product rate.

Arguments are overrides of di/faith.
"""

import sys

import torch
from tabulate import tabulate
from timing import ours, seconds_per_iteration
from torch.utils.flop_counter import FlopCounterMode

from faith.harness.registry.rows import Registry
from faith.learning.accelerate import Accelerator

SIZE = 1024

if __name__ == "__main__":
    config = Registry().resolve("di/faith", ["ppo.start=0", *sys.argv[1:]])
    eager = ours(config, Accelerator(enabled=False))
    with FlopCounterMode(display=False) as counter:
        eager(1)
    matrix = torch.randn(SIZE, SIZE, device=config.device)
    learners = {
        "product": lambda count: [matrix @ matrix for _ in range(count)],
        "compiled": ours(config, Accelerator(config.device)),
        "uncompiled": eager,
    }
    seconds = seconds_per_iteration(learners, 20)
    peak, work = 2 * SIZE**3 / seconds.pop("product"), counter.get_total_flops()
    print(f"An iteration has {work / 1e9:.2f} GFLOP of matrix products.")
    print(f"One {SIZE}×{SIZE} product runs at {peak / 1e9:.0f} GFLOP/s.\n")
    rows = [
        (name, f"{1e3 * time:.1f}", f"{work / time / peak:.0%}") for name, time in seconds.items()
    ]
    print(tabulate(rows, ["", "ms an iteration", "share of that rate"], "pipe"), end="\n\n")
