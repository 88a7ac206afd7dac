"""A `Problem` as a batched environment."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from faith.envs.base import Env, Step
from faith.envs.gym.copies import Seen, Singles, Vector
from faith.envs.gym.problem import Problem
from faith.envs.gym.spaces import Spaces
from faith.errors import FaithError


class Adapter(Env):
    restorable = False

    def __init__(self, problem: Problem, num_envs: int) -> None:
        super().__init__(num_envs)
        self.problem, self.spaces, self.horizon = problem, Spaces(problem), problem.steps
        self.obs_size, self.action_size = self.spaces.obs_size, len(self.spaces.low)
        self.fixed_copies = problem.copies
        self.obs = nn.Buffer(torch.zeros(num_envs, self.obs_size))
        self.harm = nn.Buffer(torch.zeros(num_envs))
        self.steps = np.zeros(num_envs, int)

    @cached_property
    def copies(self) -> Singles | Vector:
        """Made at the first reset: many callers want only the sizes."""
        if not self.problem.is_vector:
            return Singles(self.problem, self.num_envs)
        if (copies := self.problem.copies) != self.num_envs:
            raise FaithError(f"The vector environment has {copies} copies: set num_envs={copies}.")
        return Vector(self.problem)

    def interface(self) -> Spaces:
        return self.spaces

    def _tensors(self, seen: list[Seen]) -> tuple[Tensor, Tensor]:
        observations, harm = zip(*seen, strict=True)
        return self.spaces.flat(observations).to(self.obs.device), self._column(harm, "harm")

    def _column(self, values: object, name: str, kind: type = np.float32) -> Tensor:
        column: np.ndarray = np.array(values, kind)
        if column.size != len(column):
            raise FaithError(f"{name} must be one value a step, not of shape {column.shape[1:]}.")
        return torch.from_numpy(column.ravel()).to(self.obs.device)

    def reset(self, stagger: bool = False) -> None:
        obs, harm = self._tensors(self.copies.reset(int(torch.randint(2**31, (), device="cpu"))))
        self.obs.copy_(obs)
        self.harm.copy_(harm)
        # A vector environment may be unable to cut one episode short.
        latest = self.horizon if stagger and not self.problem.is_vector else 1
        self.steps = torch.randint(latest, (self.num_envs,), device="cpu").numpy()

    def observe(self) -> tuple[Tensor, Tensor]:
        return self.obs, self.harm

    def step(self, action: Tensor) -> Step:
        stepped = self.copies.step(self.spaces.to_env(action))
        obs, harm = self._tensors(stepped.seen)
        self.obs.copy_(obs)
        self.harm.copy_(harm)
        self.steps += 1
        terminated = self._column(stepped.terminated, "terminated", bool)
        truncated = self._column(stepped.truncated, "truncated", bool)
        truncated |= self._column(self.steps >= self.horizon, "the clock", bool)
        if len(rows := np.flatnonzero((terminated | truncated).cpu().numpy())):
            self.obs[rows], self.harm[rows] = self._tensors(self.copies.restart(rows))
            self.steps[rows] = 0
        return Step(obs, self._column(stepped.reward, "reward"), harm, terminated, truncated)


def safety_value(env: Adapter, starts: Tensor) -> Tensor:
    """Only its sign is known, and only if the problem says which starts are feasible."""
    is_feasible = env.problem.feasible or (lambda _: True)
    feasible = torch.tensor([bool(is_feasible(obs)) for obs in env.spaces.unflat(starts)])
    return torch.where(feasible, -torch.inf, torch.inf)
