"""Chooses the margin δ from held-out episodes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from faith.api.state import torch_as_it_was
from faith.api.trained import Controller, SafetyFilter
from faith.api.training import on_cpu, trainer_for
from faith.errors import FaithError
from faith.evaluation.episodes import CALIBRATION_SEED
from faith.harness.evaluating import Evaluator
from faith.harness.jobs import Board
from faith.harness.schema import Experiment
from faith.learning.agent import Agent, FixedPolicy
from faith.learning.filter import LearnedFilter
from faith.report.uncertainty import safety_lower_bound

MULTIPLES = 0.0, 0.25, 0.5, 1.0, 2.0, 4.0
REFIT_SHARE = 0.1
"""Of the training iterations, and of the critic's and the backup actor's learning rates."""
MOST_EPISODES = 1_000_000


class Trial(NamedTuple):
    delta: float
    safety: float
    lower_bound: float
    reward: float


@dataclass(frozen=True)
class Calibration:
    episodes: int
    trials: list[Trial]
    """From the least δ up. The last is the one chosen."""

    @property
    def delta(self) -> float:
        """In the units of h."""
        return self.trials[-1].delta


def _refitted(trained: Controller | SafetyFilter, config: Experiment) -> Agent:
    """δ is a term of the filter's loss, so another δ takes more training. The policy stays."""
    assert config.safety
    safety = replace(
        config.safety,
        ramp=1e-6,
        critic_learning_rate=REFIT_SHARE * config.safety.critic_learning_rate,
        backup_learning_rate=REFIT_SHARE * config.safety.backup_learning_rate,
    )
    iterations = math.ceil(REFIT_SHARE * config.iterations)
    short = replace(config, safety=safety, iterations=iterations, refine=True, source="trained")
    policy = trained.agent.policy
    if not isinstance(policy, FixedPolicy):
        policy = FixedPolicy(on_cpu(trained.agent).policy.to(config.device), config.ppo.initial_std)
    trainer = trainer_for(trained.problem, short, policy)
    trainer.agent.shield.load_state_dict(trained.agent.shield.state_dict())
    for _ in range(iterations):
        trainer.iterate()
    return Agent(trained.agent.policy, trainer.agent.shield.cpu())


def calibrate(
    trained: Controller | SafetyFilter,
    safety: float = 99.0,
    confidence: float = 0.95,
    *,
    deltas: Sequence[float] | None = None,
    episodes: int | None = None,
) -> Calibration:
    """Give `trained` the least of `deltas` that is `safety`% safe, with that `confidence`.

    By default they are 0 to 4 times its own δ. The exact binomial bound shares its risk among
    them all, so it holds for the one that is chosen. If none passes, `trained` stays as it was.
    """
    shield, config = trained.agent.shield, trained.config
    if not (isinstance(shield, LearnedFilter) and config.safety):
        raise FaithError("Only FAITH has a δ to calibrate.")
    if not (1 <= safety < 100 and 0 < confidence < 1):
        raise FaithError(
            "safety is a percentage from 1 to below 100, and confidence lies between 0 and 1, "
            f"not {safety} and {confidence}."
        )
    own = float(shield.delta)
    deltas = sorted({m * own for m in MULTIPLES} if deltas is None else set(deltas))
    if not deltas or not all(0 <= delta < math.inf for delta in deltas):
        raise FaithError(f"deltas must hold at least one δ, and none below 0, not {deltas}.")
    risk = (1 - confidence) / len(deltas)
    fewest = math.ceil(math.log(risk) / math.log(safety / 100))
    episodes = 2 * fewest if episodes is None else episodes
    if not fewest <= episodes <= MOST_EPISODES:
        raise FaithError(
            f"Showing {safety}% takes at least {fewest:,} episodes, and at most "
            f"{MOST_EPISODES:,} can be run; {episodes:,} were asked for."
        )
    trials: list[Trial] = []
    with torch_as_it_was(), Board() as board, board.track("Calibrating") as progress:
        evaluator = Evaluator(config, trained.problem)
        for delta in deltas:
            progress(len(trials) / len(deltas))
            margin = replace(config.safety, margin=delta / float(shield.harm_unit))
            candidate = replace(config, safety=margin)
            agent = trained.agent if delta == own else _refitted(trained, candidate)
            scores = evaluator.score(evaluator.play(agent, episodes, CALIBRATION_SEED))
            counts = int(scores["safe_episodes"]), int(scores["feasible_episodes"])
            bound = safety_lower_bound(*counts, risk)
            trials.append(Trial(delta, scores["safety"], bound, scores["reward"]))
            if bound >= safety:
                trained.agent, trained.config = agent, candidate
                return Calibration(episodes, trials)
    best = max(trials, key=lambda trial: trial.lower_bound)
    raise FaithError(
        f"No δ is shown {safety}% safe. The nearest, {best.delta:.3g}, was {best.safety:.2f}% safe "
        f"and at least {best.lower_bound:.2f}%. Try greater deltas, more episodes or more training."
    )
