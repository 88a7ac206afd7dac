"""Deterministic episodes from seeded starts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor

from faith.envs.base import Env
from faith.envs.gym.adapter import Adapter
from faith.errors import NonFiniteError
from faith.learning.agent import Agent, Shield

# Training seeds lie below 2³¹, so no run trains on these starts.
VALIDATION_SEED = 2**31
EVALUATION_SEED = 2**31 + 1
AUDIT_SEED = 2**31 + 2
CALIBRATION_SEED = 2**32 - 1
"""The seed of a first calibration. Later ones count down from it."""
SEED_BLOCK = 128
STATES_AT_ONCE = 4096
"""With many more, a filter's activations outgrow the processor's cache."""


class Moment(NamedTuple):
    """One step of every episode."""

    obs: Tensor
    harm: Tensor
    nominal: Tensor
    action: Tensor
    peak_harm: Tensor  # of this state and the next
    running: Tensor  # false once the episode has ended
    is_first: bool = False


Watcher = Callable[[Moment], None]


class Episodes(NamedTuple):
    start: Tensor  # [N, O]
    reward: Tensor  # [N], summed and undiscounted
    peak_harm: Tensor  # [N], the start and the last state included
    gauges: Mapping[str, Tensor] = {}  # each [N]: the task's, then cost, length and terminated
    ends_safe: Tensor = torch.zeros(
        0, dtype=torch.bool
    )  # [N]: whether h is at most 0 in the last state

    @staticmethod
    def joined(batches: Sequence["Episodes"]) -> "Episodes":
        start, reward, peak_harm, gauges, ends_safe = zip(*batches, strict=True)
        # A batch in which no episode reported success has no such gauge.
        joined = {
            name: torch.cat(
                [each.get(name, 0 * peak) for each, peak in zip(gauges, peak_harm, strict=True)]
            )
            for name in dict.fromkeys(name for each in gauges for name in each)
        }
        columns = torch.cat(start), torch.cat(reward), torch.cat(peak_harm)
        return Episodes(*columns, joined, torch.cat(ends_safe))

    def first(self, count: int) -> "Episodes":
        gauges = {name: values[:count] for name, values in self.gauges.items()}
        columns = self.start[:count], self.reward[:count], self.peak_harm[:count]
        return Episodes(*columns, gauges, self.ends_safe[:count])


def _shielded(shield: Shield, obs: Tensor, nominal: Tensor, harm: Tensor) -> Tensor:
    if not shield.stateless:
        return shield(obs, nominal, harm)
    parts = (each.split(STATES_AT_ONCE) for each in (obs, nominal, harm))
    return torch.cat(list(map(shield, *parts)))


@torch.no_grad()
def play(env: Env, agent: Agent, watch: Watcher | None = None) -> Episodes:
    """One episode in each environment, from the states they are in."""
    start, peak = (tensor.clone() for tensor in env.observe())
    total = torch.zeros_like(peak, dtype=torch.float64)
    running = torch.ones_like(peak, dtype=torch.bool)
    steps, cost, terminated = (torch.zeros_like(peak) for _ in range(3))
    ends_safe = peak <= 0
    gauges: dict[str, Tensor] = {}
    agent.shield.begin(start)
    for index in range(env.horizon):
        obs, harm = (tensor.clone() for tensor in env.observe())
        nominal = agent.nominal(obs)
        action = _shielded(agent.shield, obs, nominal, harm)
        step = env.step(action)
        worst = torch.maximum(harm, step.harm)
        if watch:
            watch(Moment(obs, harm, nominal, action, worst, running, index == 0))
        total += torch.where(running, step.reward, 0)
        peak = torch.where(running, torch.maximum(peak, worst), peak)
        ends_safe = torch.where(running, step.harm <= 0, ends_safe)
        steps += running
        cost += running & (step.harm > 0)
        terminated += 100 * (running & step.terminated)
        for name, gauge in env.gauges().items():
            last = gauges.setdefault(name, gauge.value * running)
            new = (
                torch.maximum(last, gauge.value)
                if gauge.peak
                else last.lerp(gauge.value, 1 / steps)
            )
            last.copy_(torch.where(running, new, last))
        running = running & ~(step.terminated | step.truncated)
        if not running.any():
            break
    for name, values in (("harm", peak), ("reward", total)):
        if not values.isfinite().all():
            raise NonFiniteError(f"NaN or infinity in the {name} of an evaluation episode")
    counts = {"cost": cost, "length": steps, "terminated": terminated}
    return Episodes(start, total, peak, gauges | counts, ends_safe)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Leaves the caller's random stream as it was."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        yield


@contextmanager
def seeded_starts(env: Env, seed: int) -> Iterator[None]:
    """Reset to the starts that `seed` names."""
    with seeded(seed):
        env.reset()
        yield


def run_episodes(env: Env, agent: Agent, seed: int, watch: Watcher | None = None) -> Episodes:
    with seeded_starts(env, seed):
        return play(env, agent, watch)


def episode_seeds(seed: int, count: int, block: int) -> list[int]:
    """At least `count` seeds for a Gymnasium environment's starts, in runs of `block`."""
    with seeded(seed):
        further = torch.randint(2**31, 2**32, ((count - 1) // block,)).tolist()
    seeds: list[int] = []
    for each in (seed, *further):
        with seeded(each):
            first = int(torch.randint(2**31, ()))
        seeds += range(first, first + block)
    return seeds


def run_in_turns(
    env: Adapter, agent: Agent, count: int, seed: int, watch: Watcher | None = None
) -> Episodes:
    """`count` episodes, in as many batches as that takes. `num_envs` does not change the starts."""
    width, batches = env.num_envs, []
    seeds = episode_seeds(seed, count + width, env.fixed_copies or SEED_BLOCK)
    with seeded(seed):
        for first in range(0, count, width):
            env.start(seeds[first : first + width])
            batches.append(play(env, agent, watch))
    return Episodes.joined(batches).first(count)
