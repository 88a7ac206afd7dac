"""A `Problem` as a batched environment."""

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from torch import Tensor, nn

from faith.envs.base import Env, Gauge, Step
from faith.envs.gym.copies import Seen, Singles, Vector, open_copies
from faith.envs.gym.problem import Problem
from faith.envs.gym.soundness import require_sound
from faith.envs.gym.spaces import Spaces
from faith.errors import FaithError

LEAST_HARM = 1e-30


class Adapter(Env):
    restorable = False

    def __init__(self, problem: Problem, num_envs: int) -> None:
        super().__init__(num_envs)
        self.problem, self.spaces, self.horizon = problem, Spaces(problem), problem.steps
        self.obs_size, self.action_size = self.spaces.obs_size, len(self.spaces.low)
        self.fixed_copies = problem.copies
        self.obs = nn.Buffer(torch.zeros(num_envs, self.obs_size))
        self.harm = nn.Buffer(torch.zeros(num_envs))
        self.steps, self.start_harm = np.zeros(num_envs, int), np.zeros(num_envs, np.float32)
        self.readings: dict[str, Gauge] = {}
        self._copies: Singles | Vector | None = None
        self._closing = ExitStack()

    @property
    def copies(self) -> Singles | Vector:
        """Opened at the first reset: many callers want only the sizes."""
        if self._copies is None:
            with ExitStack() as closing:
                copies = open_copies(self.problem, self.num_envs, closing)
                require_sound(copies, self.spaces)
                self._copies, self._closing = copies, closing.pop_all()
        return self._copies

    def close(self) -> None:
        self._copies = None
        self._closing.close()

    def interface(self) -> Spaces:
        return self.spaces

    def _flat(self, seen: list[Seen]) -> Tensor:
        return self.spaces.flat([each.obs for each in seen]).to(self.obs.device)

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.obs.device)

    def _begin(self, rows: np.ndarray, seen: list[Seen]) -> None:
        self.steps[rows], self.start_harm[rows] = 0, [each.harm for each in seen]
        self.obs[rows], self.harm[rows] = self._flat(seen), self._tensor(self.start_harm[rows])

    def start(self, seeds: Sequence[int]) -> None:
        """New episodes, one a seed. A vector environment counts on from the first."""
        self._begin(np.arange(self.num_envs), self.copies.reset(seeds))

    def reset(self, stagger: bool = False) -> None:
        first = int(torch.randint(2**31, (), device="cpu"))
        self.start(range(first, first + self.num_envs))
        # A vector environment may be unable to cut one episode short.
        latest = self.horizon if stagger and isinstance(self.copies, Singles) else 1
        self.steps = torch.randint(latest, (self.num_envs,), device="cpu").numpy()

    def observe(self) -> tuple[Tensor, Tensor]:
        return self.obs, self.harm

    def step(self, action: Tensor) -> Step:
        stepped = self.copies.step(self.spaces.to_env(action))
        self.steps += 1
        obs, harm = self._flat(stepped.seen), _column([each.harm for each in stepped.seen], "harm")
        terminated = _column(stepped.terminated, "terminated", bool)
        truncated = _column(stepped.truncated, "truncated", bool) | (self.steps >= self.horizon)
        if isinstance(self.copies, Singles) or self.copies.mode is not AutoresetMode.SAME_STEP:
            truncated |= harm > self.harm_limit
        ended, success = terminated | truncated, np.zeros_like(terminated)
        if self.readings or any(each.success is not None for each in stepped.seen):
            success = ended & [bool(each.success) for each in stepped.seen]
            self.readings = {"success": Gauge(100.0 * self._tensor(success), peak=True)}
        if self.problem.termination_is_violation:
            # As far outside as the episode began inside, whatever the units of h.
            depth = np.maximum(abs(self.start_harm), abs(harm)).clip(min=LEAST_HARM)
            harm = np.where(terminated & ~success, depth, harm)
        columns = _column(stepped.reward, "reward"), harm, terminated, truncated
        step = Step(obs, *map(self._tensor, columns))
        self.obs.copy_(obs)
        self.harm.copy_(step.harm)
        if len(rows := np.flatnonzero(ended)):
            self._begin(rows, self.copies.restart(rows))
        return step

    def gauges(self) -> dict[str, Gauge]:
        return self.readings


def _column(values: object, name: str, kind: type = np.float32) -> np.ndarray:
    column: np.ndarray = np.array(values, kind)
    if column.size != len(column):
        raise FaithError(f"{name} must be one value a step, not of shape {column.shape[1:]}.")
    return column.ravel()


def safety_value(env: Adapter, starts: Tensor) -> Tensor:
    """The sign of V*_h at each start, as ±∞, from the problem's `feasible`."""
    is_feasible = env.problem.feasible or (lambda _: True)
    feasible = torch.tensor([bool(is_feasible(obs)) for obs in env.spaces.unflat(starts)])
    return torch.where(feasible, -torch.inf, torch.inf)
