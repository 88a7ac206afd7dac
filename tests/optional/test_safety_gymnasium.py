"""The real Safety-Gymnasium. `make test-stock` runs this."""

import numpy as np
import psutil
import pytest

import faith
from faith.envs.stock.proxy import StockEnv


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
