"""Reward and safety of training episodes, for the learning curves."""

import torch
from torch import Tensor, nn


class EpisodeLog(nn.Module):
    """Follows the first `envs` environments."""

    def __init__(self, envs: int) -> None:
        super().__init__()
        self.reward = nn.Buffer(torch.zeros(envs))
        self.violated = nn.Buffer(torch.zeros(envs, dtype=torch.bool))
        # Each environment's first episode starts on a random clock, so it is not counted.
        self.whole = nn.Buffer(torch.zeros(envs, dtype=torch.bool))
        self.totals = nn.Buffer(torch.zeros(3, envs))

    def add(self, reward: Tensor, harm: Tensor, ended: Tensor) -> None:
        envs = len(self.reward)
        ended = ended[:envs]
        reward = self.reward + reward[:envs]
        violated = self.violated | ~(harm[:envs] <= 0)
        outcome = torch.stack([torch.ones_like(reward), reward, 100.0 * ~violated])
        self.totals.add_(outcome * (ended & self.whole))
        self.whole.logical_or_(ended)
        self.reward.copy_(reward * ~ended)
        self.violated.copy_(violated & ~ended)

    def drain(self) -> dict[str, float]:
        count, reward, safety = self.totals.sum(1).tolist()
        self.totals.zero_()
        return {"train/reward": reward / count, "train/safety": safety / count} if count else {}
