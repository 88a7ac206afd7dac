"""The typed shape of an experiment, and what identifies one."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from typing import Any

from faith.errors import FaithError
from faith.learning.config import Checked, DistillationConfig, TrainConfig, setting

Component = dict[str, Any]
"""A Hydra `_target_` and its keyword arguments."""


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
    study: Component | None = None
    """A function that collects what else the task's figures need, from `study_episodes` starts."""
    study_episodes: int = setting(256, at_least=1)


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
class Experiment(TrainConfig):
    env: Component = field(default_factory=dict)
    training_env: dict[str, Any] = field(default_factory=dict)
    """Settings of `env` that differ while training. Validation and evaluation never see them."""
    shield: Component = _component("faith.learning.agent.Shield")
    """What stands between the policy and the environment."""
    objective: Component = _component("faith.learning.objective.Objective")
    """What advantage PPO sees."""
    learn: bool = True
    """False: nothing is trained."""
    source: str | None = None
    """An experiment whose selected shield, at the same seed, this one starts from. If nothing is
    trained, the policy comes from there too."""
    source_policy: bool = False
    """True: it gives its policy instead, and no shield."""
    refine: bool = False
    """True: it gives both, and training carries them on."""
    teacher: Component | None = None
    """A function from the environment to a controller, which the policy copies before PPO."""
    distillation: DistillationConfig = field(default_factory=DistillationConfig)
    evaluation: EvaluationConfig = field(default_factory=EvaluationConfig)
    runtime: RuntimeConfig = field(default_factory=RuntimeConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.source_policy or self.refine) and not self.source:
            raise FaithError("source_policy and refine need a source.")

    @property
    def env_steps(self) -> int:
        taught = self.is_taught * self.distillation.rounds * self.distillation.steps
        return self.learn * (self.iterations * self.rollout_steps + taught) * self.num_envs

    @property
    def inherits_policy(self) -> bool:
        return self.source_policy or self.refine or self.is_taught

    @property
    def inherits_shield(self) -> bool:
        return self.refine and not self.source_policy

    @property
    def is_taught(self) -> bool:
        """A policy that comes from a source has had its lessons."""
        return bool(self.teacher) and self.learn and not (self.source_policy or self.refine)

    def without(self, *keys: str) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key not in keys}

    def training_settings(self) -> dict[str, Any]:
        """What must be equal for one run to continue another."""
        return as_trained(asdict(self))

    def fingerprint(self) -> str:
        """Equal for all seeds of an experiment, wherever they ran."""
        return digest(self.without("seed", "device", "runtime"))


def overlaid(base: Any, over: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {key: overlaid(base.get(key), value) for key, value in over.items()}


def as_trained(config: dict[str, Any]) -> dict[str, Any]:
    """The settings that training reads, with `training_env` laid over `env`."""
    kept = {k: v for k, v in config.items() if k not in ("training_env", "evaluation", "runtime")}
    return kept | {"env": overlaid(config["env"], config.get("training_env", {}))}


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
