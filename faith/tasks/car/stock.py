"""`make verify-car`: recorded controllers, exported and run in the real Safety-Gymnasium."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import torch

from faith.envs.stock import installing
from faith.errors import FaithError
from faith.evaluation.episodes import Episodes, play
from faith.harness.pipeline.steps import episode_table
from faith.runs import building
from faith.runs.evaluator import Evaluator
from faith.runs.export import export_run
from faith.runs.progress import Progress
from faith.runs.stored import StoredRun
from faith.tasks.car.circle import CarCircle

DRIVER = Path(__file__).with_name("stock_driver.py")


def _drive(run: StoredRun, episodes: int) -> Iterator[dict[str, Any]]:
    """The stock side's library versions, then each of its episodes."""
    python = installing.python()
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "errors").open("w+") as errors:
        export_run(run, onnx := Path(scratch, "controller.onnx"))
        command = [str(python), str(DRIVER), str(onnx), str(episodes)]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, env=installing.environment()
        ) as process:
            yield from map(json.loads, process.stdout or [])
        if process.returncode:
            errors.seek(0)
            raise FaithError(f"Safety-Gymnasium failed: {errors.read()[-500:].strip()}")


def measure(run: StoredRun, _: dict[str, Any], progress: Progress) -> dict[str, Any]:
    """The port then plays the same starts, so that the two differ by the simulator alone."""
    count, evaluator = run.config.evaluation.episodes, Evaluator(run.config)
    env = cast(CarCircle, evaluator.make_env(count))
    lines: list[dict[str, Any]] = []
    for line in _drive(run, count):
        progress(len(lines) / count)
        lines.append(line)
    versions, *driven = lines
    start, reward, cost, peak_harm = (
        torch.tensor([episode[key] for episode in driven], dtype=torch.float64)
        for key in ("start", "reward", "cost", "peak_harm")
    )
    stock = Episodes(start, reward, peak_harm)
    env.place(torch.arange(count), start)
    port = play(env, building.load_agent(run.config, run.weights))
    scores = {"stock_cost": float(cost.mean())}
    for side, episodes in (("stock", stock), ("stock_starts_port", port)):
        scores |= {f"{side}_{name}": value for name, value in evaluator.score(episodes).items()}
    table = episode_table(stock, torch.ones(count, dtype=torch.bool))
    return {"metrics": scores, "stock_versions": versions, "files": {"episodes.csv.gz": table}}
