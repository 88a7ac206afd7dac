"""PPO on Gymnasium environments against Stable-Baselines3, with the same networks and batch.

Both may use every core. Stable-Baselines3 runs in each of its set-ups, and the best one counts.
The last rows are our batched ports of the same robots, which the registry's tasks train in.
"""

from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import gymnasium
import peers
import psutil
import torch
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv
from tabulate import tabulate
from timing import UNTIL_EXIT, ours, seconds_per_iteration

import faith
from faith.harness.registry.rows import Registry
from faith.learning.accelerate import Accelerator
from faith.machine import cores
from faith.runs import building

PLAIN = {"ppo": {"activation": "tanh", "bounds_weight": 0, "precondition": False}}
GYMNASIUM = "Pendulum-v1", "Reacher-v5", "Hopper-v5", "HalfCheetah-v5"
PORTS = {"Hopper-v5": "benchmark/hopper", "HalfCheetah-v5": "benchmark/half-cheetah"}
ITERATIONS = 2
make = partial(gymnasium.make, disable_env_checker=True)


def stepping(problem, config):
    env = building.env_maker(config.env, problem)(config.num_envs)
    UNTIL_EXIT.callback(env.close)
    env.reset(stagger=True)

    def step(iterations):
        for _ in range(iterations * config.rollout_steps):
            env.step(2 * torch.rand(env.num_envs, env.action_size) - 1)

    return step


def peer(config, name, vector, copies):
    steps = config.num_envs * config.rollout_steps // copies
    env = vector([partial(make, name)] * copies)
    UNTIL_EXIT.callback(env.close)
    return peers.stable_baselines3(replace(config, num_envs=copies, rollout_steps=steps), env)


@contextmanager
def one_core():
    """A port that is made here starts no threads."""
    process = psutil.Process()
    allowed = process.cpu_affinity()
    process.cpu_affinity(allowed[:1])
    yield
    process.cpu_affinity(allowed)


def compare(name, port=None):
    shared = None if port else faith.Problem(name, lambda obs: obs[0] - 0.5, workers=cores())
    alone = shared and replace(shared, workers=1)
    config = Registry().compose(["env/gymnasium", "method/ppo"], PLAIN)
    config = replace(config, env={"_target_": port}) if port else config
    replaying = partial(Accelerator, enabled=False, replay=True)  # as `faith.train` does
    with one_core():
        stepping_alone, ours_alone = stepping(alone, config), ours(config, replaying(), alone)
    learners = {
        "Stepping, one core": stepping_alone,
        "Stepping": stepping(shared, config),
        "Our PPO, one core": ours_alone,
        "Our PPO": ours(config, replaying(), shared),
        "SB3, in turn": peer(config, name, DummyVecEnv, config.num_envs),
        "SB3, 8 processes": peer(config, name, partial(SubprocVecEnv, start_method="fork"), 8),
    }
    seconds = seconds_per_iteration(learners, ITERATIONS)
    UNTIL_EXIT.close()
    steps = config.num_envs * config.rollout_steps
    best_peer = min(time for learner, time in seconds.items() if learner.startswith("SB3"))
    return {
        "": port or name,
        **{learner: f"{steps / time:,.0f}" for learner, time in seconds.items()},
        "Stepping's speed-up": f"{seconds['Stepping, one core'] / seconds['Stepping']:.2f}",
        "Ratio to SB3": f"{best_peer / seconds['Our PPO']:.2f}",
    }


if __name__ == "__main__":
    rows = [compare(name) for name in GYMNASIUM] + [compare(*each) for each in PORTS.items()]
    print(tabulate(rows, "keys", "pipe", disable_numparse=True), end="\n\n")
