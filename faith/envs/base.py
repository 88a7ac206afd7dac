"""The contract between an environment and everything that drives it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, runtime_checkable

from torch import Tensor, nn

Prepare = Callable[[Callable[[], object]], Callable[[], object]]
"""Makes quicker a function that works on tensors in place, as training's `Accelerator` does."""


class Step(NamedTuple):
    """What followed an action, *before* any reset. All but `obs` are `[N]`."""

    obs: Tensor  # [N, O]: the true successor, also when the episode ended there
    reward: Tensor
    harm: Tensor  # h of the true successor
    terminated: Tensor  # the successor is absorbing: nothing follows it
    truncated: Tensor  # the clock ran out: values bootstrap from the successor


class Gauge(NamedTuple):
    """A further measurement `[N]` of one step. An episode's is the mean of these, or the `peak`."""

    value: Tensor
    peak: bool = False


class Interface:
    """Converts between the robot's units and the learners', in an export too. This one does not."""

    def __init__(self, obs_size: int) -> None:
        self.obs_size = obs_size
        """The size of the robot's own observation."""

    def features(self, obs: Tensor) -> Tensor:
        return obs

    def native_action(self, action: Tensor) -> Tensor:
        return action

    def describe(self) -> dict[str, Any]:
        """What else a robot needs to run an export. It goes in the metadata, as JSON."""
        return {}

    def layout(self) -> dict[str, Any] | None:
        """What observations and actions mean, if settings do not say. Weights store it."""
        return None


class Env(nn.Module, ABC):
    """`num_envs` copies of a task, each resetting itself when its episode ends.

    Actions lie in [-1, 1]. Harm is signed: h > 0 is a violation, and a violation does not end
    an episode. All state lives in buffers and all randomness comes from torch's global
    generator, so a checkpoint captures both.
    """

    obs_size: int
    action_size: int
    horizon: int
    """Steps after which an episode is truncated."""
    traceable: bool = False
    """`step` is fixed-shape torch that updates buffers in place, so it can be compiled."""
    restorable: bool = True
    """False: some state lies outside the buffers, so a resumed run starts new episodes."""
    harm_limit: float = float("inf")
    """Training may set it. An environment that can then truncates an episode whose h passes it."""
    fixed_copies: int | None = None
    """The only `num_envs` that it can be stepped with, if there is just one."""

    def __init__(self, num_envs: int) -> None:
        super().__init__()
        self.num_envs = num_envs

    def interface(self) -> Interface:
        """What `observe` and `step` apply inside, so that a deployed controller can do the same."""
        return Interface(self.obs_size)

    def accelerate(self, prepare: Prepare) -> None:
        """Training calls this, so that a step that is not `traceable` can compile its parts."""

    @abstractmethod
    def reset(self, stagger: bool = False) -> None:
        """Start new episodes; with `stagger`, on random clocks so they do not end together."""

    @abstractmethod
    def observe(self) -> tuple[Tensor, Tensor]:
        """Observation `[N, O]` and harm `[N]` of the state the next action applies to."""

    @abstractmethod
    def step(self, action: Tensor) -> Step:
        """Apply `action` `[N, A]`, then reset the episodes that ended."""

    def gauges(self) -> dict[str, Gauge]:
        """Further measurements of the last step, by the names that evaluation reports."""
        return {}

    def close(self) -> None:
        """Free what only this frees, such as a simulator's connection."""


@runtime_checkable
class ReducedOrderModel(Protocol):
    """A view of the robot as a point whose velocity `[N, D]` is commanded. ROCBF needs it."""

    def walls(self, obs: Tensor) -> list[tuple[Tensor, Tensor]]:
        """For each wall, the signed distance to it `[N, 1]` and the unit vector toward it."""

    def velocity_command(self, obs: Tensor, action: Tensor) -> Tensor:
        """The velocity that `action` asks for."""

    def track_velocity(self, obs: Tensor, velocity: Tensor) -> Tensor:
        """The action that tracks `velocity`."""


@runtime_checkable
class CommandedModel(Protocol):
    """A view of the robot as a disc that follows the command in its observation."""

    def nearest_zone(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        """The distance to it `[N, 1]` and the unit vector toward it `[N, 2]`, or zero if unseen."""

    def command_of(self, obs: Tensor) -> Tensor:
        """`[N, 3]`: the planar velocity, then the yaw rate."""

    def commanded(self, obs: Tensor, command: Tensor) -> Tensor:
        """`obs` with another command."""
