"""Copies a teacher into the policy, on the states that the policy itself reaches (DAgger)."""

from collections.abc import Callable

import torch
from torch import Tensor

from faith.envs.base import Env
from faith.learning.agent import Policy
from faith.learning.config import DistillationConfig
from faith.learning.optimiser import Adam

Teacher = Callable[[Tensor], Tensor]
"""From observations to actions."""
TEACHER_DRIVES = 0.2
"""Share of the rounds, at the start, which also set the policy's normaliser."""


@torch.no_grad()
def _visit(env: Env, driver: Teacher, noise: Tensor, steps: int) -> tuple[Tensor, int]:
    visited, violations = [], 0
    for _ in range(steps):
        visited.append(env.observe()[0].clone())
        action = driver(visited[-1])
        step = env.step((action + noise * torch.randn_like(action)).clamp(-1, 1))
        violations += int((step.harm > 0).sum())
    return torch.cat(visited), violations


def distil(policy: Policy, env: Env, teacher: Teacher, config: DistillationConfig) -> int:
    """Returns how many of its steps ended in a violation."""
    noise, size = policy.log_std.detach().exp(), config.steps * env.num_envs
    optimiser = Adam(policy.mean.parameters(), config.learning_rate, precondition=True)
    optimiser.to(noise.device)
    seen = noise.new_empty(config.rounds * size, env.obs_size)
    taught = noise.new_empty(config.rounds * size, env.action_size)
    env.reset(stagger=True)
    violations = 0
    for index in range(config.rounds):
        guided, new = (
            index <= TEACHER_DRIVES * config.rounds,
            slice(index * size, (index + 1) * size),
        )
        seen[new], violated = _visit(env, teacher if guided else policy, noise, config.steps)
        violations += violated
        taught[new] = teacher(seen[new])
        if guided:
            policy.normaliser.update(seen[new])
        optimiser.anneal(index / config.rounds)
        optimiser.refresh_bases()
        for _ in range(config.updates):
            rows = torch.randint(new.stop, (config.batch_size,), device=seen.device)
            error = policy.mean(policy.normaliser(seen[rows])) - taught[rows]
            # Not squared: what the teacher does once it has fallen should not dominate.
            optimiser.minimise(error.norm(dim=-1).mean())
    return violations
