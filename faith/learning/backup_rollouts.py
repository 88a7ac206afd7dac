"""The environments that show the critic what the backup actor, and any other action, would do."""

import torch
from torch import Tensor, nn

from faith.learning.config import BackupRolloutConfig
from faith.learning.networks import scalar


def random_actions(like: Tensor) -> Tensor:
    """Uniform inside [-1, 1], with a third of the mass on the limits, where policies saturate."""
    return (3 * torch.rand(like.shape, device=like.device) - 1.5).clamp(-1, 1)


class BackupRollouts(nn.Module):
    """Alternates stretches of the backup actor, one held random action, and the task policy."""

    def __init__(self, envs: int, action_size: int, config: BackupRolloutConfig) -> None:
        super().__init__()
        self.switch_probability = scalar(1 / config.stretch)
        self.backup_below = scalar(config.backup_probability)
        self.random_from = scalar(1 - config.random_probability)
        self.mode = nn.Buffer(torch.rand(envs, 1))
        self.held = nn.Buffer(random_actions(torch.empty(envs, action_size)))

    def forward(self, task_action: Tensor, backup_action: Tensor) -> Tensor:
        chance, mode = torch.rand(2, *self.mode.shape, device=self.mode.device)
        switch = chance < self.switch_probability
        self.mode.copy_(torch.where(switch, mode, self.mode))
        self.held.copy_(torch.where(switch, random_actions(self.held), self.held))
        other = torch.where(self.mode >= self.random_from, self.held, task_action)
        return torch.where(self.mode < self.backup_below, backup_action, other)
