"""What training gives: a whole controller, or a filter for another policy."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch

from faith.api.given import fixed
from faith.api.state import torch_as_it_was
from faith.deploy.export import filter_to_onnx, to_onnx
from faith.envs.gym.adapter import Adapter
from faith.envs.gym.problem import Problem
from faith.envs.gym.spaces import Spaces
from faith.errors import FaithError
from faith.harness import assemble, checkpoints, controllers, storage
from faith.harness.evaluating import Evaluator
from faith.harness.registry import Registry
from faith.harness.schema import Experiment
from faith.learning.agent import Agent, FixedPolicy


def _action_range(spaces: Spaces) -> list[list[float]]:
    return [spaces.low.tolist(), spaces.high.tolist()]


@dataclass(eq=False, repr=False)
class _Trained:
    problem: Problem
    config: Experiment
    agent: Agent

    def __post_init__(self) -> None:
        self._spaces = Spaces(self.problem)

    def evaluate(self, episodes: int | None = None) -> dict[str, float]:
        """`safety` (%), `reward` and more, on starts that training and calibration never saw."""
        wanted = self.config.evaluation
        wanted = wanted if episodes is None else replace(wanted, episodes=episodes)
        with torch_as_it_was():
            evaluator = Evaluator(replace(self.config, evaluation=wanted), self.problem)
            return evaluator.evaluate(self.agent)[1]

    def save(self, path: str | Path) -> None:
        """Weights and settings, as safetensors. `faith.load` reads it."""
        notes = {"config": asdict(self.config), "filter_only": isinstance(self, SafetyFilter)}
        notes["action_range"] = _action_range(self._spaces)
        checkpoints.save(Path(path), self.agent.state_dict(), notes)

    def _metadata(self) -> dict[str, str]:
        return {"format_version": str(storage.FORMAT_VERSION), "seed": str(self.config.seed)}

    def _flat(self, obs: Any) -> torch.Tensor:
        if not (flat := self._spaces.flat([obs])).isfinite().all():
            raise FaithError("NaN or infinity in the observation.")
        return flat


class Controller(_Trained):
    """A policy and its filter."""

    @torch.no_grad()
    def __call__(self, obs: Any) -> np.ndarray:
        """The deterministic action for one observation, in the environment's units."""
        return self._spaces.to_env(self.agent(self._flat(obs)))[0]

    def export(self, path: str | Path) -> None:
        """ONNX, from float32 `obs [N, O]`, flattened, to `action [N, A]`."""
        storage.write_bytes(Path(path), to_onnx(self.agent, self._spaces, self._metadata()))


class SafetyFilter(_Trained):
    """A filter alone. It is scored and calibrated with the policy that it was learned for."""

    @torch.no_grad()
    def __call__(self, obs: Any, action: Any) -> np.ndarray:
        """The action to execute in place of `action`. Both are in the environment's units."""
        nominal = self._spaces.from_env(action, 1)
        return self._spaces.to_env(self.agent.shield(self._flat(obs), nominal))[0]

    def wrap(self, env: gymnasium.Env) -> "Filtered":
        return Filtered(env, self)

    def export(self, path: str | Path) -> None:
        """ONNX, from float32 `obs [N, O]` and `nominal [N, A]` to `action [N, A]`."""
        content = filter_to_onnx(self.agent.shield, self._spaces, self._metadata())
        storage.write_bytes(Path(path), content)


class Filtered(gymnasium.Wrapper):
    """Filters every action. `info["executed_action"]` is what the environment got."""

    def __init__(self, env: gymnasium.Env, safety_filter: SafetyFilter) -> None:
        if isinstance(env, gymnasium.vector.VectorEnv):
            raise FaithError("Wrap each single environment, and then make the vector of them.")
        super().__init__(env)
        self.safety_filter = safety_filter
        self._obs: Any = None

    def reset(self, **options: Any) -> Any:
        self._obs, info = self.env.reset(**options)
        return self._obs, info

    def step(self, action: Any) -> Any:
        if self._obs is None:
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        executed = self.safety_filter(self._obs, action)
        self._obs, *outcome, info = self.env.step(executed)
        return self._obs, *outcome, info | {"executed_action": executed}


def _no_policy(_: Any) -> None:
    raise FaithError("To score or calibrate a loaded filter, give `faith.load` its policy.")


def load(
    source: str | Path, problem: Problem, *, seed: int | None = None, policy: Any = None
) -> Controller | SafetyFilter:
    """What `save` wrote, or a study's experiment or run folder. `policy` is a filter's."""
    env = Adapter(problem, 1)
    if Path(source).is_file():
        _, notes = checkpoints.load(weights := Path(source))
        if not (isinstance(notes, dict) and "config" in notes):
            raise FaithError(f"{source} holds weights alone. Give its run folder or experiment.")
        config, filter_only = Registry().restore(notes["config"]), notes["filter_only"]
        if notes["action_range"] != (now := _action_range(env.spaces)):
            raise FaithError(
                f"{source} was trained for actions in {notes['action_range']}, not {now}."
            )
    elif Path(source).suffix:
        raise FaithError(f"There is no {source}.")
    else:
        found = controllers.find(str(source), seed)[0]
        config, weights, filter_only = found.config, found.weights, False
    given: FixedPolicy | None = None
    if filter_only:
        given = fixed(policy or _no_policy, env.spaces, False, config.ppo.initial_std)
    with torch_as_it_was():
        agent = assemble.make_agent(config, env, given)
    assemble.load_weights(agent, weights)
    return (SafetyFilter if filter_only else Controller)(problem, config, agent)
