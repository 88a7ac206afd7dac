"""The typed shape of an experiment, and what identifies one."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from faith.errors import FaithError
from faith.learning.config import Checked, DistillationConfig, TrainConfig, setting

Component = dict[str, Any]
"""A `_target_` and its keyword arguments."""

_NOT_FOR_A_CHECKED_FILTER = [
    *("safety.target_noise", "safety.backup_penalty", "safety.backup_anchor"),
    *("safety.random_spread", "safety.backup_rollouts.stretch", "safety.backup_rollouts.noise"),
    *("safety.backup_rollouts.backup_probability", "safety.backup_rollouts.random_probability"),
]


def _component(target: str) -> Any:
    return field(default_factory=lambda: {"_target_": target})


@dataclass
class EvaluationConfig(Checked):
    section = "evaluation."

    validation_episodes: int = setting(4096, at_least=1)
    episodes: int = setting(4096, at_least=1)
    audit_episodes: int = setting(0, at_least=0)
    """Further fresh starts, for failures too rare to show in `episodes`."""
    safety_value: Component | None = None
    """A function from an environment and its starts to V*_h. Null: every start is feasible."""
    probe: Component | None = None
    """A function that collects episodes to draw."""
    sweep: Component | None = None
    """A function that collects what else the task's figures need, from `sweep_episodes` starts."""
    sweep_episodes: int = setting(256, at_least=1)


@dataclass
class RuntimeConfig(Checked):
    """How a run is carried out. None of it is part of an experiment's identity."""

    section = "runtime."

    compile: bool | None = None
    """Null: compile runs long enough to repay it."""
    threads: int = setting(1, at_least=1, at_most=1024)
    checkpoint_seconds: float = setting(5.0, at_least=0)
    """Stretched when needed so that saving takes under 5% of the time; 0 saves every iteration."""
    wandb: str | None = None
    """offline, online or disabled. Null: WANDB_MODE if that is set, else offline."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.wandb not in (None, "offline", "online", "disabled"):
            raise FaithError(
                f"runtime.wandb must be offline, online or disabled, not {self.wandb}."
            )


@dataclass
class StartConfig:
    """Where the first weights come from. Null: they are random."""

    policy: Any = None
    """An experiment, whose selected policy at the same seed is taken. Or a teacher, which the
    policy copies before PPO: a component that maps the environment to a controller."""
    shield: str | None = None
    """An experiment, whose selected shield at the same seed is taken."""

    def __post_init__(self) -> None:
        if not isinstance(self.policy, str | dict | None):
            raise FaithError(f"start.policy must be an experiment or a teacher, not {self.policy}.")
        if isinstance(self.policy, str) and self.shield not in (None, self.policy):
            raise FaithError("start.policy and start.shield must name the same experiment.")

    @property
    def source(self) -> str | None:
        return self.policy if isinstance(self.policy, str) else self.shield

    @property
    def teacher(self) -> Component | None:
        return self.policy if isinstance(self.policy, dict) else None


START_SHORTHANDS = "source", "source_policy", "refine", "teacher"


def start_from(
    learn: bool,
    source: str | None = None,
    source_policy: bool = False,
    refine: bool = False,
    teacher: Component | None = None,
) -> dict[str, Any]:
    """`start`, from the keys that rows and methods write it with."""
    if (source_policy or refine) and not source:
        raise FaithError("source_policy and refine need a source.")
    if not (isinstance(source_policy, bool) and isinstance(refine, bool)):
        raise FaithError("source_policy and refine must be true or false.")
    return {
        "policy": source if source_policy or refine or not learn else teacher,
        "shield": None if source_policy else source,
    }


@dataclass
class Experiment(TrainConfig):
    env: Component = field(default_factory=dict)
    training_env: dict[str, Any] = field(default_factory=dict)
    """Settings of `env` that differ while training. Validation and evaluation never see them."""
    assets: list[str] = field(default_factory=list)
    """Files or folders that your own code reads, such as a model. A change makes results stale."""
    shield: Component = _component("no-shield")
    """What stands between the policy and the environment."""
    objective: Component = _component("task-reward")
    """What advantage PPO sees."""
    learn: bool = True
    """False: nothing is trained."""
    start: StartConfig = field(default_factory=StartConfig)
    distillation: DistillationConfig = field(default_factory=DistillationConfig)
    evaluation: EvaluationConfig = field(default_factory=EvaluationConfig)
    runtime: RuntimeConfig = field(default_factory=RuntimeConfig)

    @property
    def env_steps(self) -> int:
        taught = bool(self.start.teacher) * self.distillation.rounds * self.distillation.steps
        before = taught + self.ppo.steering.steps
        return self.learn * (self.iterations * self.rollout_steps + before) * self.num_envs

    @property
    def inherits_policy(self) -> bool:
        return self.start.policy is not None

    @property
    def inherits_shield(self) -> bool:
        return self.start.shield is not None

    @property
    def candidate_iterations(self) -> list[int]:
        """Where checkpoint selection looks: 90, 95 and 100% of training."""
        if not self.learn:
            return [0]
        return sorted({-(-self.iterations * percent // 100) for percent in (90, 95, 100)})

    def components(self, evaluating: bool = True) -> list[Component]:
        parts = [self.env, self.shield, self.objective, self.start.teacher]
        if evaluating:
            parts += self.evaluation.safety_value, self.evaluation.probe, self.evaluation.sweep
        return [part for part in parts if part]

    def unread(self) -> dict[str, str]:
        """The sections and keys that this experiment never reads, each with the reason."""
        reasons = {}
        if not self.start.teacher:
            reasons["distillation"] = "there is no teacher"
        if self.shield == Experiment().shield:
            reasons["filtered_dynamics"] = "this method has no filter"
        if self.shield.get("_target_") == "checked-filter":
            reasons |= dict.fromkeys(_NOT_FOR_A_CHECKED_FILTER, "the filter is a checked one")
        if self.safety and self.safety.margin is not None:
            reasons["safety.near_miss_rate"] = "safety.margin is fixed"
        if not self.learn:
            reasons |= dict.fromkeys(["safety", "objective", "iterations"], "nothing is trained")
        return reasons

    def training_settings(self) -> dict[str, Any]:
        return as_trained(asdict(self))

    def fingerprint(self) -> str:
        """Equal for all seeds of an experiment, wherever they ran."""
        return digest(without(asdict(self), "seed", "device", "runtime"))


def without(settings: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in keys}


def overlaid(base: Any, over: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {key: overlaid(base.get(key), value) for key, value in over.items()}


def as_trained(config: dict[str, Any]) -> dict[str, Any]:
    """The settings that training reads, with `training_env` laid over `env`."""
    kept = without(config, "training_env", "evaluation", "runtime")
    return kept | {"env": overlaid(config["env"], config["training_env"])}


def _as_floats(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_floats(item) for key, item in value.items()}
    return float(value) if type(value) is int else value


def digest(settings: dict[str, Any]) -> str:
    """A short hash, the same whether a number was typed as 3 or as 3.0."""
    text = json.dumps(_as_floats(settings), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings as dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        nested = isinstance(value, dict) and value
        flat |= flatten(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def refuse_unread(keys: Iterable[str], unread: dict[str, str]) -> None:
    """So that no setting is accepted and then ignored."""
    for key in keys:
        for section, reason in unread.items():
            if f"{key}.".startswith(f"{section}."):
                raise FaithError(f"{key} would have no effect: {reason}.")
