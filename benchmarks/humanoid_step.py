"""The humanoid's whole step against bare MuJoCo on the same states, and its scaling over cores."""

import statistics
import time

import torch
from tabulate import tabulate

from faith.harness.record import lookup
from faith.harness.registry.rows import Registry
from faith.learning.accelerate import Accelerator
from faith.machine import cores
from faith.runs import building
from faith.runs.components import bind
from faith.runs.torch_settings import torch_settings
from faith.tasks.g1.physics import Mujoco

ROUNDS, WARM_UP = 5, 20
STEPS_A_ROUND = 8192


class Timed:
    """Stands in for MuJoCo's thread pool, and counts the time spent inside it."""

    def __init__(self, pool):
        self.pool, self.seconds = pool, 0.0

    def rollout(self, *arguments, **named):
        began = time.perf_counter()
        result = self.pool.rollout(*arguments, **named)
        self.seconds += time.perf_counter() - began
        return result


@torch.no_grad()
def rates(settings, envs, threads, walker, is_training):
    """Steps a second of the whole environment, resets included, and of its physics alone."""
    env = bind("env", settings, 1)(envs)
    env.physics = Mujoco(env.physics.model, threads)
    env.physics.pool = physics = Timed(env.physics.pool)
    if is_training:
        env.accelerate(Accelerator())
    env.reset(stagger=True)

    def seconds(steps):
        whole = physics.seconds = 0.0
        for _ in range(steps):
            action = walker(env.observe()[0])
            began = time.perf_counter()
            env.step(action)
            whole += time.perf_counter() - began
        return whole / steps, physics.seconds / steps

    seconds(WARM_UP)
    rounds = [seconds(max(STEPS_A_ROUND // envs, 4)) for _ in range(ROUNDS)]
    return [envs / statistics.median(column) for column in zip(*rounds, strict=True)]


@torch_settings()
def main():
    (recorded,) = lookup.find("g1-walk/no-filter", 0)
    walker = building.load_agent(recorded.config, recorded.weights)
    config = Registry().resolve("g1-push/faith")
    training = config.training_settings()["env"]
    cases = [("Evaluation", config.env, 4096), ("Evaluation", config.env, 256)]
    cases += [("Training", training, config.num_envs)]
    counts = sorted({min(2**power, cores()) for power in range(cores().bit_length() + 1)})
    rows = []
    for name, settings, envs in cases:
        measured = {n: rates(settings, envs, n, walker, name == "Training") for n in counts}
        for threads, (whole, bare) in measured.items():
            ratios = f"{bare / whole:.2f}", f"{whole / measured[1][0]:.2f}"
            rows.append([name, envs, threads, f"{whole:,.0f}", f"{bare:,.0f}", *ratios])
    headers = [
        "Push-Avoid",
        "Robots",
        "Cores",
        "Steps a second",
        "Bare physics",
        "Cost",
        "Speed-up",
    ]
    print(tabulate(rows, headers, "pipe", disable_numparse=True), end="\n\n")


if __name__ == "__main__":
    main()
