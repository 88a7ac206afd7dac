"""Plays an experiment's validation, evaluation and audit episodes."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

import torch
from PIL.Image import Image
from torch import Tensor

from faith.envs.gym.adapter import Adapter
from faith.envs.gym.film import film
from faith.envs.gym.problem import Problem
from faith.envs.gym.spaces import Spaces
from faith.envs.padding import Padded
from faith.errors import FaithError
from faith.evaluation import episodes as rollouts
from faith.evaluation.diagnostics import ShieldWatcher
from faith.evaluation.episodes import Episodes, Watcher
from faith.evaluation.metrics import Scores, safest, score
from faith.learning.accelerate import Accelerator
from faith.learning.agent import Agent, FixedPolicy, Shield
from faith.runs import building
from faith.runs.components import bind
from faith.runs.config import Experiment
from faith.runs.progress import Progress
from faith.runs.torch_settings import torch_settings

AUDIT_BATCH = 2048
COMPILE_FROM_EPISODES = 100_000
SCREENING_DIVISOR, FEWEST_SCREENED = 4, 32
DEAR_SHARE = 0.15
"""Of the steps of training."""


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
        return bind("evaluation.safety_value", component, 2)(self.make_env(1), starts)

    def score(self, episodes: Episodes) -> Scores:
        scores = score(episodes, self.safety_value(episodes.start))
        if "safety" not in scores:
            raise FaithError("No start was feasible, so safety is undefined. Use more episodes.")
        return scores

    def validate(self, agent: Agent, count: int | None = None) -> Scores:
        count = count or self.config.evaluation.validation_episodes
        return self.score(self.play(agent, count, rollouts.VALIDATION_SEED))

    def select(self, candidates: Mapping[int, Agent]) -> tuple[int, dict[int, Scores]]:
        """The iteration that is safest on the validation starts, and the scores of those tried.

        Where that would take many steps, the candidates are first ranked on a share of the starts.
        They then play all of them in that order, until one never violates: none could be safer.
        """
        screened = self.config.evaluation.validation_episodes // SCREENING_DIVISOR
        ranked, scores = list(candidates), {}
        screens = screened >= FEWEST_SCREENED and self._is_dear_to_validate(len(ranked))
        if screens and len(ranked) > 1:
            ranked.sort(key=lambda at: self._merit(candidates[at], screened), reverse=True)
        for iteration in ranked:
            scores[iteration] = self.validate(candidates[iteration])
            if screens and scores[iteration]["safety"] == 100:
                break
        return safest(scores), scores

    def _is_dear_to_validate(self, candidates: int) -> bool:
        if not self.problem or self.problem.copies:  # a batch costs the same with fewer starts
            return False
        steps = candidates * self.config.evaluation.validation_episodes * self.problem.steps
        return steps > DEAR_SHARE * self.config.env_steps

    def _merit(self, agent: Agent, count: int) -> tuple[float, float]:
        episodes = self.play(agent, count, rollouts.VALIDATION_SEED)
        scores = score(episodes, self.safety_value(episodes.start))
        return scores["safe_episodes"], scores.get("reward", 0)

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

    def probe(self, agent: Agent, episode: int | None = None) -> dict[str, Any]:
        """The arrays that episodes are drawn from."""
        if not (component := self.config.evaluation.probe):
            raise FaithError("This environment has no evaluation.probe to plot from.")
        if "episode" in component:
            chosen = component["episode"] if episode is None else episode
            component = component | {"starts": self.config.evaluation.episodes, "episode": chosen}
        elif episode is not None:
            raise FaithError("This task shows several episodes at once, and takes no --episode.")
        probe = bind("evaluation.probe", component, 3)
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
        if wanted.sweep:
            sweep = bind("evaluation.sweep", wanted.sweep, 3)
            with torch_settings(self.config.runtime.threads):
                swept = sweep(self.make_env, agent, wanted.sweep_episodes)
            arrays |= {key: value.numpy() for key, value in swept.items()}
        return arrays

    def _compiled(self, agent: Agent) -> Agent:
        """The same controller as one native call, if training was compiled."""
        accelerator = Accelerator(enabled=building.accelerator(self.config).enabled)
        act = Padded(lambda obs: [agent(obs)], AUDIT_BATCH, accelerator)
        return Agent(FixedPolicy(lambda obs: act(obs)[0], noise=0), Shield(self.make_env(1)))

    def audit(self, agent: Agent, progress: Progress) -> Scores:
        """Scores on `evaluation.audit_episodes` further starts."""
        total, batches = self.config.evaluation.audit_episodes, []
        if total >= COMPILE_FROM_EPISODES and agent.shield.stateless and not self.problem:
            agent = self._compiled(agent)
        for index, done in enumerate(range(0, total, AUDIT_BATCH)):
            progress(done / total)
            count = min(AUDIT_BATCH, total - done)
            batches.append(self.play(agent, count, rollouts.AUDIT_SEED + index))
        if not batches:
            return {}
        scores = self.score(Episodes.joined(batches))
        return {f"audit_{name}": value for name, value in scores.items()}
