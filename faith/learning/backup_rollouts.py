"""The environments that show the critic what the backup actor, and any other action, would do."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from faith.learning.config import BackupRolloutConfig
from faith.learning.networks import scalar


class RandomActions(NamedTuple):
    """Anywhere in [-1, 1], or with a `spread`, near a real action.

    Among many joints nearly every uniform action is a fall, and says nothing about the rest.
    """

    spread: float | None

    def draw(self, like: Tensor) -> Tensor:
        if self.spread:
            return self.spread * torch.randn(like.shape, device=like.device)
        # A third of the mass is on the limits, where policies saturate.
        return (3 * torch.rand(like.shape, device=like.device) - 1.5).clamp(-1, 1)

    def beside(self, action: Tensor, drawn: Tensor) -> Tensor:
        return (action + drawn).clamp(-1, 1) if self.spread else drawn


class BackupRollouts(nn.Module):
    """Alternates stretches of the backup actor, one held random action, and the task policy."""

    def __init__(
        self, envs: int, action_size: int, config: BackupRolloutConfig, random: RandomActions
    ) -> None:
        super().__init__()
        self.random, self.noise = random, config.noise
        self.switch_probability = scalar(1 / config.stretch)
        self.backup_below = scalar(config.backup_probability)
        self.random_from = scalar(1 - config.random_probability)
        self.mode = nn.Buffer(torch.rand(envs, 1))
        self.held = nn.Buffer(random.draw(torch.empty(envs, action_size)))

    def follows_backup(self) -> Tensor:
        """Which environments were last given the backup action."""
        return self.mode[:, 0] < self.backup_below

    def forward(self, task_action: Tensor, backup_action: Tensor) -> Tensor:
        chance, mode = torch.rand(2, *self.mode.shape, device=self.mode.device)
        switch = chance < self.switch_probability
        self.mode.copy_(torch.where(switch, mode, self.mode))
        self.held.copy_(torch.where(switch, self.random.draw(self.held), self.held))
        random = self.random.beside(task_action, self.held)
        other = torch.where(self.mode >= self.random_from, random, task_action)
        if self.noise:
            noisy = RandomActions(self.noise)
            backup_action = noisy.beside(backup_action, noisy.draw(backup_action))
        return torch.where(self.follows_backup()[:, None], backup_action, other)
