"""What `faith check` is pointed at."""

from collections.abc import Callable

from faith.envs.base import Env
from faith.errors import FaithError, did_you_mean
from faith.runs import building
from faith.harness.registry.rows import Registry


def named(name: str) -> Callable[[int], Env]:
    """A task, an experiment, or `module.name` of a Problem or Env."""
    registry = Registry()
    tasks = {row.env for row in registry.rows.values()}
    if name in registry.rows:
        env = registry.resolve(name).env
    elif name in tasks:
        env = registry.compose([f"env/{name}"]).env
    elif "." in name:
        env = {"_target_": name.replace(".py:", ".").replace(":", ".").replace("/", ".")}
    else:
        hint = did_you_mean(name, [*tasks, *registry.rows])
        raise FaithError(
            f"'{name}' is no task, no experiment, and no module.name of a faith.Problem.{hint}"
        )
    return building.env_maker(env)
