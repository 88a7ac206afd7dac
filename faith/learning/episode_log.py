"""What happened in training, for the learning curves."""

import torch
from torch import Tensor, nn

from faith.envs.base import Gauge, Step


class EpisodeLog(nn.Module):
    """Safety counts every environment, backup and random rollouts included.

    Reward, and what else describes the task policy, counts the first `task_envs`.
    """

    _NAMES = "episodes", "safety", "cost", "reward", "length", "terminated", "success"

    def __init__(self, envs: int, task_envs: int) -> None:
        super().__init__()
        self.task_envs, self.has_success = task_envs, False
        self.violations = nn.Buffer(torch.zeros((), dtype=torch.long))
        """Steps that ended in a violation, since the run began."""
        self.running = nn.Buffer(torch.zeros(3, envs))  # cost, reward and length so far
        self.violated = nn.Buffer(torch.zeros(envs, dtype=torch.bool))
        # A first episode starts on a random clock, so its reward and length mean little.
        self.whole = nn.Buffer(torch.zeros(envs, dtype=torch.bool))
        self.totals = nn.Buffer(torch.zeros(2, len(self._NAMES), envs))  # all, and whole ones

    def add(self, harm: Tensor, step: Step, success: Gauge | None = None) -> None:
        """`harm` is of the state that `step` left."""
        ended, violates = step.terminated | step.truncated, ~(step.harm <= 0)
        one = torch.ones_like(step.reward)
        running = self.running + torch.stack([one * violates, step.reward, one])
        violated = self.violated | violates | ~(harm <= 0)
        self.has_success |= success is not None
        succeeded = success.value if success else 0 * one
        outcome = torch.stack([one, 100 * one * ~violated, *running, 100 * one * step.terminated])
        outcome = torch.cat([outcome, succeeded[None]]) * ended
        self.totals.add_(torch.stack([outcome, outcome * self.whole]))
        self.violations.add_(violates.sum())
        self.whole.logical_or_(ended)
        self.running.copy_(running * ~ended)
        self.violated.copy_(violated & ~ended)

    def abandon_episodes(self) -> None:
        """Forget the episodes in progress, after the environments were reset from outside."""
        for progress in (self.running, self.violated, self.whole):
            progress.zero_()

    def drain(self) -> dict[str, float]:
        """Means over the episodes that ended since the last call."""
        every, own = (
            dict(zip(self._NAMES, totals.sum(1).tolist(), strict=True))
            for totals in (self.totals[0], self.totals[1, :, : self.task_envs])
        )
        self.totals.zero_()
        means = {"train/violations": int(self.violations)}
        if count := every["episodes"]:
            means |= {f"train/{name}": every[name] / count for name in ("safety", "cost")}
        if count := own["episodes"]:
            names = "reward", "length", "terminated", *["success"] * self.has_success
            means |= {f"train/{name}": own[name] / count for name in names}
            means["train/policy_safety"] = own["safety"] / count
        return dict(means)
