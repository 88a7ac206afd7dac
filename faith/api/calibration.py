"""Chooses the margin δ from held-out episodes."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import NamedTuple

from faith.api.checks import quick_check
from faith.api.settings import plain
from faith.api.trained import Controller, SafetyFilter
from faith.errors import FaithError
from faith.evaluation.episodes import CALIBRATION_SEED, Episodes
from faith.evaluation.uncertainty import safety_lower_bound
from faith.learning.agent import Agent, FixedPolicy
from faith.learning.filter import LearnedFilter
from faith.runs import building
from faith.runs.config import Experiment, StartConfig
from faith.runs.evaluator import Evaluator
from faith.runs.fitting import fit
from faith.runs.progress import Board

MULTIPLES = 0.0, 0.25, 0.5, 1.0, 2.0, 4.0
REFIT_SHARE = 0.1
"""A refit's share of the training iterations, and of the critic's and backup actor's rates."""
MOST_EPISODES = 1_000_000
LEAST_DISTINCT_STARTS = 0.95
"""A share. Rounding alone makes a few of very many starts equal."""


class Trial(NamedTuple):
    delta: float
    safety: float
    lower_bound: float
    reward: float


@dataclass(frozen=True)
class Calibration:
    episodes: int
    trials: list[Trial]
    """The trials in order of increasing δ. The last is the one chosen."""
    risk: float
    """The chance that the claim is false: 1 − confidence, summed over this and earlier calls."""

    @property
    def delta(self) -> float:
        """The chosen margin, in the units of h."""
        return self.trials[-1].delta


def _refitted(trained: Controller | SafetyFilter, agent: Agent, config: Experiment) -> Agent:
    """δ is a term of the filter's loss, so another δ takes more training. The policy stays."""
    assert config.safety
    safety = replace(
        config.safety,
        ramp=1e-6,
        critic_learning_rate=REFIT_SHARE * config.safety.critic_learning_rate,
        backup_learning_rate=REFIT_SHARE * config.safety.backup_learning_rate,
    )
    iterations = math.ceil(REFIT_SHARE * config.iterations)
    short = replace(
        config, safety=safety, iterations=iterations, start=StartConfig(None, "trained")
    )
    policy = agent.policy
    if not isinstance(policy, FixedPolicy):
        policy = FixedPolicy(deepcopy(policy).to(config.device), config.ppo.initial_std)
    building.check_training_fits(short, trained.problem)
    source = trained.weights._replace(tensors=agent.state_dict())
    run = fit(short, (), trained.problem, policy, source)
    return Agent(agent.policy, run.trainer.agent.shield.cpu())


def _require_distinct_starts(episodes: Episodes) -> None:
    distinct, count = len(episodes.start.unique(dim=0)), len(episodes.start)
    if distinct < LEAST_DISTINCT_STARTS * count:
        raise FaithError(
            f"The starts repeat: {count} episodes had {distinct} distinct ones. The bound needs "
            "independent draws, so have reset draw each start from self.np_random."
        )


def calibrate(
    trained: Controller | SafetyFilter,
    safety: float = 99.0,
    confidence: float = 0.95,
    *,
    deltas: Sequence[float] | None = None,
    episodes: int | None = None,
) -> Calibration:
    """Give `trained` the least of `deltas` that is `safety`% safe, with that `confidence`.

    By default they are 0 to 4 times the δ that it was trained with. The exact binomial bound shares
    its risk among them all, so it holds for the one that is chosen. If none passes, the controller
    stays as it was. Each call draws new starts, and adds to the risk that the result states.
    """
    safety, confidence, deltas, episodes = plain([safety, confidence, deltas, episodes])
    base = trained.uncalibrated or trained.agent
    shield, config = base.shield, trained.config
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
    quick_check(trained.problem, config.num_envs)
    trials: list[Trial] = []
    seed = CALIBRATION_SEED - len(trained.calibration_risks)
    trained.calibration_risks += (1 - confidence,)
    with Board() as board, board.track("Calibrating") as progress:
        evaluator = Evaluator(config, trained.problem)
        for delta in deltas:
            progress(len(trials) / len(deltas))
            margin = replace(config.safety, margin=delta / float(shield.harm_unit))
            candidate = replace(config, safety=margin)
            agent = base if delta == own else _refitted(trained, base, candidate)
            _require_distinct_starts(played := evaluator.play(agent, int(episodes), seed))
            scores = evaluator.score(played)
            counts = int(scores["safe_episodes"]), int(scores["feasible_episodes"])
            bound = safety_lower_bound(*counts, risk)
            trials.append(Trial(delta, scores["safety"], bound, scores["reward"]))
            if bound >= safety:
                trained.agent, trained.config, trained.uncalibrated = agent, candidate, base
                return Calibration(episodes, trials, sum(trained.calibration_risks))
    best = max(trials, key=lambda trial: trial.lower_bound)
    raise FaithError(
        f"No δ is shown {safety}% safe. The nearest, {best.delta:.3g}, was {best.safety:.2f}% safe "
        f"and at least {best.lower_bound:.2f}%. Try greater deltas, more episodes or more training."
    )
