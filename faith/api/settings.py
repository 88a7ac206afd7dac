"""From the keywords of `train` and `learn_filter` to an experiment."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from faith.envs.gym.problem import Problem
from faith.errors import FaithError, did_you_mean
from faith.runs import building
from faith.runs.composing import ExperimentFiles
from faith.runs.config import Experiment, flatten, overlaid, refuse_unread
from faith.runs.migrations import renamed

METHODS = "faith", "ppo", "penalty", "ppo-lag", "pid-lag", "rcrl", "rc-crpo"
VALUE_WARMUP = 0.05
LONG_EPISODE = 1000

_ONLY_IN_A_STUDY = [
    *("runtime.wandb", "runtime.checkpoint_seconds", "evaluation.audit_episodes"),
    *("evaluation.probe", "evaluation.sweep", "evaluation.sweep_episodes", "assets", "learn"),
]
_UNREAD = dict.fromkeys(_ONLY_IN_A_STUDY, "only a study reads it (`faith init`)")
_UNREAD |= dict.fromkeys(["env", "training_env"], "the environment is the Problem's")
_UNREAD |= {"start": "give source= instead"}


def plain(value: Any) -> Any:
    """Replace NumPy's and torch's numbers and arrays with Python's own."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return list(map(plain, value))
    return value.tolist() if hasattr(value, "tolist") else value


def _continuing(source: Experiment, new: Experiment) -> dict[str, Any]:
    """The defaults of a run that starts from the weights of `source`."""
    defaults: dict[str, Any] = {}
    if new.inherits_policy:
        defaults["ppo"] = {"hidden": source.ppo.hidden, "activation": source.ppo.activation}
        defaults["ppo"]["value_warmup"] = VALUE_WARMUP
    if new.inherits_shield:
        defaults["shield"] = source.shield
        if new.safety and source.safety:  # λ and γ_h have already risen
            defaults["safety"] = asdict(source.safety) | {"ramp": 1e-6}
            defaults = overlaid(defaults, {"ppo": {"start": 0}})
    return defaults


def configure(
    problem: Problem,
    method: str,
    settings: dict[str, Any],
    source: Experiment | None = None,
    unread: dict[str, str] | None = None,
) -> Experiment:
    """`source` is the config of the weights that `settings["start"]` names."""
    if method not in METHODS:
        hint = did_you_mean(method, METHODS) or f" There are: {', '.join(METHODS)}."
        raise FaithError(f"Unknown method '{method}'.{hint}")
    protocol = "long-episodes" if problem.steps >= LONG_EPISODE else "gymnasium"
    yaml, files = ExperimentFiles(), [f"env/{protocol}", f"method/{method}"]
    settings = plain(settings)
    steps = settings.pop("steps", None)
    config, defaults = yaml.compose(files, settings), {}
    if source:
        defaults = _continuing(source, config)
    copies = problem.copies or config.num_envs
    usual = yaml.compose(files)
    if problem.copies or copies < usual.num_envs:  # keep the steps of an iteration
        rollout_steps = max(usual.num_envs * usual.rollout_steps // copies, 8)
        defaults |= {"num_envs": copies, "rollout_steps": rollout_steps}
    config = yaml.compose(files, defaults, settings)
    if "_target_" in (shield := overlaid(defaults, settings).get("shield", {})):
        config.shield = renamed(shield)  # another shield takes none of the default's arguments
    if steps is not None:
        if "iterations" in settings or not (isinstance(steps, int | float) and 1 <= steps < 1e18):
            raise FaithError(
                f"steps must be a number above 0, in place of iterations, not {steps}."
            )
        config.iterations = max(int(steps // (config.num_envs * config.rollout_steps)), 1)
    refuse_unread(flatten(settings), config.unread() | (unread or {}))
    return building.completed(config)


def refuse_what_python_ignores(problem: Problem, settings: dict[str, Any]) -> None:
    if not isinstance(problem, Problem):
        raise FaithError("Give a faith.Problem(env, harm), not the environment alone.")
    refuse_unread(flatten(settings), _UNREAD)
