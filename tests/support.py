"""Helpers that several test files share."""

import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path

import torch

from faith.evaluation.episodes import Episodes
from faith.evaluation.metrics import score
from faith.harness.pipeline.steps import episode_table
from faith.harness.record.files import Record
from faith.harness.registry.rows import Registry
from faith.learning.accelerate import Accelerator
from faith.runs import building, storage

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
    return building.make_trainer(config, accelerate or Accelerator(enabled=False))


def warm_start(trainer):
    config = trainer.config
    source = config.start.source and building.Weights.read(Record(config.start.source, 0).weights)
    building.warm_start(trainer, config, source)


def iterate(trainer, iterations=None):
    for _ in range(iterations or trainer.config.iterations):
        trainer.iterate()
    return trainer


def write(path, text, encoding="utf-8"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode(encoding))


def write_record(name, rewards, harms):
    """A record of `name` with these `[seeds, starts]` outcomes, all starts feasible."""
    config, seeds = Registry().resolve(name), Registry().row(name).seeds
    seeds = [*seeds, *range(seeds[-1] + 1, len(rewards))][: len(rewards)]
    for seed, reward, harm in zip(seeds, rewards, harms, strict=True):
        found, reward, harm = Record(name, seed), torch.tensor(reward), torch.tensor(harm)
        episodes, hashed = Episodes(reward, reward, harm), {"config_hash": config.fingerprint()}
        start = {"commit": "abc", "hardware": {"processor": "any"}}
        made = {
            "config": asdict(config) | {"seed": seed},
            "starts": [start],
            "env_steps": 1,
            "seconds": 1,
        }
        made["source_weights"] = (
            config.start.source and Record(config.start.source, seed).weights_hash()
        )
        storage.write_json(found.selected / "provenance.json", made | hashed)
        write(found.selected / "weights.safetensors", "weights")
        write(found.selected / "curve.csv", "iteration,train/reward\n1,2\n")
        feasible = torch.ones(len(harm), dtype=torch.bool)
        storage.write_bytes(found.evaluated / "episodes.csv.gz", episode_table(episodes, feasible))
        measured = {"metrics": score(episodes, -feasible.float()), "seconds": 1}
        measured |= {"starts_hash": str(len(harm)), "weights_hash": found.weights_hash()}
        storage.write_json(found.evaluated / "metrics.json", measured | hashed)


def commit_all():
    identity = "-c", "user.name=test", "-c", "user.email=test@example.org"
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "all"]):
        subprocess.run(["git", *command], check=True, capture_output=True)
