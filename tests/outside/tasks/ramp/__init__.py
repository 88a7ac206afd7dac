"""A task from outside the package: hold a block on a ramp."""

from faith.runs.task import Task

TASK = Task(
    __name__,
    components={"env": "env.Ramp"},
    gauges={"effort": ("Effort", 2)},
    presentation="report.Report",
)
