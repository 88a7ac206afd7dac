"""A `Problem` as a batched environment."""

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from torch import Tensor, nn

from faith.envs.base import Env, Gauge, Step
from faith.envs.gym import workers
from faith.envs.gym.batch import Batch, States
from faith.envs.gym.copies import Singles, Vector, open_copies
from faith.envs.gym.problem import Problem
from faith.envs.gym.soundness import is_self_contained, require_sound
from faith.envs.gym.spaces import Spaces
from faith.envs.stock.proxy import is_stock, stock_harm
from faith.errors import FaithError
from faith.machine import cores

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
        self._batch: Batch | None = None
        self._closing = ExitStack()

    def _open(self, closing: ExitStack) -> Batch:
        problem, resources = self.problem, workers.outside_resources()
        if (problem.workers or 1) > 1 and (problem.copies or not workers.can_fork()):
            raise FaithError(
                "workers above 1 needs Linux, a process that may have children, no JAX or "
                "TensorFlow, and an environment that is not a vector one."
            )
        copies = open_copies(problem, self.num_envs, closing)
        if problem.harm is not stock_harm:  # which is known to be sound, and whose resets are slow
            require_sound(copies, self.spaces)
        may_share = not problem.copies and problem.workers != 1 and workers.can_fork()
        if not (may_share and isinstance(copies, Singles)):
            return Batch(copies, self.spaces)
        # A fork cannot take Safety-Gymnasium's copies over later: they are in another process.
        processes = problem.workers or (cores() if is_stock(problem.env) else None)
        if not processes and not (
            workers.outside_resources() == resources and is_self_contained(copies, self.spaces)
        ):
            return Batch(copies, self.spaces)
        closing.callback((shared := workers.SharedBatch(copies, self.spaces, processes)).close)
        return shared

    @property
    def batch(self) -> Batch:
        """Opened at the first reset: many callers want only the sizes."""
        if self._batch is None:
            with ExitStack() as closing:
                self._batch, self._closing = self._open(closing), closing.pop_all()
        return self._batch

    @property
    def copies(self) -> Singles | Vector:
        return self.batch.copies

    def close(self) -> None:
        self._batch = None
        self._closing.close()

    def interface(self) -> Spaces:
        return self.spaces

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.obs.device)

    def _begin(self, rows: np.ndarray, starts: States) -> None:
        self.steps[rows], self.start_harm[rows] = 0, starts.harm
        self.obs[rows], self.harm[rows] = map(self._tensor, starts)

    def start(self, seeds: Sequence[int]) -> None:
        """New episodes, one a seed. A vector environment counts on from the first."""
        self._begin(np.arange(self.num_envs), self.batch.reset(seeds))

    def reset(self, stagger: bool = False) -> None:
        first = int(torch.randint(2**31, (), device="cpu"))
        self.start(range(first, first + self.num_envs))
        # A vector environment may be unable to cut one episode short.
        latest = self.horizon if stagger and isinstance(self.copies, Singles) else 1
        self.steps = torch.randint(latest, (self.num_envs,), device="cpu").numpy()

    def observe(self) -> tuple[Tensor, Tensor]:
        return self.obs, self.harm

    def step(self, action: Tensor) -> Step:
        obs, harm, reward, terminated, truncated, said = self.batch.step(self.spaces.to_env(action))
        self.steps += 1
        truncated = truncated | (self.steps >= self.horizon)
        if isinstance(self.copies, Singles) or self.copies.mode is not AutoresetMode.SAME_STEP:
            truncated |= harm > self.harm_limit
        ended = terminated | truncated
        success = ended & (said == 1)
        if self.readings or not np.isnan(said).all():
            self.readings = {"success": Gauge(100.0 * self._tensor(success), peak=True)}
        if self.problem.termination_is_violation:
            # As far outside as the episode began inside, whatever the units of h.
            depth = np.maximum(abs(self.start_harm), abs(harm)).clip(min=LEAST_HARM)
            harm = np.where(terminated & ~success, depth, harm)
        step = Step(*map(self._tensor, (obs, reward, harm, terminated, truncated)))
        self.obs.copy_(step.obs)
        self.harm.copy_(step.harm)
        if len(rows := np.flatnonzero(ended)):
            self._begin(rows, self.batch.restart(rows))
        return step

    def gauges(self) -> dict[str, Gauge]:
        return self.readings


def safety_value(env: Adapter, starts: Tensor) -> Tensor:
    """The sign of V*_h at each start, as ±∞, from the problem's `feasible`."""
    is_feasible = env.problem.feasible or (lambda _: True)
    feasible = torch.tensor([bool(is_feasible(obs)) for obs in env.spaces.unflat(starts)])
    return torch.where(feasible, -torch.inf, torch.inf)
