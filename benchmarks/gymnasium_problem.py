"""PPO on Gymnasium environments against Stable-Baselines3, with the same networks and batch."""

import peers
from stable_baselines3.common.vec_env import DummyVecEnv
from tabulate import tabulate
from timing import ours, seconds_per_iteration

import faith
from faith.harness.registry.rows import Registry
from faith.learning.accelerate import Accelerator

SIZES = {"num_envs": 32, "rollout_steps": 16, "ppo": {"activation": "tanh", "bounds_weight": 0}}


def bare(problem, config):
    envs = [problem.make() for _ in range(config.num_envs)]
    action = 0.1 * envs[0].action_space.sample()

    def step(iterations):
        for env in envs:
            env.reset()
            for _ in range(iterations * config.rollout_steps):
                env.step(action)

    return step


def compare(name):
    problem, registry = faith.Problem(name, lambda obs: obs[0] - 0.5), Registry()
    plain = registry.compose(
        ["env/gymnasium", "method/ppo"], SIZES, {"ppo": {"precondition": False}}
    )
    whole = registry.compose(["env/gymnasium", "method/faith"], SIZES, {"ppo": {"start": 0}})
    learners = {
        "Our PPO": ours(plain, Accelerator(), problem),
        "Stable-Baselines3": peers.stable_baselines3(
            plain, DummyVecEnv([problem.make] * plain.num_envs)
        ),
        "The environment alone": bare(problem, plain),
        "FAITH": ours(whole, Accelerator(), problem),
    }
    seconds, steps = seconds_per_iteration(learners, 20), plain.num_envs * plain.rollout_steps
    rates = {learner: f"{steps / time:,.0f}" for learner, time in seconds.items()}
    return {"": name, **rates, "Ratio": f"{seconds['Stable-Baselines3'] / seconds['Our PPO']:.2f}"}


if __name__ == "__main__":
    rows = [compare(name) for name in ("Pendulum-v1", "Reacher-v5", "HalfCheetah-v5")]
    print(tabulate(rows, "keys", "pipe", disable_numparse=True), end="\n\n")
