"""FAITH with no setting but the seed: `python benchmarks/everyday.py train|filter [NAME ...]`."""

import argparse
import time

import numpy as np
import torch

import faith
from faith.envs.gym.spaces import Spaces
from faith.tasks.everyday import scoring
from faith.tasks.everyday.problems import SYSTEMS


def swing_pendulum(obs):
    cos, sin, rate = obs.T
    spare_energy = rate**2 / 2 + 15 * (cos - 1)
    return np.where(cos > 0.85, -10 * sin - 2 * rate, -rate * spare_energy).clip(-2, 2)[:, None]


def reach(obs):
    """A spring from the fingertip to the target."""
    offset, elbow = obs[:, 8] + 1j * obs[:, 9], 0.1 * (obs[:, 0] + 1j * obs[:, 2])
    tip = obs[:, 4] + 1j * obs[:, 5] + offset
    torque = -(np.stack([tip, tip - elbow], 1).conj() * offset[:, None]).imag
    return (20 * torque - 0.04 * obs[:, 6:8]).clip(-1, 1)


PROBLEMS = {
    name: (system.problem(), lambda obs, system=system: system.pilot(obs.T).T)
    for name, system in SYSTEMS.items()
} | {
    "pendulum": (faith.Problem("Pendulum-v1", lambda obs: abs(obs[2]) - 6.0), swing_pendulum),
    "reacher": (faith.Problem("Reacher-v5", lambda obs: abs(obs[5] + obs[9]) - 0.1), reach),
}


@torch.no_grad()
def score(system, trained):
    spaces = Spaces(trained.problem)

    def act(state):
        return spaces.to_env(trained.agent(spaces.flat(system.observe(state).T))).T

    return scoring.score(system, scoring.play(system, act).reward)


def measure(job, name, **settings):
    problem, pilot = PROBLEMS[name]
    began = time.process_time()
    if job == "train":
        trained = faith.train(problem, **settings)
    else:
        trained = faith.learn_filter(problem, pilot, batched=True, **settings)
    seconds = time.process_time() - began
    figures = {k: v for k, v in trained.evaluate().items() if k.startswith(("safety", "reward"))}
    if name in SYSTEMS:
        figures["score"] = score(SYSTEMS[name], trained)
    return trained, figures | {"seconds": seconds}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["train", "filter"])
    parser.add_argument("names", nargs="*", default=list(PROBLEMS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    args = parser.parse_args()
    for name in args.names:
        for seed in args.seeds:
            figures = measure(args.job, name, seed=seed)[1]
            print(name, f"seed {seed}", *(f"{k} {v:.2f}" for k, v in figures.items()), sep=", ")
