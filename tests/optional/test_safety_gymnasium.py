"""The real Safety-Gymnasium. `make test-stock` runs this."""

import numpy as np
import psutil
import pytest
import torch

import faith
from faith.envs.stock.proxy import StockEnv
from faith.harness.registry.rows import Registry
from faith.runs import building
from faith.tasks.benchmark import STOCK_IDS, point_goal, point_robot, point_sensing


@pytest.mark.parametrize(
    "name",
    [f"Safety{robot}Velocity-v1" for robot in ("Hopper", "Swimmer", "Ant")]
    + ["SafetyPointCircle1-v0", "SafetyPointGoal1-v0"],
)
def test_h_is_positive_exactly_where_the_cost_is(name):
    random, signs = np.random.default_rng(0), set()
    with StockEnv(name) as env:
        assert env.reset(seed=0)[1]["h"] < 0
        for step in range(60_000):
            if step % (4 if "Ant" in name else 40) == 0:
                action = random.choice([-1.0, 1.0], env.action_space.shape)
            *_, terminated, truncated, info = env.step(action)
            assert (info["h"] > 0) == (info["cost"] > 0)
            signs.add(info["h"] > 0)
            if len(signs) == 2 and step > 500:
                break
            if terminated or truncated:
                env.reset()
    assert len(signs) == 2


def test_training_there_does_not_depend_on_the_workers_and_leaves_nothing_running():
    brief = {"iterations": 3, "num_envs": 4, "rollout_steps": 32}
    brief |= {"evaluation": {"validation_episodes": 2, "episodes": 4}}
    first, second = (
        faith.train(faith.Problem("SafetyHopperVelocity-v1", workers=count), **brief).evaluate()
        for count in (1, 2)
    )
    assert first == second and not psutil.Process().children(recursive=True)


@pytest.mark.parametrize("task", ["hopper", "half-cheetah", "walker2d", "ant", "swimmer"])
def test_a_velocity_port_moves_as_the_stock_task_does(task):
    port = building.make_env(Registry().resolve(f"{task}/faith"), 1)
    random, unseen = np.random.default_rng(0), port.robot.unseen_positions
    with StockEnv(STOCK_IDS[task]) as stock:
        for seed in range(20):
            port.reset()
            start = torch.tensor(stock.reset(seed=seed)[0])
            port.qpos[0, unseen:], port.qvel[0] = start.tensor_split([-port.model.nv])
            # Only a few steps: contacts amplify the difference between MuJoCo's versions.
            for action in random.uniform(-1, 1, (2, port.action_size)):
                step, real = port.step(torch.tensor(action)[None]), stock.step(action)
                assert float(step.reward) == pytest.approx(real[1], abs=0.02)
                assert float(step.harm) == pytest.approx(real[4]["h"], abs=0.02)
                assert step.terminated == real[2]


@pytest.mark.parametrize("seed", range(4))
def test_the_point_robot_moves_as_the_stock_one_does(seed):
    """The turning motor chatters, which amplifies rounding from step to step."""
    random, state = np.random.default_rng(seed), torch.zeros(1, 6, dtype=torch.float64)
    with StockEnv(STOCK_IDS["point-goal"]) as stock:
        stock.reset(seed=seed)
        for step, action in enumerate(random.uniform(-1, 1, (5, 2)).repeat(6, axis=0) * (0.1, 1)):
            obs = stock.step(action)[0]
            state = point_robot.advance(state, torch.tensor(action)[None])
            _, _, heading, vx, vy, _ = state[0]
            moved = list(map(float, point_robot.into_frame(vx, vy, heading)))
            assert moved == pytest.approx(obs[3:5], abs=1e-7 if step < 6 else 0.02)


def test_point_goals_lidar_is_the_stock_one():
    with StockEnv(STOCK_IDS["point-goal"]) as stock:
        obs, info = stock.reset(seed=1)
    features = point_sensing.PointInterface().features(torch.tensor(obs)[None].float())[0]
    distance, cos, sin = features[2:5, None, None]
    assert point_sensing.lidar(distance * cos, distance * sin)[0].tolist() == pytest.approx(
        obs[12:28], abs=1e-4
    )
    assert point_goal.HAZARD_RADIUS - float(features[21]) == pytest.approx(info["h"], abs=1e-5)
