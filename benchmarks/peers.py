"""Stable-Baselines3, rsl_rl and rejax on a batched double integrator, set up like our PPO."""

import contextlib
import io
import json
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from subprocess import PIPE
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from rsl_rl.runners import OnPolicyRunner
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv
from tensordict import TensorDict

from faith.runs.config import Experiment
from faith.tasks.di.env import DoubleIntegrator

Learn = Callable[[int], object]
"""Trains for that many iterations."""
REJAX_PYTHON = Path(__file__).parents[1] / ".venv-rejax/bin/python"


class NumpyDoubleIntegrator(VecEnv):
    """In NumPy, so that Stable-Baselines3 pays for no conversion from torch."""

    def __init__(self, num_envs: int, dt: float, horizon: int) -> None:
        self.dt, self.horizon, self.random = dt, horizon, np.random.default_rng(0)
        super().__init__(num_envs, Box(-np.inf, np.inf, (2,)), Box(-1, 1, (1,)))
        self.no_news: list[dict[str, Any]] = [{} for _ in range(num_envs)]

    def reset(self) -> np.ndarray:
        self.clock = 0
        self.state = self.random.uniform(-1, 1, (self.num_envs, 2)).astype(np.float32)
        return self.state

    def step_async(self, actions: np.ndarray) -> None:
        self.push = actions[:, 0] * self.dt

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        position, velocity = self.state.T
        reward = -np.abs(np.abs(position) - 2)
        moved = position + (velocity + self.push / 2) * self.dt
        self.state = np.stack([moved, velocity + self.push], axis=1)
        self.clock += 1
        ended = np.full(self.num_envs, self.clock == self.horizon)
        # It bootstraps time limits one environment at a time; it is spared that cost here.
        return self.reset() if ended[0] else self.state, reward, ended, self.no_news

    def get_attr(self, *_: Any, **__: Any) -> list[None]:
        return [None] * self.num_envs

    def _unused(self, *_: Any, **__: Any) -> None:
        raise NotImplementedError

    close = set_attr = env_method = env_is_wrapped = _unused


def stable_baselines3(config: Experiment, env: VecEnv | None = None) -> Learn:
    model = PPO(
        "MlpPolicy",
        env or NumpyDoubleIntegrator(config.num_envs, config.env["dt"], config.env["horizon"]),
        n_steps=config.rollout_steps,
        batch_size=config.num_envs * config.rollout_steps // config.ppo.minibatches,
        n_epochs=config.ppo.epochs,
        policy_kwargs={"net_arch": config.ppo.hidden, "activation_fn": torch.nn.Tanh},
        device=config.device,
    )
    steps = config.num_envs * config.rollout_steps
    return lambda iterations: model.learn(iterations * steps, reset_num_timesteps=False)


class TensorDictDoubleIntegrator:
    """Our environment behind rsl_rl's interface."""

    num_actions = 1

    def __init__(self, config: Experiment) -> None:
        self.env = DoubleIntegrator(config.num_envs).to(config.device)
        self.env.reset()
        self.num_envs, self.device, self.cfg = config.num_envs, config.device, {}
        self.max_episode_length, self.episode_length_buf = self.env.horizon, self.env.clock

    def get_observations(self) -> TensorDict:
        return TensorDict({"policy": self.env.state.float()}, [self.num_envs])

    def step(self, actions: torch.Tensor) -> tuple[TensorDict, torch.Tensor, torch.Tensor, dict]:
        step = self.env.step(actions)
        return self.get_observations(), step.reward, step.truncated, {"time_outs": step.truncated}


def rsl_rl(config: Experiment, compile_mode: str | None = None) -> Learn:
    network = {"class_name": "MLPModel", "hidden_dims": config.ppo.hidden, "activation": "tanh"}
    settings = {
        "num_steps_per_env": config.rollout_steps,
        "obs_groups": {"actor": ["policy"], "critic": ["policy"]},
        "actor": network | {"distribution_cfg": {"class_name": "GaussianDistribution"}},
        "critic": dict(network),
        "algorithm": {
            "class_name": "PPO",
            "num_learning_epochs": config.ppo.epochs,
            "num_mini_batches": config.ppo.minibatches,
            "schedule": "fixed",
            "use_clipped_value_loss": False,
        },
        "torch_compile_mode": compile_mode,
    }
    with contextlib.redirect_stdout(io.StringIO()):
        runner = OnPolicyRunner(TensorDictDoubleIntegrator(config), settings, device=config.device)
    return runner.learn


@contextlib.contextmanager
def rejax(config: Experiment) -> Iterator[Learn]:
    """In a process of its own, on the cores that this one may use."""
    settings = {
        "dt": config.env["dt"],
        "horizon": config.env["horizon"],
        "hidden": config.ppo.hidden,
        "num_envs": config.num_envs,
        "num_steps": config.rollout_steps,
        "num_epochs": config.ppo.epochs,
        "num_minibatches": config.ppo.minibatches,
    }
    command = [REJAX_PYTHON, Path(__file__).with_name("rejax_peer.py"), json.dumps(settings)]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as process:

        def learn(iterations: int) -> None:
            print(iterations, file=process.stdin, flush=True)
            if not process.stdout.readline():
                raise RuntimeError("rejax stopped.")

        yield learn
