"""From a component, a `_target_` and its arguments, to the code that it names.

Stored configs hold short names, so that files can move. Any other target is an import path.
"""

import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, get_type_hints

from faith.errors import FaithError, did_you_mean
from faith.runs.config import Component, Experiment
from faith.runs.task import Task, find_task

SHORT_NAMES = {
    "no-shield": "faith.learning.agent.Shield",
    "learned-filter": "faith.learning.filter.LearnedFilter",
    "checked-filter": "faith.learning.checked_filter.CheckedFilter",
    "task-reward": "faith.learning.objective.Objective",
    "feasible-starts": "faith.envs.gym.adapter.safety_value",
    "penalty": "faith.baselines.penalty.Penalty",
    "ppo-lag": "faith.baselines.lagrangian.PPOLagrangian",
    "pid-lag": "faith.baselines.lagrangian.PIDLagrangian",
    "rcrl": "faith.baselines.rcrl.RCRL",
    "rc-crpo": "faith.baselines.rc_crpo.RCCRPO",
    "rocbf": "faith.baselines.rocbf.ROCBF",
    "search": "faith.baselines.search.Search",
    "stop": "faith.baselines.command_filters.Stop",
    "command-rocbf": "faith.baselines.command_filters.CommandROCBF",
}


def import_path(component: Component) -> str:
    task, slash, name = (target := str(component.get("_target_", ""))).partition("/")
    if not slash:
        return SHORT_NAMES.get(target, target)
    if name not in (found := find_task(task)).components:
        raise FaithError(f"The task {task} has no '{name}'.{did_you_mean(name, found.components)}")
    return f"{found.package}.{found.components[name]}"


def task_of(config: Experiment) -> Task | None:
    """The one whose components the experiment names."""
    for component in config.components():
        task, slash, _ = str(component.get("_target_")).partition("/")
        if slash:
            return find_task(task)
    return None


def target_of(where: str, component: Component) -> Any:
    from hydra.utils import get_object

    try:
        return get_object(path := import_path(component))
    except (ImportError, ValueError, AttributeError) as error:
        reason, hint = error.__cause__ or error, did_you_mean(path, SHORT_NAMES)
        raise FaithError(f"{where}._target_: cannot import {path} ({reason}).{hint}") from None


def require_type(where: str, value: object, kind: Any) -> None:
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    strict = ConfigDict(strict=True, allow_inf_nan=False, arbitrary_types_allowed=True)
    try:
        TypeAdapter(kind, config=strict).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, [where, *first["loc"]]))
        raise FaithError(f"{place}: {first['msg']}, not {first['input']!r}.") from None


def bind(
    where: str, component: Component, given: int, kind: type | None = None
) -> Callable[..., Any]:
    """The component's target as a function of its first `given` arguments, the rest checked."""
    target, options = target_of(where, component), dict(component)
    path = options.pop("_target_")
    if kind and not (isinstance(target, type) and issubclass(target, kind)):
        raise FaithError(f"{where}._target_ must be a subclass of {kind.__name__}, not {path}.")
    parameters = dict(list(inspect.signature(target).parameters.items())[given:])
    hints = get_type_hints(target.__init__ if kind else target)
    for key, value in options.items():
        if key not in parameters:
            raise FaithError(f"Unknown key '{where}.{key}'.{did_you_mean(key, parameters)}")
        require_type(f"{where}.{key}", value, hints.get(key, Any))
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in options:
            raise FaithError(f"{where}.{key} is required by {path}.")
    return lambda *arguments: target(*arguments, **options)


def with_default_arguments(where: str, component: Component, given: int) -> Component:
    if not callable(target := target_of(where, component)):  # a Problem
        return component
    defaults = {}
    for name, parameter in list(inspect.signature(target).parameters.items())[given:]:
        with suppress(TypeError):  # there is no default, or none that a file can hold
            defaults[name] = json.loads(json.dumps(parameter.default))
    return component | {name: value for name, value in defaults.items() if name not in component}
