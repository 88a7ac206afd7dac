"""Small problems of the kinds that users bring, on which the defaults are judged."""

from faith.runs.task import Task

NAMES = "unicycle", "quadrotor", "cruise", "swing-up", "arm", "reactor", "crane", "boat"

TASK = Task(__name__, components={name: f"problems.{name.replace('-', '_')}" for name in NAMES})
