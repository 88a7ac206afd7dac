"""Our PPO against Stable-Baselines3, rsl_rl and rejax, with the same networks, batch and cores.

Arguments are overrides, such as `device=cuda` or `runtime.threads=2`. The last line is our speed
over the fastest peer's at the first setting. rejax, from `make install-rejax`, runs on a CPU only.
"""

import os
import sys
import tempfile
import warnings

import peers
import torch
from tabulate import tabulate
from timing import UNTIL_EXIT, ours, seconds_per_iteration

from faith.harness.registry.rows import Registry
from faith.learning.accelerate import Accelerator

PLAIN_PPO = ["shield._target_=no-shield", "ppo.epochs=4", "ppo.minibatches=4"]
SETTINGS = [(128, 64, 24), (128, 256, 4), (4096, 64, 2), (128, 256, 4, True)]
"""Environments, layer width, iterations a round, and `fast_matmul`, which rejax does not have."""


def compare(envs: int, width: int, iterations: int, fast: bool = False) -> dict[str, object]:
    sizes = [f"num_envs={envs}", f"ppo.hidden=[{width},{width}]", "rollout_steps=32"]
    sizes += [f"fast_matmul={fast}"]
    config = Registry().resolve("di/gtcbf", [*PLAIN_PPO, *sizes, *sys.argv[1:]])
    if on_cpu := config.device == "cpu":  # JAX has no other way to limit its threads
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: config.runtime.threads])
    torch.compiler.reset()  # or rsl_rl's compiled models would meet the limit on recompiling
    cold, cached = Accelerator(config.device), Accelerator(config.device)
    ours(config, cold)(1)
    learners = {
        "ours": ours(config, cached),
        "Stable-Baselines3": peers.stable_baselines3(config),
        "rsl_rl": peers.rsl_rl(config),
        "rsl_rl, compiled": peers.rsl_rl(config, compile_mode="default"),
    }
    if on_cpu:
        learners["rejax"] = UNTIL_EXIT.enter_context(peers.rejax(config))
    seconds = seconds_per_iteration(learners, iterations)
    fastest_peer = min(time for name, time in seconds.items() if name != "ours")
    return {
        "envs": envs,
        "networks": f"{width}×{width}" + ", fast_matmul" * fast,
        **{name: f"{envs * config.rollout_steps / time:,.0f}" for name, time in seconds.items()},
        "ratio": f"{fastest_peer / seconds['ours']:.2f}",
        "compile s": f"{cold.seconds:.0f}",
        "cached s": f"{cached.seconds:.1f}",
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["FAITH_CACHE"] = os.environ["TORCHINDUCTOR_CACHE_DIR"] = empty_cache
        rows = [compare(*setting) for setting in SETTINGS]
    UNTIL_EXIT.close()
    print("Environment steps a second\n")
    print(tabulate(rows, "keys", "pipe", disable_numparse=True))
    print(f"\nratio {rows[0]['ratio']}")
