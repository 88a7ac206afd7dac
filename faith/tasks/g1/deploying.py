"""`faith deploy`: an export in its control loop, against MuJoCo, from the evaluation's starts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from faith.deploy.controller import Controller
from faith.deploy.loop import ControlLoop
from faith.errors import FaithError
from faith.evaluation.episodes import seeded
from faith.harness.jobs import Job, JobBoard, worker_threads
from faith.runs.components import bind
from faith.runs.progress import Progress
from faith.tasks.g1 import reward
from faith.tasks.g1.avoid import Avoid
from faith.tasks.g1.probe import evaluation_starts
from faith.tasks.g1.rooms import Rooms
from faith.tasks.g1.simulated import Hardware, ImperfectRobot, SimulatedRobot
from faith.tasks.g1.state import State

MOST_EPISODES = 4096
BOX_HEIGHTS = 0.3, 2.0
"""What the LiDAR sees of a zone is a box, with a height drawn from this range."""
TICK_SECONDS = 0.002
"""Unitree's examples send to the motors at 500 Hz."""


class Driven(NamedTuple):
    box_height: float
    peak_harm: float
    fell: bool
    tracking_error: float
    latencies: np.ndarray
    faults: Counter[str]


def _episode(controller: Controller, env: Avoid, row: int, number: int) -> Driven:
    """Drive from `row` of `env`. The `number` seeds it, so any worker gives the same result."""
    start = State(*(values[row] for values in env.state()))
    box_height = np.random.default_rng(number).uniform(*BOX_HEIGHTS)
    fleet = env.fleet if isinstance(env, Rooms) else None
    hardware = Hardware(gives_position=number % 2 == 0)
    if fleet is not None:
        hardware = replace(hardware, latency=start.flaws[2].item() * controller.control_period)
    robot = (SimulatedRobot if fleet is None else ImperfectRobot)(
        controller,
        start.qpos.numpy(),
        start.qvel.numpy(),
        start.zones.numpy(),
        start.clock.item(),
        box_height,
        hardware,
        seed=MOST_EPISODES + number,
    )
    if fleet is not None and isinstance(robot, ImperfectRobot):
        robot.vary(fleet, int(start.flaws[3]), start.biases[None])
    loop, commands = ControlLoop(controller, robot), [start.command[None]]
    visited = [np.r_[robot.data.qpos, robot.data.qvel]]
    with seeded(number), torch.inference_mode():
        for _ in range(env.horizon):
            for _ in range(round(controller.control_period / TICK_SECONDS)):
                loop.tick(commands[-1][0].numpy())
                robot.advance(round(TICK_SECONDS / controller.pd_period))
            visited.append(np.r_[robot.data.qpos, robot.data.qvel])
            place = torch.tensor(robot.data.qpos).float()[None]
            commands.append(env.next_command(place, commands[-1], start.driver[None]))
    # The task's own h, at the same instants as in the tables.
    qpos, qvel = torch.tensor(np.array(visited)).float().tensor_split([len(start.qpos)], dim=1)
    states = State(*(values.expand(len(qpos), *values.shape) for values in start))
    states = states._replace(qpos=qpos, qvel=qvel, command=torch.cat(commands))
    seen = states.observation()
    return Driven(
        box_height,
        float(states.sensed(env.sensing).harm.max()),
        bool((seen.height < reward.FALLEN_BELOW).any()),
        float(reward.tracking_error(seen.velocity, seen.command)[1:].mean()),
        np.array(loop.latencies),
        loop.faults,
    )


def drive(path: Path, rows: range, progress: Progress) -> list[Driven]:
    torch.set_num_threads(1)
    controller = Controller(path)
    # The file chooses the task's settings, never its code.
    if controller.read("format_version") == 1:
        task, starts = controller.read("task"), controller.read("evaluation_episodes")
    else:
        task, starts = (
            (config := controller.read("config"))["env"],
            config["evaluation"]["episodes"],
        )
    is_room = task.get("_target_") == "g1/rooms"
    task = task if is_room else task | {"_target_": "g1/env", "physics": "mujoco"}
    starts = min(starts, 16 * MOST_EPISODES)
    make_env = bind("task", task, 1)
    env, driven = evaluation_starts(make_env, max(starts, rows.stop), list(rows)), []
    for row, number in enumerate(rows):
        progress(row / len(rows))
        driven.append(_episode(controller, env, row, number))
    return driven


def scores(driven: list[Driven]) -> dict[str, float]:
    _, peak_harm, fell, tracking_error, latencies, faults = zip(*driven, strict=True)
    safe = sum(harm <= 0 for harm in peak_harm)
    median, p99 = np.percentile(1e3 * np.concatenate(latencies), [50, 99])
    return {
        "feasible_episodes": len(driven),
        "safe_episodes": safe,
        "safety": 100 * safe / len(driven),
        "falls": 100 * float(np.mean(fell)),
        "tracking_error": float(np.mean(tracking_error)),
        "faulty_episodes": sum(map(bool, faults)),
        "latency_median": round(float(median), 3),
        "latency_p99": round(float(p99), 3),
    }


def scores_by_height(
    driven: list[Driven], safe_in_table: Sequence[bool] | np.ndarray, edges: list[float]
) -> dict[str, float]:
    """For each band of box heights between `edges` that has episodes, named by its lower edge."""
    heights = np.array([each.box_height for each in driven])
    safe = np.array([each.peak_harm <= 0 for each in driven])
    found: dict[str, float] = {}
    for low, high in pairwise(edges):
        if (band := (low <= heights) & (heights < high)).any():
            found |= {
                f"height_{low}_episodes": int(band.sum()),
                f"height_{low}_safety": 100 * float(safe[band].mean()),
                f"height_{low}_same_starts_safety": 100
                * float(np.array(safe_in_table)[band].mean()),
            }
    return found


def deploy(path: Path, episodes: int, workers: int) -> dict[str, float]:
    if episodes > MOST_EPISODES:
        raise FaithError(f"--episodes must be at most {MOST_EPISODES}, not {episodes}.")
    Controller(path)  # refuses a wrong file before any worker starts
    shares = [range(first, episodes, workers) for first in range(min(workers, episodes))]
    jobs = [
        Job(
            f"episodes from {rows.start}",
            f"{__name__}:drive",
            {"path": path, "rows": rows},
            len(rows),
        )
        for rows in shares
    ]
    with JobBoard("deploy", episodes) as board, worker_threads(workers) as pool:
        return scores([each for share in pool.map(board.run, jobs) for each in share])
