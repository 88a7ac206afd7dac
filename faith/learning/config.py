"""Every setting of the learners. Imports no torch, so that listing experiments stays quick."""

import math
import operator
from dataclasses import dataclass, field, fields
from typing import Any

from faith.errors import FaithError

_LIMITS = {
    "above": operator.gt,
    "at_least": operator.ge,
    "below": operator.lt,
    "at_most": operator.le,
}


def setting(default: Any, **limits: float) -> Any:
    """A dataclass field with limits: `above`, `at_least`, `below`, `at_most`."""
    if isinstance(default, list):
        return field(default_factory=default.copy, metadata=limits)
    return field(default=default, metadata=limits)


def share(default: float) -> Any:
    return setting(default, at_least=0, at_most=1)


class Checked:
    """Refuses, at construction, a dataclass whose values break their limits."""

    section = ""

    def __post_init__(self: Any) -> None:
        for spec in fields(self):
            given = getattr(self, spec.name)
            for value in given if isinstance(given, list) else [given]:
                for limit, bound in spec.metadata.items():
                    if value is None or (_LIMITS[limit](value, bound) and math.isfinite(value)):
                        continue
                    wanted = " and ".join(
                        f"{name.replace('_', ' ')} {n}" for name, n in spec.metadata.items()
                    )
                    raise FaithError(f"{self.section}{spec.name} must be {wanted}, not {value}.")


@dataclass
class PriorConfig(Checked):
    """The Gaussian that the policy becomes as PPO begins. Until then it explores around zero."""

    section = "ppo.prior."

    mean: float = setting(0.0, at_least=-1, at_most=1)
    """The mean of every action."""
    std: float = setting(1.0, above=0)


@dataclass
class SteeringConfig(Checked):
    """A network inside the policy that changes the command which the rest of it follows."""

    section = "ppo.steering."

    commands: int = setting(0, at_least=0)
    """The command is this many of the first features. At 0 there is no such network."""
    hidden: list[int] = setting([128, 64], at_least=1)
    iterations: int = setting(0, at_least=0)
    """Of PPO on that network alone, before the run's own. They need a policy to start from."""
    decisions: int = setting(8, at_least=1)
    """Of every environment, in one of those iterations."""
    hold: int = setting(4, at_least=1)
    """Steps for which a decision holds there."""
    noise: float = setting(0.2, above=0)
    """Its first standard deviation, as a share of the greatest change."""

    @property
    def steps(self) -> int:
        """Of every environment, in all of them."""
        return self.iterations * self.decisions * self.hold


@dataclass
class PPOConfig(Checked):
    section = "ppo."

    hidden: list[int] = setting([64, 64], at_least=1)
    """Layer widths of the policy and of the value network."""
    activation: str = "silu"
    """Of both: `tanh` or `silu`."""
    epochs: int = setting(4, at_least=1)
    minibatches: int = setting(4, at_least=1)
    learning_rate: float = setting(1e-2, above=0)
    """The rate at the first update; it decays to zero on a cosine."""
    ratio_limit: float | None = setting(None, above=0)
    """The policy's rate is held down while an iteration moves the likelihood ratios further than
    this from 1, on average. The same step moves them more as the noise shrinks. Null: no limit."""
    value_learning_rate: float | None = setting(None, above=0)
    """Null: the policy's."""
    value_warmup: float = setting(0.0, at_least=0, below=1)
    """Share of PPO's updates that train the value alone, so that a trained policy is not led
    astray by an untrained one."""
    value_gain: float = setting(0.0, at_least=0)
    """Scale of the value network's first guesses. At 0 the reward's units do not matter."""
    gamma: float = setting(0.98, at_least=0, below=1)
    gae_lambda: float = share(0.95)
    clip: float = setting(0.2, above=0)
    entropy_weight: float = setting(0.08, at_least=0)
    entropy_until: float | None = setting(0.8, above=0, at_most=1)
    """Share of PPO's updates over which that weight falls to zero. Null: it stays."""
    mean_entropy: bool = False
    """Weight the mean of the actions' entropies, and not their sum, so that a robot with more
    joints gets no more noise."""
    initial_std: float = setting(0.8, above=0)
    max_std: float | None = setting(1.2, above=0)
    """Clipped actions make wider noise free, so a large entropy bonus needs this limit."""
    bounds_weight: float = setting(0.03, at_least=0)
    """On the mean's squared excess over the action limits, beyond which noise explores nothing."""
    prior: PriorConfig | None = None
    max_grad_norm: float = setting(1.0, above=0)
    precondition: bool = True
    """Run Adam in the eigenbasis of the gradients (SOAP): dearer updates, fewer samples."""
    start: float = share(0.0)
    """Share of training before the first update, which lets a learned filter form. At 1 the
    policy stays as it is, and only the filter learns."""
    steering: SteeringConfig = field(default_factory=SteeringConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.steering.iterations and not self.steering.commands:
            raise FaithError("ppo.steering.iterations needs ppo.steering.commands.")
        if self.activation not in ("tanh", "silu"):
            raise FaithError(f"ppo.activation must be tanh or silu, not {self.activation}.")


@dataclass
class DistillationConfig(Checked):
    section = "distillation."

    rounds: int = setting(50, at_least=1)
    steps: int = setting(24, at_least=1)
    """Steps of every environment in a round."""
    updates: int = setting(40, at_least=1)
    """Updates in a round, on all the states visited so far."""
    batch_size: int = setting(1024, at_least=1)
    learning_rate: float = setting(3e-3, above=0)


@dataclass
class ReplayConfig(Checked):
    section = "safety.replay."

    capacity: int = setting(65536, at_least=1)
    """Transitions in each of the three pools: recent, unsafe and near the boundary."""
    unsafe_share: float = share(0.1)
    """Share of a batch drawn from transitions with h > 0."""
    boundary_share: float = share(0.5)
    """Share of a batch drawn from transitions near the boundary."""
    boundary_band: float = setting(0.15, above=0)
    """Near the boundary means |Q| below this many harm units."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.unsafe_share + self.boundary_share > 1:
            raise FaithError("safety.replay.unsafe_share + boundary_share must be at most 1.")


@dataclass
class BackupRolloutConfig(Checked):
    section = "safety.backup_rollouts."

    share: float = setting(0.375, at_least=0, below=1)
    """Share of the environments that feed replay only."""
    backup_probability: float = setting(0.4, at_least=0, at_most=1)
    """Chance that a stretch of steps follows the backup actor."""
    random_probability: float = setting(0.3, at_least=0, at_most=1)
    """Chance that it holds one random action. The rest follow the task policy."""
    stretch: float = setting(5.0, at_least=1)
    """Mean length of a stretch, in steps."""
    noise: float = setting(0.0, at_least=0)
    """Standard deviation of a fresh draw that is added to each of the backup actor's actions."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.backup_probability + self.random_probability > 1:
            raise FaithError(f"{self.section}backup_probability + random_probability exceeds 1.")


@dataclass
class SafetyConfig(Checked):
    """The defaults are for the checked filter. The paper's has `method/literal-faith.yaml`.

    A harm unit is the depth of the starts, or for the paper's filter h's standard deviation.
    """

    section = "safety."

    batch_size: int = setting(512, at_least=1)
    critic_updates: int = setting(36, at_least=1)
    """Per iteration."""
    filter_updates: int = setting(10, at_least=1)
    """Per iteration, of the filter and the backup actor."""
    critic_learning_rate: float = setting(8e-3, above=0)
    filter_learning_rate: float = setting(2e-3, above=0)
    backup_learning_rate: float = setting(3e-3, above=0)
    precondition: bool = True
    """Run Adam in the eigenbasis of the gradients (SOAP). The paper's filter leaves out its backup
    actor, unless that has a penalty and so a whole policy to copy."""
    polyak: float = setting(0.1, above=0, at_most=1)
    """τ: how far the target critic moves toward the critic at each update."""
    gamma_start: float = setting(0.98, at_least=0, below=1)
    gamma_end: float = setting(0.998, at_least=0, below=1)
    """γ_h; 1 − γ_h falls geometrically over the ramp."""
    ramp: float = setting(0.3, above=0, at_most=1)
    """Share of training over which γ_h and λ rise."""
    huber_width: float = setting(0.1, above=0)
    """Critic errors beyond this many harm units count linearly."""
    target_noise: float = setting(0.04, at_least=0)
    """Standard deviation of target smoothing, clipped at two. It also leaves the filter some
    braking in reserve, the more the faster the robot goes."""
    backup_penalty: float = setting(0.0, at_least=0)
    """Weight on the backup action's squared distance from the executed one."""
    backup_anchor: str = "executed"
    """What that distance is from: the `executed` action, or the policy's `nominal` one."""
    lookahead: int = setting(8, at_least=1, at_most=64)
    """The critic's target takes up to this many real steps while the backup actor was driving."""
    margin: float | None = setting(None, at_least=0)
    """δ, in harm units. Null, for a checked filter only: it follows `near_miss_rate`."""
    near_miss_rate: float = setting(0.01, above=0)
    """How often an episode may use up half of the margin. A lower rate is safer and more timid."""
    strength: float = setting(2.0, above=0)
    """λ_max times the root mean square change of h in one step."""
    gradient_limit: float = setting(20.0, above=0)
    """On each sample's ∂L_F/∂a. It moves no minimiser, and keeps the states where an action
    matters most from drowning out the others."""
    lambda_scale: float = setting(1.0, above=0)
    """Multiplies λ_max, for the ablations."""
    random_nominal_share: float = share(0.5)
    """Share of the filter's nominal actions that are random rather than replayed."""
    random_spread: float | None = setting(None, above=0)
    """A random action is the real one plus Gaussian noise of this size. Null: it is uniform."""
    replay: ReplayConfig = field(default_factory=ReplayConfig)
    backup_rollouts: BackupRolloutConfig = field(default_factory=BackupRolloutConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.backup_anchor not in ("executed", "nominal"):
            raise FaithError(
                f"safety.backup_anchor must be executed or nominal, not {self.backup_anchor}."
            )


@dataclass
class TrainConfig(Checked):
    seed: int = setting(0, at_least=0, below=2**31)
    device: str = "cpu"
    iterations: int = setting(2000, at_least=1)
    num_envs: int = setting(128, at_least=1)
    rollout_steps: int = setting(32, at_least=1)
    """Steps of every environment in one iteration."""
    filtered_dynamics: bool = True
    """False: PPO trains without the shield, which acts only at evaluation."""
    fast_matmul: bool = False
    """Let training multiply matrices in bfloat16 or TF32, where the hardware has them."""
    ppo: PPOConfig = field(default_factory=PPOConfig)
    safety: SafetyConfig | None = None
    """How the learned filter trains; null leaves the shield as it is."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.task_envs * self.rollout_steps < self.ppo.minibatches:
            raise FaithError(
                f"{self.task_envs} task environments × {self.rollout_steps} rollout_steps "
                f"cannot fill ppo.minibatches={self.ppo.minibatches}."
            )

    @property
    def inherits_policy(self) -> bool:
        """Whether the policy is already trained, so that its normaliser must stay."""
        return False

    @property
    def inherits_shield(self) -> bool:
        """The same for a learned filter and its scales."""
        return False

    @property
    def task_envs(self) -> int:
        """Environments that feed PPO; the others do backup rollouts."""
        backup_share = self.safety.backup_rollouts.share if self.safety else 0
        return self.num_envs - int(backup_share * self.num_envs)
