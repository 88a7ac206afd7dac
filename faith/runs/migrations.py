"""Brings what format 1 stored up to format 2, in memory. The files stay as they are."""

from typing import TYPE_CHECKING, Any

from faith.runs.config import START_SHORTHANDS, overlaid, start_from

if TYPE_CHECKING:
    from torch import Tensor

# Format 1 left these to the defaults of its day. They are history: never update them.
_SETTINGS = {
    "fast_matmul": False,
    "training_env": {},
    "distillation": {
        "rounds": 50,
        "steps": 24,
        "updates": 40,
        "batch_size": 1024,
        "learning_rate": 3e-3,
    },
    "evaluation": {"study": None, "study_episodes": 256},
    "ppo": {
        "value_learning_rate": None,
        "value_warmup": 0.0,
        "value_gain": 1.0,
        "entropy_until": None,
        "precondition": False,
        "prior": None,
    },
}
_SAFETY = {
    "backup_anchor": "executed",
    "lookahead": 1,
    "random_spread": None,
    "backup_rollouts": {"noise": 0.0},
}
_FILTER = {"hidden": [64, 64], "ensemble": 1, "input_gain": 3.0, "correction_gain": 10.0}
_ARGUMENTS: dict[str, dict[str, Any]] = {
    "faith.learning.filter.LearnedFilter": _FILTER,
    "baselines.search.Search": _FILTER | {"samples": 1025},
    "baselines.command_filters.CommandROCBF": {"radius": 0.4},
    "faith.envs.double_integrator.DoubleIntegrator": {"dt": 0.025, "horizon": 200},
    "faith.envs.car.circle.CarCircle": {
        "horizon": 500,
        "threads": 1,
        "symmetric": False,
        "accelerometer": True,
    },
    "faith.envs.g1.avoid.Avoid": {
        "horizon": 500,
        "aimed_share": 0.0,
        "command_changes": 0.0,
        "zone_count": 1,
        "substeps": 4,
        "down_steps": None,
        "scan_dropout": 0.0,
        "physics": "mujoco",
        "scenario": {
            "gap": [1, 2],
            "half_extent": [0.25, 0.75],
            "heading": [-180, 180],
            "command": [-1, 1],
            "yaw_rate": [-0.5, 0.5],
            "aimed_speed": [1, 1],
            "aimed_direction": [0, 0],
            "push": [0, 0],
            "push_direction": [-45, 45],
            "scan_steps": [1, 1],
            "scan_noise": [0, 0],
            "delay": [0, 0],
        },
    },
}


def _with_defaults(stored: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return overlaid(stored, overlaid(defaults, stored))  # the stored keys keep their order


def config(stored: dict[str, Any]) -> dict[str, Any]:
    upgraded = _with_defaults(stored, _SETTINGS)
    if upgraded["safety"]:
        upgraded["safety"] = _with_defaults(upgraded["safety"], _SAFETY)
    shorthands = {key: upgraded.pop(key) for key in START_SHORTHANDS if key in upgraded}
    upgraded["start"] = start_from(upgraded["learn"], **shorthands)
    for key in ("env", "shield"):
        arguments = _ARGUMENTS.get(upgraded[key].get("_target_"), {})
        upgraded[key] = _with_defaults(upgraded[key], arguments)
    return upgraded


def tensors(stored: "dict[str, Tensor]") -> "dict[str, Tensor]":
    upgraded = dict(stored)
    for owner in (name.removesuffix("count") for name in stored if name.endswith(".count")):
        if (variance := stored.get(f"{owner}variance")) is not None:  # a normaliser
            upgraded[f"{owner}std"] = variance.sqrt().where(variance > 1e-12, 1)
    if "episodes.totals" in stored:  # a checkpoint, whose log left out the backup rollouts
        zeros, envs = stored["rollout.harm"].new_zeros, stored["rollout.harm"].shape[1]
        shapes = {"violations": (), "running": (3, envs), "totals": (2, 7, envs)}
        shapes |= dict.fromkeys(["violated", "whole"], (envs,))
        upgraded |= {f"episodes.{name}": zeros(shape) for name, shape in shapes.items()}
    return upgraded


def curve_point(point: dict[str, float]) -> dict[str, float]:
    """`train/safety` counted the task policy's episodes alone. Only FAITH runs others."""
    if "train/violations" in point or "train/safety" not in point:
        return point
    upgraded = point | {"train/policy_safety": point["train/safety"]}
    if "loss/critic" in point:
        del upgraded["train/safety"]
    return upgraded


def saved_controller(notes: dict[str, Any]) -> dict[str, Any]:
    """Of its spaces, only the range of the actions was stored."""
    return {
        "config": config(notes["config"]) | {"start": start_from(learn=True)},
        "filter_only": notes["filter_only"],
        "layout": {"action_range": notes["action_range"]},
        "history": [],
        "calibration_risks": [],
    }
