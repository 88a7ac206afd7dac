"""`make verify-car`: recorded controllers, exported and run in the real Safety-Gymnasium."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch

from faith.tasks.car.circle import CarCircle
from faith.errors import FaithError
from faith.evaluation.episodes import Episodes, play
from faith.runs import building
from faith.harness.record import lookup
from faith.harness.record import provenance
from faith.runs import storage
from faith.runs.evaluator import Evaluator, episode_table
from faith.harness.exporting import export
from faith.harness.jobs import Progress
from faith.harness.record.run_folder import RunFolder

PYTHON = Path(".venv-stock/bin/python")


def _drive(controller: lookup.Controller, episodes: int) -> Iterator[dict[str, Any]]:
    """The stock side's library versions, then each of its episodes."""
    if not PYTHON.exists():
        raise FaithError(f"There is no {PYTHON}. `make install-stock` builds it.")
    script = find_spec("faith.deploy.stock_car")
    assert script and script.origin
    # That Python must not find this one's packages.
    environment = os.environ | {"PYTHONPATH": "", "ORT_DISABLE_TELEMETRY": "1"}
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "errors").open("w+") as errors:
        export(controller, onnx := Path(scratch, "controller.onnx"))
        command = [str(PYTHON), script.origin, str(onnx), str(episodes)]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, env=environment
        ) as process:
            yield from map(json.loads, process.stdout or [])
        if process.returncode:
            errors.seek(0)
            raise FaithError(f"Safety-Gymnasium failed: {errors.read()[-500:].strip()}")


def stock_stage(folder: RunFolder, progress: Progress) -> None:
    """The port then plays the same starts, so that the two differ by the simulator alone."""
    record, started = folder.record, time.monotonic()
    (controller,) = lookup.find(record.name, record.seed)
    count = folder.config.evaluation.episodes
    evaluator = Evaluator(controller.config)
    if not isinstance(env := evaluator.make_env(count), CarCircle):
        raise FaithError(f"{record.name} is not a Car-Circle experiment.")
    lines: list[dict[str, Any]] = []
    for line in _drive(controller, count):
        progress(len(lines) / count)
        lines.append(line)
    versions, *driven = lines
    start, reward, cost, peak_harm = (
        torch.tensor([episode[key] for episode in driven], dtype=torch.float64)
        for key in ("start", "reward", "cost", "peak_harm")
    )
    stock = Episodes(start, reward, peak_harm)
    env.place(torch.arange(count), start)
    port = play(env, building.load_agent(controller.config, controller.weights))
    out = record.follow_up("stock")
    scores = {"stock_cost": float(cost.mean())}
    for side, episodes in (("stock", stock), ("stock_starts_port", port)):
        scores |= {f"{side}_{name}": value for name, value in evaluator.score(episodes).items()}
    storage.write_bytes(
        out / "episodes.csv.gz", episode_table(stock, torch.ones(count, dtype=torch.bool))
    )
    summary = {
        "metrics": scores,
        "seconds": round(time.monotonic() - started, 1),
        "weights_hash": record.weights_hash(),
        "stock_versions": versions,
    }
    storage.write_json(out / "metrics.json", summary | provenance.surroundings())
