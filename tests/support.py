"""Helpers that several test files share."""

import subprocess
import sys
import time
from pathlib import Path

from faith.harness import assemble
from faith.harness.registry import Registry
from faith.learning.accelerate import Accelerator

ROOT = Path(__file__).parents[1]
FAITH = [sys.executable, "-m", "faith"]
TINY = ["num_envs=16", "rollout_steps=8", "runtime.wandb=disabled"]
TINY_FAITH = [
    *TINY,
    "safety.batch_size=32",
    "safety.critic_updates=2",
    "safety.filter_updates=1",
    "safety.replay.capacity=256",
]


def run(*arguments, **options):
    command = [*FAITH, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=500, **options)


def start(*arguments, **options):
    return subprocess.Popen(
        [*FAITH, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def make_trainer(name, *overrides, accelerate=None):
    config = Registry().resolve(name, overrides)
    return assemble.make_trainer(config, accelerate or Accelerator(enabled=False))


def iterate(trainer, iterations=None):
    for _ in range(iterations or trainer.config.iterations):
        trainer.iterate()
    return trainer


def write(path, text, encoding="utf-8"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode(encoding))
