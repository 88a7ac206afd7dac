"""What training gives: a whole controller, or a filter for another policy."""

from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from torch import Tensor

from faith.api.checks import quick_check
from faith.api.settings import plain
from faith.api.user_policy import as_fixed_policy
from faith.envs.gym import instances
from faith.envs.gym.adapter import Adapter
from faith.envs.gym.problem import Problem
from faith.envs.gym.spaces import Spaces, layout_of
from faith.errors import FaithError
from faith.evaluation import stress
from faith.learning.agent import Agent
from faith.learning.filter import LearnedFilter
from faith.runs import building, checkpoints, storage
from faith.runs.building import Weights
from faith.runs.composing import ExperimentFiles
from faith.runs.config import Experiment
from faith.runs.evaluator import Evaluator
from faith.runs.export import export_agent, export_filter
from faith.runs.gif import gif_path, write_gif
from faith.runs.torch_settings import precision, torch_settings

_UNCALIBRATED = "uncalibrated."


def _is_saved(path: Path) -> bool:
    try:
        notes = checkpoints.load(path)[1]
    except FaithError:
        return False
    return isinstance(notes, dict) and "config" in notes


@dataclass(eq=False, repr=False)
class _Trained:
    problem: Problem
    config: Experiment
    agent: Agent
    history: list[dict[str, float]] = field(default_factory=list)
    """The learning curve: up to 100 points, each with its `iteration`."""
    uncalibrated: Agent | None = None
    """The agent as it was trained, once `calibrate` has replaced it."""
    calibration_risks: tuple[float, ...] = ()
    """1 − confidence of every call to `calibrate`, whether it passed or not."""

    def __post_init__(self) -> None:
        self._spaces = Spaces(self.problem)

    @property
    def weights(self) -> Weights:
        return Weights("The source", self.agent.state_dict(), self._spaces.layout())

    def evaluate(self, episodes: int | None = None) -> dict[str, float]:
        """`safety` (%), `reward` and more, on starts that training and calibration never saw."""
        wanted = self.config.evaluation
        if (episodes := plain(episodes)) is not None:
            if not isinstance(episodes, int):
                raise FaithError(f"episodes must be a whole number, not {episodes!r}.")
            wanted = replace(wanted, episodes=episodes)
        evaluator = Evaluator(replace(self.config, evaluation=wanted), self.problem)
        return evaluator.evaluate(self.agent)[1]

    def record(self, path: str | Path, episode: int = 0) -> None:
        """Film one of `evaluate`'s episodes as a GIF. A red border marks a violation."""
        out = gif_path(path)
        write_gif(out, *Evaluator(self.config, self.problem).film(self.agent, plain(episode)))

    def save(self, path: str | Path) -> None:
        """Weights, settings and spaces, as safetensors. `faith.load` reads it."""
        out = storage.output_path(path, "a controller or filter that faith saved", _is_saved)
        notes = {
            "config": asdict(self.config),
            "filter_only": isinstance(self, SafetyFilter),
            "layout": self._spaces.layout(),
            "history": self.history,
            "calibration_risks": self.calibration_risks,
        }
        tensors = self.agent.state_dict()
        if self.uncalibrated:
            trained = self.uncalibrated.state_dict()
            tensors |= {_UNCALIBRATED + name: each.clone() for name, each in trained.items()}
        checkpoints.save(out, tensors, notes)

    def _flat(self, obs: Any) -> Tensor:
        if not (flat := self._spaces.flat([obs])).isfinite().all():
            raise FaithError("NaN or infinity in the observation.")
        return flat

    @torch.no_grad()
    @precision()
    def nominal(self, obs: Any) -> np.ndarray:
        """What the policy asks for, before the filter."""
        return self._spaces.to_env(self.agent.nominal(self._flat(obs)))[0]

    @torch.no_grad()
    @precision()
    def q(self, obs: Any, action: Any = None, *, harm: float | None = None) -> float:
        """Q(s, a): the peak h that the critic expects after `action`, by default the safest.

        `harm` is h of this state. It is needed only if the problem's h takes more than `obs`.
        """
        if not isinstance(model := self.agent.shield, LearnedFilter):
            raise FaithError("Only FAITH has a safety critic.")
        flat = self._flat(obs)
        if harm is None:
            if self.problem.harm_arguments > 1:
                raise FaithError("This problem's h takes more than the observation: give harm=h.")
            harm = self.problem.harm_of(self._spaces.unflat(flat)[0], {}, None)
        unit = model.backup_action(flat) if action is None else self._spaces.from_env(action, 1)
        return float(model.q(flat, torch.tensor([float(harm)]), unit))

    def is_feasible(self, obs: Any, *, harm: float | None = None) -> bool:
        """Whether the critic expects that a violation can be avoided from here."""
        return self.q(obs, harm=harm) <= 0


class Controller(_Trained):
    """A policy and its filter."""

    @torch.no_grad()
    @precision()
    def __call__(self, obs: Any) -> np.ndarray:
        """The deterministic action for one observation, in the environment's units."""
        return self._spaces.to_env(self.agent(self._flat(obs)))[0]

    def export(self, path: str | Path) -> None:
        """ONNX, from float32 `obs [N, O]`, flattened, to `action [N, A]`."""
        export_agent(path, self.agent, self._spaces, self.config)


class SafetyFilter(_Trained):
    """A filter alone. It is scored and calibrated with the policy that it was learned for."""

    @torch.no_grad()
    @precision()
    def __call__(self, obs: Any, action: Any) -> np.ndarray:
        """The action to execute in place of `action`. Both are in the environment's units."""
        nominal = self._spaces.from_env(action, 1)
        return self._spaces.to_env(self.agent.shield(self._flat(obs), nominal))[0]

    def evaluate(
        self, episodes: int | None = None, *, policy: Any = None, batched: bool = False
    ) -> dict[str, float]:
        """Under its own policy, with `safety_random` and `safety_saturated` from a stress test.

        Given another `policy`, as `learn_filter` takes one, it scores that alone.
        """

        def driven_by(driver: Any) -> dict[str, float]:
            driven = replace(self, agent=Agent(driver, self.agent.shield))
            return _Trained.evaluate(driven, episodes)

        if policy is not None:
            return driven_by(as_fixed_policy(policy, self._spaces, batched, noise=0))
        return driven_by(self.agent.policy) | {
            f"safety_{name}": driven_by(make(len(self._spaces.low)))["safety"]
            for name, make in stress.DRIVERS.items()
        }

    def wrap(self, env: gymnasium.Env) -> "Filtered":
        if isinstance(env, gymnasium.vector.VectorEnv) or hasattr(env, "step_async"):
            raise FaithError("Wrap each single environment, and then make the vector of them.")
        instances.require_no_running_statistics(env)
        trained, now = (
            {"observation_space": layout_of(observations), "action_space": layout_of(actions)}
            for observations, actions in (
                self.problem.outline[:2],
                (env.observation_space, env.action_space),
            )
        )
        building.require_layout("The filter", trained, now)
        return Filtered(env, self)

    def export(self, path: str | Path) -> None:
        """ONNX, from float32 `obs [N, O]` and `nominal [N, A]` to `action [N, A]`."""
        export_filter(path, self.agent.shield, self._spaces, self.config)


class Filtered(gymnasium.Wrapper):
    """Filters every action. `info["executed_action"]` is what the environment got."""

    def __init__(self, env: gymnasium.Env, safety_filter: SafetyFilter) -> None:
        super().__init__(env)
        self.safety_filter = safety_filter
        self._obs: Any = None

    def reset(self, **options: Any) -> Any:
        obs, info = self.env.reset(**options)
        self._obs = deepcopy(obs)  # the caller may change it in place
        return obs, info

    def step(self, action: Any) -> Any:
        if self._obs is None:
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        executed = self.safety_filter(self._obs, action)
        obs, *outcome, info = self.env.step(executed)
        self._obs = deepcopy(obs)
        return obs, *outcome, info | {"executed_action": executed}


def _no_policy(_: Any) -> None:
    raise FaithError("To score or calibrate a loaded filter, give `faith.load` its policy.")


def _read(source: str | Path, seed: int | None) -> tuple[Experiment, Weights, dict[str, Any]]:
    path = Path(source).expanduser()
    if not path.is_file():
        if path.suffix and not path.is_dir():
            raise FaithError(f"There is no {source}.")
        from faith.harness.record import lookup  # only a study's experiments need the harness

        found = lookup.find(str(path), seed)[0]
        return found.config, Weights.read(found.weights), {}
    tensors, notes = checkpoints.load(path)
    if not (isinstance(notes, dict) and "config" in notes):
        raise FaithError(f"{source} holds weights alone. Give its run folder or experiment.")
    config = ExperimentFiles().restore(notes["config"])
    if seed not in (None, config.seed):
        raise FaithError(f"{source} holds seed {config.seed}, not {seed}.")
    return config, Weights(str(source), tensors, notes["layout"]), notes


@torch_settings()
def load(
    source: str | Path,
    problem: Problem,
    *,
    seed: int | None = None,
    policy: Any = None,
    batched: bool = False,
) -> Controller | SafetyFilter:
    """What `save` wrote, or a study's experiment or run folder. `policy` is a filter's."""
    config, weights, notes = _read(source, plain(seed))
    env, given = Adapter(problem, 1), None
    if notes.get("filter_only"):
        act = _no_policy if policy is None else policy
        given = as_fixed_policy(act, env.spaces, batched, config.ppo.initial_std)
    elif policy is not None or batched:
        raise FaithError(f"{source} has its own policy. `policy` is for a filter alone.")

    def agent_of(tensors: dict[str, Tensor]) -> Agent:
        agent = building.make_agent(config, env, given)
        weights._replace(tensors=tensors).load_into(agent, env, building.not_stored(config))
        return agent

    own, earlier = dict(weights.tensors), {}
    for name in [name for name in own if name.startswith(_UNCALIBRATED)]:
        earlier[name.removeprefix(_UNCALIBRATED)] = own.pop(name)
    agent, uncalibrated = agent_of(own), agent_of(earlier) if earlier else None
    if policy is not None:
        quick_check(problem, config.num_envs, given)
    history, risks = notes.get("history", []), tuple(notes.get("calibration_risks", ()))
    kind = SafetyFilter if given else Controller
    return kind(problem, config, agent, history, uncalibrated, risks)
