"""Training in the caller's process. A study (`faith init`) adds resuming, W&B and a report."""

from copy import deepcopy
from typing import Any

from faith.api.given import fixed
from faith.api.state import torch_as_it_was
from faith.api.trained import Controller, SafetyFilter
from faith.envs.gym.problem import Problem
from faith.envs.gym.spaces import Spaces
from faith.errors import FaithError, did_you_mean
from faith.evaluation.metrics import safest
from faith.harness import assemble
from faith.harness.evaluating import Evaluator
from faith.harness.jobs import Board
from faith.harness.registry import Registry
from faith.harness.run_folder import candidate_iterations
from faith.harness.schema import Experiment
from faith.learning.agent import Agent, FixedPolicy
from faith.learning.trainer import Trainer

METHODS = {"faith": "gym-faith"} | {name: name for name in ("ppo", "penalty", "rcrl", "rc-crpo")}


def _config(problem: Problem, method: str, settings: dict[str, Any]) -> Experiment:
    if not isinstance(problem, Problem):
        raise FaithError("Give a faith.Problem(env, harm), not the environment alone.")
    if method not in METHODS:
        hint = did_you_mean(method, METHODS) or f" There are: {', '.join(METHODS)}."
        raise FaithError(f"Unknown method '{method}'.{hint}")
    registry, files = Registry(), ["env/gymnasium", f"method/{METHODS[method]}"]
    fitted = {}
    if problem.copies:  # keep the steps of an iteration
        usual = registry.compose(files)
        steps = usual.num_envs * usual.rollout_steps // problem.copies
        fitted = {"num_envs": problem.copies, "rollout_steps": max(steps, 8)}
    return registry.compose(files, fitted, settings)


def trainer_for(problem: Problem, config: Experiment, policy: FixedPolicy | None) -> Trainer:
    assemble.check_training_fits(config, problem)
    return assemble.make_trainer(config, assemble.accelerator(config), problem, policy)


def on_cpu(agent: Agent) -> Agent:
    return deepcopy(agent).cpu()


def _learn(problem: Problem, config: Experiment, policy: FixedPolicy | None = None) -> Agent:
    """The safest on validation starts of the checkpoints at 90, 95 and 100% of training."""
    with torch_as_it_was(), Board() as board, board.track("Training") as progress:
        evaluator, candidates = Evaluator(config, problem), {}
        trainer, kept = trainer_for(problem, config, policy), candidate_iterations(config)
        while trainer.iteration < config.iterations:
            progress(trainer.iteration / config.iterations)
            trainer.iterate()
            if trainer.iteration in kept:
                candidates[trainer.iteration] = on_cpu(trainer.agent)
        return candidates[safest({at: evaluator.validate(each) for at, each in candidates.items()})]


def train(problem: Problem, method: str = "faith", **settings: Any) -> Controller:
    """`method` is faith, ppo, penalty, rcrl or rc-crpo.

    `settings` are an experiment's, such as `seed=1` or `objective={"beta": 100}`.
    """
    config = _config(problem, method, settings)
    return Controller(problem, config, _learn(problem, config))


def learn_filter(
    problem: Problem, policy: Any, *, batched: bool = False, **settings: Any
) -> SafetyFilter:
    """A filter for `policy`, which is only called, and never changed.

    It is a function from an observation to an action (with `batched`, from many to many), or a
    Stable-Baselines3 model.
    """
    config = _config(problem, "faith", settings)
    given = fixed(policy, Spaces(problem), batched, config.ppo.initial_std)
    return SafetyFilter(problem, config, _learn(problem, config, given))
