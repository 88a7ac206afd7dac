"""The Unitree G1 among zones that it must keep out of: Walking-Avoid, Push-Avoid and rooms."""

from typing import Any, TypedDict

from faith.runs.task import FollowUp, Task
from faith.tasks.g1 import assets, labels


class Sweep(TypedDict):
    label: str
    points: list[list[Any]]  # each its value on the axis, and what it changes in the task


class Scene(TypedDict):
    label: str
    changes: dict[str, Any]  # to the task


TASK = Task(
    __name__,
    components={
        "env": "avoid.Avoid",
        "rooms": "rooms.Rooms",
        "teacher": "teacher.walker",
        "probe": "probe.probe",
        "push-sweep": "probe.push_sweep",
    },
    assets=(assets.ROBOT, assets.TEACHER),
    follow_ups={
        "isaaclab": FollowUp("follow_ups.isaaclab", routine=False),
        "deployment": FollowUp("follow_ups.deployment", settings={"heights": list[float]}),
        "rooms": FollowUp("follow_ups.rooms", settings={"scenes": dict[str, Scene]}),
        "robustness": FollowUp("follow_ups.robustness", settings={"sweeps": dict[str, Sweep]}),
    },
    gauges=labels.GAUGES,
    labels=labels.UNDER_PUSHES
    | labels.ISAACLAB
    | labels.DEPLOYMENT
    | labels.LATENCY
    | labels.ROOMS,
    presentation="report.Report",
    live="live.serve",
)
