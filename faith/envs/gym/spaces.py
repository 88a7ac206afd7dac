"""Converts between a Gymnasium environment's spaces and the learners' flat vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from faith.envs.base import Interface
from faith.envs.gym.problem import Problem
from faith.errors import FaithError


def _bound(values: np.ndarray) -> Any:
    """A Box's bound as JSON: one number if all are equal, and null where there is none."""
    numbers = [n if np.isfinite(n) else None for n in values.astype(np.float32).ravel().tolist()]
    return numbers[0] if len(set(numbers)) == 1 else numbers


def layout_of(space: spaces.Space) -> dict[str, Any]:
    """A space as JSON. Its parts are in the order in which they are flattened."""
    layout: dict[str, Any] = {"kind": type(space).__name__}
    if isinstance(space, spaces.Dict):
        return layout | {"parts": [{"key": str(k)} | layout_of(v) for k, v in space.spaces.items()]}
    if isinstance(space, spaces.Tuple):
        return layout | {"parts": list(map(layout_of, space.spaces))}
    if isinstance(space, spaces.Box):
        return layout | {
            "shape": list(space.shape),
            "low": _bound(space.low),
            "high": _bound(space.high),
        }
    sizes = {name: getattr(space, name) for name in ("n", "nvec", "start") if hasattr(space, name)}
    return layout | {name: np.asarray(value).tolist() for name, value in sizes.items()}


class Spaces(Interface):
    """Observations are flattened. Actions in [-1, 1] span the problem's range."""

    def __init__(self, problem: Problem) -> None:
        self.observations: spaces.Space[Any]
        self.observations, box = problem.outline.observations, problem.outline.actions
        if not (isinstance(box, spaces.Box) and box.dtype and box.dtype.kind == "f"):
            raise FaithError(f"Actions must be a Box of floats, not {box}.")
        self.actions = box
        if not self.observations.is_np_flattenable:
            raise FaithError(
                f"Observations must have a fixed size, and {self.observations} has not."
            )
        super().__init__(spaces.flatdim(self.observations))
        try:
            ends = (box.low, box.high) if problem.action_range is None else problem.action_range
            low, high = (np.broadcast_to(np.asarray(end, float), box.shape) for end in ends)
        except ValueError:
            raise FaithError(
                f"action_range must be (low, high), each fitting {box.shape}."
            ) from None
        if not np.isfinite(np.stack([low, high])).all():
            raise FaithError(f"{box} is unbounded: give Problem an action_range=(low, high).")
        self.low, self.high = (end.astype(box.dtype).ravel() for end in (low, high))
        if not (
            (box.low.ravel() <= self.low)
            & (self.low <= self.high)
            & (self.high <= box.high.ravel())
        ).all():
            raise FaithError(f"action_range must run from low to high within {box}.")
        self.middle, self.half = (
            torch.tensor(part.ravel() / 2, dtype=torch.float32, device="cpu")
            for part in (high + low, high - low)
        )

    def layout(self) -> dict[str, Any]:
        return {
            "observation_space": layout_of(self.observations),
            "action_shape": list(self.actions.shape),
            "action_range": [self.low.tolist(), self.high.tolist()],
        }

    def describe(self) -> dict[str, Any]:
        return self.layout()

    def native_action(self, action: Tensor) -> Tensor:
        low, high = (torch.from_numpy(end).float() for end in (self.low, self.high))
        return (self.middle + self.half * action).clamp(low, high)

    def unit_action(self, native: Tensor) -> Tensor:
        return ((native - self.middle) / torch.where(self.half > 0, self.half, 1)).clamp(-1, 1)

    def to_env(self, action: Tensor) -> np.ndarray:
        """`[N, A]` as the environment takes them, `[N, *shape]`."""
        native = self.native_action(action.detach().cpu()).numpy().astype(self.actions.dtype)
        return native.clip(self.low, self.high).reshape(-1, *self.actions.shape)

    def from_env(self, actions: Any, count: int) -> Tensor:
        native = np.array(actions, np.float32)
        if native.size != count * len(self.low):
            raise FaithError(
                f"An action must have the shape {self.actions.shape}; "
                f"for {count} observations there came {native.shape}."
            )
        if not np.isfinite(native).all():
            raise FaithError("NaN or infinity in the action to be filtered.")
        return self.unit_action(torch.from_numpy(native).reshape(count, -1))

    def flat(self, observations: Sequence[Any]) -> Tensor:
        """`[N, O]`, of one observation each."""
        if isinstance(self.observations, spaces.Box):
            for shape in {np.shape(obs) for obs in observations} - {self.observations.shape}:
                raise FaithError(
                    f"An observation has the shape {shape}, "
                    f"and the observation space says {self.observations.shape}."
                )
        else:
            observations = [spaces.flatten(self.observations, obs) for obs in observations]
        return torch.from_numpy(np.array(observations, np.float32).reshape(-1, self.obs_size))

    def unflat(self, obs: Tensor) -> list[Any]:
        return [spaces.unflatten(self.observations, row) for row in obs.cpu().numpy().copy()]
