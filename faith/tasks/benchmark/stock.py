"""A recorded controller, exported and run in the real Safety-Gymnasium."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch

from faith.deploy import model_file
from faith.envs.stock.proxy import StockEnv
from faith.evaluation.episodes import EVALUATION_SEED, SEED_BLOCK, Episodes, episode_seeds
from faith.evaluation.metrics import score
from faith.harness.pipeline.steps import episode_table
from faith.runs.export import export_run
from faith.runs.progress import Progress
from faith.runs.stored import StoredRun
from faith.tasks.benchmark import STOCK_IDS


def _episode(env: StockEnv, controller: Any, seed: int) -> tuple[float, ...]:
    """Its reward, peak harm, stock cost, length, and 100 if it ended in a fall."""
    obs, info = env.reset(seed=seed)
    reward, peak, cost, length, fell, truncated = 0.0, info["h"], 0.0, 0, False, False
    while not (fell or truncated):
        (action,) = controller.run(["action"], {"obs": obs[None].astype(np.float32)})
        obs, earned, fell, truncated, info = env.step(action[0])
        reward, peak, cost = reward + earned, max(peak, info["h"]), cost + info["cost"]
        length += 1
    return reward, peak, cost, length, 100.0 * fell


def measure(run: StoredRun, table: dict[str, Any], progress: Progress) -> dict[str, Any]:
    count, played = table["episodes"], list[tuple[float, ...]]()
    name = STOCK_IDS[run.config.env["_target_"].partition("/")[2]]
    with StockEnv(name) as env, tempfile.TemporaryDirectory() as scratch:
        export_run(run, path := Path(scratch, "controller.onnx"))
        controller = model_file.session_of(path.read_bytes())
        for seed in episode_seeds(EVALUATION_SEED, count, SEED_BLOCK)[:count]:
            progress(len(played) / count)
            played.append(_episode(env, controller, seed))
    reward, peak, *counts = torch.tensor(played, dtype=torch.float64).T
    gauges = dict(zip(("cost", "length", "terminated"), counts, strict=True))
    episodes = Episodes(torch.zeros(count, 0), reward, peak, gauges)
    scores = score(episodes, torch.zeros(count))
    return {
        "metrics": {f"real_{key}": value for key, value in scores.items()},
        "files": {"episodes.csv.gz": episode_table(episodes, torch.ones(count, dtype=torch.bool))},
    }
