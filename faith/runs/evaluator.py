"""Selects among a run's checkpoints and evaluates the choice."""

import gzip
import hashlib
import io
import logging
import time
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor

from faith.envs.gym.adapter import Adapter
from faith.envs.gym.film import film
from faith.envs.gym.problem import Problem
from faith.envs.gym.spaces import Spaces
from faith.errors import FaithError
from faith.evaluation import episodes as rollouts
from faith.evaluation.diagnostics import ShieldWatcher
from faith.evaluation.episodes import Episodes, Watcher
from faith.evaluation.metrics import Scores, safest, score, shortfall
from faith.runs import building
from faith.harness.record import provenance
from faith.runs import storage
from faith.harness.jobs import Progress
from faith.harness.record.files import Evaluated
from faith.harness.registry.rows import Registry
from faith.harness.record.run_folder import RunFolder
from faith.runs.config import Experiment
from faith.runs.torch_settings import torch_settings
from faith.learning.agent import Agent, Shield
from faith.learning.filter import LearnedFilter

log = logging.getLogger(__name__)

AUDIT_BATCH = 2048


class Evaluator:
    """Runs on the CPU whatever the run trained on, so that every row meets the same starts."""

    def __init__(self, config: Experiment, problem: Problem | None = None) -> None:
        building.check_evaluation_fits(config)
        self.config = config
        self.problem = problem or building.problem_in(config.env)
        self.make_env = building.env_maker(config.env, self.problem)

    def _width(self, episodes: int) -> int:
        if not self.problem:
            return episodes
        return self.problem.copies or min(episodes, self.config.num_envs)

    def play(self, agent: Agent, count: int, seed: int, watch: Watcher | None = None) -> Episodes:
        with (
            torch_settings(self.config.runtime.threads),
            closing(self.make_env(self._width(count))) as env,
        ):
            if isinstance(env, Adapter):
                return rollouts.run_in_turns(env, agent, count, seed, watch)
            return rollouts.run_episodes(env, agent, seed, watch)

    def safety_value(self, starts: Tensor) -> Tensor:
        if not (component := self.config.evaluation.safety_value):
            return torch.full((len(starts),), -torch.inf)
        return building.bind("evaluation.safety_value", component, 2)(self.make_env(1), starts)

    def score(self, episodes: Episodes) -> Scores:
        scores = score(episodes, self.safety_value(episodes.start))
        if "safety" not in scores:
            raise FaithError("No start was feasible, so safety is undefined. Use more episodes.")
        return scores

    def validate(self, agent: Agent, count: int | None = None) -> Scores:
        count = count or self.config.evaluation.validation_episodes
        return self.score(self.play(agent, count, rollouts.VALIDATION_SEED))

    def select(self, folder: RunFolder) -> tuple[int, dict[int, Scores]]:
        """The chosen iteration, and every candidate's validation scores."""
        if not self.config.learn:
            return 0, {}
        scores = {
            iteration: self.validate(building.load_agent(self.config, folder.candidate(iteration)))
            for iteration in self.config.candidate_iterations
        }
        return safest(scores), scores

    def evaluate(self, agent: Agent) -> tuple[Episodes, Scores, ShieldWatcher]:
        count = self.config.evaluation.episodes
        watcher = ShieldWatcher(agent.shield, self._width(count))
        episodes = self.play(agent, count, rollouts.EVALUATION_SEED, watcher)
        scores = self.score(episodes)
        if type(agent.shield).forward is not Shield.forward and (
            self.config.learn or self.config.start.source
        ):
            scores |= watcher.scores()
        return episodes, scores, watcher

    def rows(self, episodes: Episodes) -> Evaluated:
        """What the record would hold."""
        columns = self.safety_value(episodes.start) <= 0, episodes.reward, episodes.peak_harm
        return Evaluated(self.config.env, starts_hash(episodes), np.column_stack(columns))

    def probe(self, agent: Agent, episode: int | None = None) -> dict[str, Any]:
        """The arrays that episodes are drawn from."""
        if not (component := self.config.evaluation.probe):
            raise FaithError("This environment has no evaluation.probe to plot from.")
        if "episode" in component:
            chosen = component["episode"] if episode is None else episode
            component = component | {"starts": self.config.evaluation.episodes, "episode": chosen}
        elif episode is not None:
            raise FaithError("This task shows several episodes at once, and takes no --episode.")
        probe = building.bind("evaluation.probe", component, 3)
        with torch_settings(self.config.runtime.threads):
            arrays = probe(self.make_env, agent, self.safety_value)
        return {key: value.numpy() for key, value in arrays.items()}

    def film(self, agent: Agent, episode: int) -> tuple[list[Image], float]:
        """A Gymnasium problem's own pictures of one of the evaluation episodes."""
        assert self.problem
        if not 0 <= episode < (count := self.config.evaluation.episodes):
            raise FaithError(f"The episode must be from 0 to {count - 1}, not {episode}.")
        spaces, block = Spaces(self.problem), self.problem.copies or rollouts.SEED_BLOCK
        seed = rollouts.episode_seeds(rollouts.EVALUATION_SEED, episode + 1, block)[episode]
        with torch_settings(), torch.no_grad():
            return film(self.problem, lambda obs: spaces.to_env(agent(spaces.flat([obs])))[0], seed)

    def figure_arrays(self, agent: Agent) -> dict[str, Any]:
        wanted = self.config.evaluation
        arrays = self.probe(agent) if wanted.probe else {}
        if wanted.study:
            study = building.bind("evaluation.study", wanted.study, 3)
            with torch_settings(self.config.runtime.threads):
                studied = study(self.make_env, agent, wanted.study_episodes)
            arrays |= {key: value.numpy() for key, value in studied.items()}
        return arrays

    def audit(self, agent: Agent, progress: Progress) -> Scores:
        """Scores on `evaluation.audit_episodes` further starts."""
        total, batches = self.config.evaluation.audit_episodes, []
        for index, done in enumerate(range(0, total, AUDIT_BATCH)):
            progress(done / total)
            count = min(AUDIT_BATCH, total - done)
            batches.append(self.play(agent, count, rollouts.AUDIT_SEED + index))
        if not batches:
            return {}
        scores = self.score(Episodes.joined(batches))
        return {f"audit_{name}": value for name, value in scores.items()}


def select_stage(folder: RunFolder, progress: Progress) -> None:
    config = folder.config
    if folder.iterations_done() is not None:
        raise FaithError(f"{folder.path} {folder.conflict() or 'is not finished'}.")
    chosen, scores = Evaluator(config).select(folder)
    if scores and (unsafe := shortfall(scores[chosen])):
        log.warning("%s: %s", folder.title, unsafe)
    manifest, out = folder.manifest(), folder.record.selected
    if config.learn or not config.start.source:
        storage.write_bytes(out / "weights.safetensors", folder.candidate(chosen).read_bytes())
    else:  # they are its source's
        (out / "weights.safetensors").unlink(missing_ok=True)
    storage.write_bytes(out / "curve.csv", folder.curve.read_bytes())
    storage.write_json(out / "selection.json", {"iteration": chosen, "validation": scores})
    kept = "experiment", "code_hash", "earlier_code", "source_weights", "starts"
    storage.write_json(
        out / "provenance.json",
        {key: manifest[key] for key in kept}
        | {
            "tracking_id": manifest.get("tracking_id"),
            "env_steps": config.env_steps,
            "seconds": round(sum(start["seconds"] for start in manifest["starts"]), 1),
            "config_hash": config.fingerprint(),
            "config": manifest["config"] | {"evaluation": asdict(config.evaluation)},
        },
    )


def episode_table(episodes: Episodes, feasible: Tensor) -> bytes:
    columns = {"feasible": feasible, "reward": episodes.reward, "peak_harm": episodes.peak_harm}
    columns |= episodes.gauges
    # Significant digits, so that nothing rounds to zero whatever its units.
    formats = ["%d", "%.7g", "%.5g"]
    formats += ["%d" if name in ("cost", "length") else "%.3g" for name in episodes.gauges]
    text, table = io.BytesIO(), np.column_stack(list(columns.values()))
    np.savetxt(text, table, formats, delimiter=",", header=",".join(columns), comments="")
    return gzip.compress(text.getvalue(), mtime=0)


def starts_hash(episodes: Episodes) -> str:
    return hashlib.sha256(episodes.start.numpy().tobytes()).hexdigest()[:16]


def episode_rows(config: Experiment, weights: Path) -> Evaluated:
    evaluator = Evaluator(config)
    return evaluator.rows(evaluator.evaluate(building.load_agent(config, weights))[0])


def evaluate_stage(folder: RunFolder, progress: Progress) -> None:
    config, started = folder.config, time.monotonic()
    record, evaluator = folder.record, Evaluator(config)
    if record.provenance()["config_hash"] != config.fingerprint():
        raise FaithError(f"{record.selected} was selected under another config.")
    trained = Registry().restore(record.provenance()["config"])
    agent = building.load_agent(trained, record.weights)
    episodes, scores, watcher = evaluator.evaluate(agent)
    scores |= evaluator.audit(agent, progress) | record.training_violations()
    if isinstance(agent.shield, LearnedFilter):
        with torch_settings(config.runtime.threads):
            scores["shield_microseconds"] = round(watcher.microseconds_per_call(), 1)
        scores |= {"delta": float(agent.shield.delta), "lambda_max": float(agent.shield.lambda_max)}
    feasible = evaluator.safety_value(episodes.start) <= 0
    storage.write_bytes(record.episodes_path, episode_table(episodes, feasible))
    if arrays := evaluator.figure_arrays(agent):
        packed = io.BytesIO()
        np.savez_compressed(packed, **arrays)
        storage.write_bytes(record.evaluated / "figures.npz", packed.getvalue())
    summary: dict[str, Any] = {
        "metrics": scores,
        "seconds": round(time.monotonic() - started, 1),
        "config_hash": config.fingerprint(),
        "weights_hash": record.weights_hash(),
        "starts_hash": starts_hash(episodes),
    }
    storage.write_json(record.evaluated / "metrics.json", summary | provenance.surroundings())
