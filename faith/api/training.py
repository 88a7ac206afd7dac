"""Training in the caller's process. A study (`faith init`) adds resuming, W&B and a report."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import fields
from pathlib import Path
from typing import Any

from faith.api.checks import quick_check
from faith.api.settings import configure, refuse_what_python_ignores
from faith.api.trained import Controller, SafetyFilter, load
from faith.api.user_policy import as_fixed_policy
from faith.envs.gym.problem import Problem
from faith.envs.gym.spaces import Spaces
from faith.errors import FaithError, FaithWarning
from faith.evaluation.episodes import seeded
from faith.evaluation.metrics import shortfall
from faith.learning.agent import Agent, FixedPolicy
from faith.learning.config import PPOConfig
from faith.learning.filter import LearnedFilter
from faith.runs import building
from faith.runs.config import Experiment
from faith.runs.evaluator import Evaluator
from faith.runs.fitting import Callback, Point, Run, fit
from faith.runs.progress import Board, Progress, console

Source = str | Path | Controller | SafetyFilter
FILTER_ITERATIONS = 400
"""A filter forms sooner than a policy learns to get past it."""
_WITHOUT_PPO = dict.fromkeys(
    [
        "objective",
        "teacher",
        *(f"ppo.{s.name}" for s in fields(PPOConfig) if s.name != "initial_std"),
    ],
    "the policy is given, and is not trained",
)


class _Watching(Callback):
    """Shows progress, tells the user's function, and keeps the candidates for selection."""

    def __init__(self, progress: Progress, callback: Callable[[Point], object] | None) -> None:
        self.progress, self.callback = progress, callback
        self.candidates: dict[int, Agent] = {}

    def after_iteration(self, run: Run, point: Point | None) -> None:
        agent, done = run.trainer.agent, run.trainer.iteration
        self.progress(done / run.config.iterations)
        if done in run.config.candidate_iterations:
            self.candidates[done] = deepcopy(agent).cpu()
        if point and self.callback:
            with seeded(done):  # whatever it draws must not change the run
                self.callback(dict(point))


def _learn(
    problem: Problem,
    config: Experiment,
    source: Controller | SafetyFilter | None,
    callback: Callable[[Point], object] | None,
    policy: FixedPolicy | None = None,
) -> tuple[Agent, list[Point]]:
    """The safest on validation starts of the checkpoints at 90, 95 and 100% of training."""
    if not (callback is None or callable(callback)):
        raise FaithError(f"callback must be a function, not {callback!r:.60}.")
    evaluator = Evaluator(config, problem)
    building.check_training_fits(config, problem)
    quick_check(problem, config.num_envs, policy)
    console.print(f"Training for {config.env_steps:,} steps.")
    with Board() as board, board.track("Training") as progress:
        watching = _Watching(progress, callback)
        run = fit(config, [watching], problem, policy, source.weights if source else None)
        chosen, scores = evaluator.select(watching.candidates)
    shown = ", ".join(f"{key} {scores[chosen][key]:.5g}" for key in ("safety", "reward", "length"))
    console.print(f"Training: 100%. On the validation starts: {shown}.")
    if unsafe := shortfall(scores[chosen]):
        warnings.warn(unsafe, FaithWarning, stacklevel=3)
    return watching.candidates[chosen], run.curve


def _start(
    problem: Problem, source: Source | None, settings: dict[str, Any], policy: bool, shield: bool
) -> Controller | SafetyFilter | None:
    """Loads `source`, and names in `settings` the parts of it that the new run has too."""
    if source is None:
        return None
    trained = source if isinstance(source, Controller | SafetyFilter) else load(source, problem)
    name = "in memory" if trained is source else Path(str(source)).name
    if settings.keys() & {"refine", "source_policy"}:  # as in a row
        settings["source"] = name
        return trained
    policy &= isinstance(trained, Controller)
    shield &= isinstance(trained.agent.shield, LearnedFilter)
    if not (policy or shield):
        raise FaithError(
            "The source has nothing to start from: no policy or filter that this trains."
        )
    settings["start"] = {"policy": name if policy else None, "shield": name if shield else None}
    return trained


def train(
    problem: Problem,
    method: str = "faith",
    *,
    source: Source | None = None,
    callback: Callable[[Point], object] | None = None,
    **settings: Any,
) -> Controller:
    """`method` is faith, ppo, penalty, ppo-lag, pid-lag, rcrl or rc-crpo.

    `settings` are an experiment's, such as `seed=1` or `objective={"beta": 100}`, or a budget of
    `steps`. Training goes on from `source`, a controller or what `load` takes. `callback` is given
    each point of the learning curve.
    """
    refuse_what_python_ignores(problem, settings)
    trained = _start(problem, source, settings, policy=True, shield=method == "faith")
    config = configure(problem, method, settings, trained.config if trained else None)
    return Controller(problem, config, *_learn(problem, config, trained, callback))


def learn_filter(
    problem: Problem,
    policy: Any,
    *,
    batched: bool = False,
    source: Source | None = None,
    callback: Callable[[Point], object] | None = None,
    **settings: Any,
) -> SafetyFilter:
    """A filter for `policy`, which is only called, and never changed. The rest is as for `train`.

    It is a function from an observation to an action (with `batched`, from many to many), or a
    Stable-Baselines3 model.
    """
    refuse_what_python_ignores(problem, settings)
    if "steps" not in settings:
        settings.setdefault("iterations", FILTER_ITERATIONS)
    trained = _start(problem, source, settings, policy=False, shield=True)
    config = configure(
        problem, "faith", settings, trained.config if trained else None, _WITHOUT_PPO
    )
    config.start.policy = None
    given = as_fixed_policy(policy, Spaces(problem), batched, config.ppo.initial_std)
    return SafetyFilter(problem, config, *_learn(problem, config, trained, callback, given))
