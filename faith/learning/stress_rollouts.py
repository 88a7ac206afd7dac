"""The environments that try to break the filter, and show the critic what lies beyond it."""

import torch
from torch import Tensor, nn

TASK_POLICY_SHARE = 0.4
"""Of the drivers. The others hold one random action."""
SHORTEST_HOLD = 3.0
INTERVENTION = 0.1
PROBE_CHANCE_IF_FILTERED, PROBE_CHANCE = 0.1, 0.02
MOST_UNFILTERED_STEPS, BACKUP_STEPS = 4, 12


def hostile_actions(like: Tensor) -> Tensor:
    """Half are uniform, and half are corners of the action box."""
    uniform = 2 * torch.rand_like(like) - 1
    return torch.where(torch.rand_like(like[:, :1]) < 0.5, uniform.sign(), uniform)


class StressRollouts(nn.Module):
    """Drivers push against the filter, for a few steps or for a whole episode.

    Now and then a probe interrupts: a few unfiltered steps, and then the backup actor.
    """

    def __init__(self, envs: int, action_size: int, horizon: int) -> None:
        super().__init__()
        self.hold_ratio = horizon / SHORTEST_HOLD
        self.held, self.nominal, self.probe = (
            nn.Buffer(torch.zeros(envs, action_size)) for _ in range(3)
        )
        self.hold = nn.Buffer(torch.ones(envs, 1))  # the present driver's mean stay
        self.follows_task = nn.Buffer(torch.zeros(envs, 1, dtype=torch.bool))
        self.probe_steps_left = nn.Buffer(torch.zeros(envs, 1))

    def drive(self, task_action: Tensor) -> Tensor:
        """The nominal actions."""
        leave, stay, kind = torch.rand(3, *self.hold.shape, device=self.hold.device)
        switch = leave * self.hold < 1
        self.hold.copy_(torch.where(switch, SHORTEST_HOLD * self.hold_ratio**stay, self.hold))
        self.held.copy_(torch.where(switch, hostile_actions(self.held), self.held))
        self.follows_task.copy_(torch.where(switch, kind < TASK_POLICY_SHARE, self.follows_task))
        return self.nominal.copy_(torch.where(self.follows_task, task_action, self.held))

    def forward(self, filtered: Tensor, backup: Tensor) -> Tensor:
        """The executed actions."""
        chance, length, kind = torch.rand(3, *self.hold.shape, device=self.hold.device)
        intervened = (filtered - self.nominal).abs().amax(-1, keepdim=True) > INTERVENTION
        wanted = chance < torch.where(intervened, PROBE_CHANCE_IF_FILTERED, PROBE_CHANCE)
        left = self.probe_steps_left - 1
        begins = wanted & (left < 0)
        left = torch.where(begins, BACKUP_STEPS + (MOST_UNFILTERED_STEPS * length).ceil(), left)
        self.probe_steps_left.copy_(left)
        probe = torch.where(kind < 0.5, self.nominal, hostile_actions(self.probe))
        self.probe.copy_(torch.where(begins, probe, self.probe))
        return torch.where(
            self.is_unfiltered(), self.probe, torch.where(left > 0, backup, filtered)
        )

    def is_unfiltered(self) -> Tensor:
        return self.probe_steps_left > BACKUP_STEPS
