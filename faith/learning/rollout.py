"""One iteration's experience, in buffers that are allocated once."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from faith.errors import NonFiniteError


class Experience(NamedTuple):
    """Every field is `[T, N, ...]`. The order is the one in which a step produces them."""

    obs: Tensor
    harm: Tensor
    sample: Tensor  # the nominal action before clipping, whose likelihood PPO uses
    log_prob: Tensor
    action: Tensor  # as executed
    next_obs: Tensor  # the true successor, never a reset observation
    reward: Tensor
    next_harm: Tensor
    terminated: Tensor
    ended: Tensor  # terminated or truncated


_SOURCES = {
    "obs": "the environment's observation",
    "harm": "the environment's harm",
    "sample": "the policy's action",
    "log_prob": "the policy's likelihood",
    "action": "the executed action",
    "next_obs": "the environment's observation",
    "reward": "the environment's reward",
    "next_harm": "the environment's harm",
}


class Rollout(nn.Module):
    def __init__(self, steps: int, num_envs: int, obs_size: int, action_size: int) -> None:
        super().__init__()
        self.steps = steps
        sizes = dict.fromkeys(["obs", "next_obs"], obs_size)
        sizes |= dict.fromkeys(["sample", "action"], action_size)
        for name in Experience._fields:
            shape = (steps, num_envs, sizes[name]) if name in sizes else (steps, num_envs)
            self.register_buffer(
                name, torch.zeros(shape, dtype=None if name in _SOURCES else torch.bool)
            )
        self.cursor = nn.Buffer(torch.zeros(1, dtype=torch.long))

    def write(self, **fields: Tensor) -> None:
        for name, value in fields.items():
            getattr(self, name)[self.cursor] = value

    def current(self, name: str) -> Tensor:
        return getattr(self, name)[self.cursor][0]

    def advance(self) -> None:
        self.cursor.copy_((self.cursor + 1) % self.steps)

    def experience(self, envs: int | None = None) -> Experience:
        """Views of the first `envs` environments; by default all."""
        return Experience(*(getattr(self, name)[:, :envs] for name in Experience._fields))

    def check_finite(self) -> None:
        """Raise on the earliest NaN or infinity, since later ones are its consequences."""
        if torch.stack([getattr(self, name).sum() for name in _SOURCES]).isfinite().all():
            return
        for step in range(self.steps):
            for name, source in _SOURCES.items():
                if not getattr(self, name)[step].isfinite().all():
                    raise NonFiniteError(f"NaN or infinity in {source}")
