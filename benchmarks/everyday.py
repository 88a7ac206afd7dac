"""FAITH with no setting but the seed, on the everyday problems.

Each run is added to `data/record/everyday.json`, and one that is there is not repeated. With `show`
it runs nothing. It ends by printing the tables of docs/everyday.md.
"""

import argparse
import os
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from filelock import FileLock
from tabulate import tabulate

import faith
from faith.envs.gym.spaces import Spaces
from faith.harness.record import provenance
from faith.runs import storage
from faith.runs.composing import ExperimentFiles
from faith.tasks.everyday import scoring
from faith.tasks.everyday.problems import HELD_OUT, SYSTEMS

RECORD = Path("data/record/everyday.json")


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


# Each undoes one departure, by settings or by constants under `faith.learning`.
_LITERAL = ExperimentFiles().read("method/literal-faith")
ABLATIONS = {
    "The paper's filter": ({key: _LITERAL[key] for key in ("shield", "safety")}, {}),
    "No check or fallback": (
        {},
        {"checked_filter.CheckedFilter.forward": lambda own, obs, a, _=0: own.corrected(obs, a)},
    ),
    "No reserve": ({"shield": {"reserve": 0}}, {}),
    "h neither bounded nor compressed": (
        {},
        {f"{file}.HARM_LIMIT": 1e3 for file in ("checked_filter", "checked_safety", "trainer")}
        | {"checked_filter.LINEAR_RANGE": 1e3},
    ),
    "A margin that ignores the spread": ({"shield": {"doubling_spread": 1e9}}, {}),
    "δ fixed at its floor": ({"safety": {"margin": 0.01}}, {}),
    "No nearness or motion": ({}, {"checked_safety.UNREST_WEIGHT": 0}),
    "No overshoot": ({}, {"checked_filter.BACKUP_OVERSHOOT": 0}),
    "No lookahead": ({"safety": {"lookahead": 1}}, {}),
    "No stress rollouts": ({"safety": {"backup_rollouts": {"share": 0}}}, {}),
}


def recorded():
    return storage.read_json(RECORD) if RECORD.exists() else {"references": {}, "runs": {}}


def record(section, key, figures):
    with FileLock(RECORD.parents[1] / "everyday.lock"):  # several of these may run side by side
        content = recorded()
        content[section] = dict(sorted((content[section] | {key: figures}).items()))
        storage.write_json(RECORD, content)


def references(name):
    """Rewards on the scored starts."""
    if name not in recorded()["references"]:
        system = SYSTEMS[name]
        found = dict(zip(("idle", "planner"), scoring.references(system), strict=True))
        found |= {"exact filter": scoring.exactly_filtered(system)} if system.safest else {}
        record("references", name, {key: each._asdict() for key, each in found.items()})
    return {key: each["reward"] for key, each in recorded()["references"][name].items()}


@torch.no_grad()
def scores(name, trained):
    """Shares of the planner's gain over idling, and of an exact filter's."""
    system, spaces, rewards = SYSTEMS[name], Spaces(trained.problem), references(name)

    def act(state):
        return spaces.to_env(trained.agent(spaces.flat(system.observe(state).T))).T

    reward, idle = scoring.play(system, act).reward, rewards.pop("idle")
    return {key: (reward - idle) / (best - idle) for key, best in rewards.items()}


def measure(job, name, **settings):
    problem, pilot = PROBLEMS[name]
    began = sum(os.times()[:4])  # with the workers'
    if job == "train":
        trained = faith.train(problem, **settings)
    else:
        trained = faith.learn_filter(problem, pilot, batched=True, **settings)
    seconds = sum(os.times()[:4]) - began
    figures = {k: v for k, v in trained.evaluate().items() if k.startswith(("safety", "reward"))}
    figures |= scores(name, trained) if name in SYSTEMS else {}
    return figures | {"seconds": round(seconds), "commit": provenance.commit()}


def run(job, name, seed):
    for kind, (settings, constants) in (ABLATIONS if job == "ablate" else {job: ({}, {})}).items():
        if (key := f"{kind}/{name}/{seed}") not in recorded()["runs"]:
            with ExitStack() as patches:
                for target, value in constants.items():
                    patches.enter_context(mock.patch(f"faith.learning.{target}", value))
                record("runs", key, measure(job, name, seed=seed, **settings))


def _row(runs, kind, name, columns):
    """A cell has one value a seed, in bold if it is below the column's goal."""
    seeds = {key: run for key, run in runs.items() if key.startswith(f"{kind}/{name}/")}

    def shown(value, form, goal):
        return f"**{value:{form}}**" if value < goal else f"{value:{form}}"

    cells = [
        ", ".join(shown(run[figure], *rest) for run in seeds.values() if figure in run) or "n/a"
        for figure, *rest in columns.values()
    ]
    names = ", ".join(key.rpartition("/")[2] for key in seeds) or "not run"
    return [names, *cells, max((run["seconds"] for run in seeds.values()), default="n/a")]


def tables():
    runs, no_goal = recorded()["runs"], -np.inf
    whole = {
        "Safe, %": ("safety", ".4g", 99.5),
        "Score": ("planner", ".3f", 0.9),
        "Reward": ("reward", ".4g", no_goal),
    }
    alone = {
        "Safe, %: own policy": ("safety", ".4g", 99),
        "Random": ("safety_random", ".4g", 99),
        "Saturated": ("safety_saturated", ".4g", 99),
        "Score": ("planner", ".2f", no_goal),
    }
    beside_exact = alone | {"Of an exact filter": ("exact filter", ".2f", 0.9)}
    names = {name: name + " (held out)" * (name in HELD_OUT) for name in PROBLEMS}
    ablated = {key.split("/")[1] for key in runs if key.split("/")[0] in ABLATIONS}
    variants = {"filter": "The defaults"} | {kind: kind for kind in ABLATIONS}
    layouts = [
        (whole, [(label, "train", name) for name, label in names.items()]),
        (beside_exact, [(label, "filter", name) for name, label in names.items()]),
        (alone, [(f"{n}: {v}", kind, n) for n in sorted(ablated) for kind, v in variants.items()]),
    ]
    return [
        tabulate(
            [[label, *_row(runs, kind, name, columns)] for label, kind, name in rows],
            ["Problem", "Seeds", *columns, "Most CPU seconds"],
            "github",
            disable_numparse=True,
        )
        for columns, rows in layouts
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["train", "filter", "ablate", "show"])
    parser.add_argument("names", nargs="*", default=list(PROBLEMS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    args = parser.parse_args()
    for name in args.names if args.job != "show" else ():
        for seed in args.seeds:
            run(args.job, name, seed)
    print(*tables(), sep="\n\n")
