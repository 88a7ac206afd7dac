"""From a config to the objects it names, refusing what cannot work before anything is built."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from faith.envs.base import Env
from faith.envs.gym.adapter import Adapter
from faith.envs.gym.problem import Problem
from faith.errors import FaithError
from faith.learning import steering
from faith.learning.accelerate import Accelerator
from faith.learning.agent import Agent, FixedPolicy, Policy, Shield
from faith.learning.config import TrainConfig
from faith.learning.distil import distil
from faith.learning.objective import Objective
from faith.learning.trainer import Trainer
from faith.machine import free_memory
from faith.runs import checkpoints
from faith.runs.components import bind, target_of, with_default_arguments
from faith.runs.config import Component, Experiment

COMPILE_FROM_ITERATIONS = 1000
"""A first compilation takes about as long as this many uncompiled iterations."""
REPLAY_FROM_CALLS = 10_000
"""Of steps. Preparing their replays takes about as long as this many of them save."""
STEERING = "policy.steering."


def completed(config: Experiment) -> Experiment:
    """The config with every component's default arguments written out, for storing."""
    return replace(
        config,
        env=config.env and with_default_arguments("env", config.env, 1),
        shield=with_default_arguments("shield", config.shield, 1),
        objective=with_default_arguments("objective", config.objective, 3),
    )


def problem_in(env: Component) -> Problem | None:
    """`env._target_` is either that or a subclass of Env."""
    if not isinstance(target := target_of("env", env), Problem):
        return None
    for key in env.keys() - {"_target_"}:
        raise FaithError(f"Unknown key 'env.{key}'. A Problem has its settings in Python.")
    return target


def env_maker(env: Component, problem: Problem | None = None) -> Callable[[int], Env]:
    """A function from the number of copies to the environment. A `problem` stands in for `env`."""
    problem = problem or problem_in(env)
    return partial(Adapter, problem) if problem else bind("env", env, 1, Env)


def make_env(config: Experiment, num_envs: int) -> Env:
    return env_maker(config.env)(num_envs)


def make_agent(config: Experiment, env: Env, fixed: FixedPolicy | None = None) -> Agent:
    policy = fixed or Policy(env.obs_size, env.action_size, config.ppo)
    return Agent(policy, bind("shield", config.shield, 1, Shield)(env))


class Weights(NamedTuple):
    """An agent's tensors, and what the observations and actions meant when it was trained."""

    name: str
    tensors: dict[str, Tensor]
    layout: dict[str, Any] | None

    @staticmethod
    def read(path: Path) -> "Weights":
        tensors, notes = checkpoints.load(path)
        return Weights(str(path), tensors, (notes or {}).get("layout"))

    def load_into(self, agent: Agent, env: Env, fresh: tuple[str, ...] = ()) -> None:
        """Tensors whose names start with one of `fresh` stay as they are."""
        require_layout(self.name, self.layout or {}, env.interface().layout() or {})
        weights = {name: each for name, each in self.tensors.items() if not name.startswith(fresh)}
        weights |= {name: own for name, own in agent.state_dict().items() if name.startswith(fresh)}
        try:
            agent.load_state_dict(weights)
        except RuntimeError as error:
            detail = str(error).splitlines()[1].strip()[:200]
            raise FaithError(f"{self.name} does not fit these networks: {detail}") from None


def require_layout(name: str, trained: dict[str, Any], now: dict[str, Any]) -> None:
    for key, value in trained.items():
        if value != now.get(key):
            words = key.replace("_", " ")
            raise FaithError(f"{name} was trained for the {words} {value}, not {now.get(key)}.")


def _not_from_source(config: Experiment) -> tuple[str, ...]:
    """How far a policy explores is a setting of the new run."""
    start = config.start
    policy = ["policy.log_std"] * config.learn if start.policy == start.source else ["policy."]
    return *policy, *["shield."] * (not start.shield)


def not_stored(config: Experiment) -> tuple[str, ...]:
    """An experiment that trains nothing is loaded from its source's weights."""
    return _not_from_source(config) if config.start.source and not config.learn else ()


def load_agent(config: Experiment, path: Path) -> Agent:
    with torch.random.fork_rng([]):
        agent = make_agent(config, env := make_env(config, 1))
    Weights.read(path).load_into(agent, env, not_stored(config))
    return agent


def _objective(experiment: Experiment, config: TrainConfig, env: Env) -> Objective:
    samples = config.task_envs * config.rollout_steps
    return bind("objective", experiment.objective, 3, Objective)(env, config.ppo, samples)


def steering_practice(trainer: Trainer, config: Experiment) -> Trainer:
    """A run that trains the steering network of `trainer`'s policy, in its environments."""
    assert trainer.ppo
    with (device := _device(config.device)):
        env = steering.Steered(trainer.env, trainer.ppo.policy, config.ppo.steering)
        pilot, settings = steering.practice(env, config.ppo.steering)
        parts = Agent(pilot, Shield(env)), _objective(config, settings, env), settings
        return Trainer(env, *parts, Accelerator(enabled=False)).to(device)


def warm_start(trainer: Trainer, config: Experiment, source: Weights | None = None) -> None:
    """Give a new run the weights that `config.start` names: the `source`'s, or a teacher's."""
    if config.start.source:
        assert source
        fresh = _not_from_source(config)
        if not any(name.startswith(STEERING) for name in source.tensors):
            fresh += (STEERING,) * config.learn
        source.load_into(trainer.agent, trainer.env, fresh)
    if config.start.teacher and trainer.ppo:
        teacher = bind("teacher", config.start.teacher, 1)(trainer.env)
        violations = distil(trainer.ppo.policy, trainer.env, teacher, config.distillation)
        trainer.episodes.violations.add_(violations)


def _training_env_maker(config: Experiment, problem: Problem | None) -> Callable[[int], Env]:
    env = config.training_settings()["env"]
    if problem := problem or problem_in(env):
        problem.steps  # noqa: B018  makes the user's environment now, on torch's usual device
    return env_maker(env, problem)


def _trainer(
    config: Experiment, accelerate: Accelerator, env: Env, policy: FixedPolicy | None = None
) -> Trainer:
    agent = make_agent(config, env, policy)
    if config.learn and type(agent.shield).steer is not Shield.steer:
        raise FaithError(f"{type(agent.shield).__name__} steers a trained policy: set learn=false.")
    if config.ppo.steering.iterations and not (config.inherits_policy and policy is None):
        raise FaithError("ppo.steering.iterations needs a source's policy or a teacher.")
    return Trainer(env, agent, _objective(config, config, env), config, accelerate)


def _device(name: str) -> torch.device:
    kind, _, index = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (index or "0").isdecimal()):
        raise FaithError(f"device must be cpu, cuda or cuda:N, not {name}.")
    if kind == "cuda" and int(index or 0) >= (found := torch.cuda.device_count()):
        raise FaithError(f"device={name} is missing: this torch sees {found} CUDA devices.")
    return torch.device(name)


def _require_memory(needed: float, device: torch.device, remedy: str) -> None:
    on_gpu = device.type == "cuda"
    free = torch.cuda.mem_get_info(device)[0] if on_gpu else free_memory()
    if needed > free:
        raise FaithError(
            f"This needs about {needed / 2**30:,.1f} GiB of memory and {free / 2**30:.1f} GiB "
            f"is free. Lower {remedy}."
        )


def _widths(config: Experiment) -> int:
    return sum(config.ppo.hidden) + sum(config.shield.get("hidden", ())) + 32


def check_evaluation_fits(config: Experiment) -> None:
    episodes = max(config.evaluation.episodes, config.evaluation.validation_episodes)
    # An audit runs in small batches, and keeps a few numbers an episode.
    needed = 8 * episodes * _widths(config) + 200 * config.evaluation.audit_episodes
    _require_memory(needed, torch.device("cpu"), "the evaluation episodes")


def check_training_fits(config: Experiment, problem: Problem | None = None) -> None:
    """Builds the run with no storage behind it, which also checks every component's arguments."""
    device = _device(config.device)
    remedy = "num_envs, rollout_steps, the replay capacity, the batch or the layer widths"
    rows = config.num_envs * config.rollout_steps + (
        config.safety.batch_size if config.safety else 0
    )
    make = _training_env_maker(config, problem)
    try:
        with torch.device("meta"):
            trainer = _trainer(config, Accelerator(enabled=False), make(config.num_envs))
    except (RuntimeError, TypeError, OverflowError) as error:
        if "overflow" not in repr(error).lower():
            raise
        raise FaithError(f"This cannot fit in any memory. Lower {remedy}.") from None
    # Writing a checkpoint copies the state twice; an update holds a few activations a row.
    state = sum(tensor.nbytes for tensor in trainer.tensors().values())
    _require_memory(3 * state + 12 * rows * _widths(config), device, remedy)


def accelerator(config: Experiment) -> Accelerator:
    repays = config.iterations >= COMPILE_FROM_ITERATIONS
    wanted = repays if config.runtime.compile is None else config.runtime.compile
    calls = config.rollout_steps + config.ppo.epochs * config.ppo.minibatches
    calls += config.safety.critic_updates + config.safety.filter_updates if config.safety else 0
    replay = config.device != "cpu" or config.iterations * calls >= REPLAY_FROM_CALLS
    return Accelerator(config.device, wanted and config.learn, replay)


def make_trainer(
    config: Experiment,
    accelerate: Accelerator,
    problem: Problem | None = None,
    policy: FixedPolicy | None = None,
) -> Trainer:
    """A new run, with torch seeded for it: from here on the seed decides everything."""
    device = _device(config.device)
    if device.index is not None:
        torch.cuda.set_device(device)
    make = _training_env_maker(config, problem)
    torch.manual_seed(config.seed)
    with device:
        return _trainer(config, accelerate, make(config.num_envs), policy).to(device)
