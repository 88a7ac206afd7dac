"""Brings what earlier versions stored up to date, in memory. The files stay as they are."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from faith.runs.config import START_SHORTHANDS, overlaid, start_from
from faith.runs.yaml_file import read_yaml

if TYPE_CHECKING:
    from torch import Tensor

_FORMAT_1 = read_yaml(Path(__file__).with_name("format1.yaml"))


def renamed(settings: Any, section: str = "") -> Any:
    """Give targets and keys today's names, in YAML and in stored configs alike."""
    if not isinstance(settings, dict):
        return (
            _FORMAT_1["targets"].get(str(settings), settings) if section == "_target_" else settings
        )
    keys = _FORMAT_1["evaluation_keys"] if section == "evaluation" else {}
    return {keys.get(key, key): renamed(value, key) for key, value in settings.items()}


def renamed_override(override: str) -> str:
    key, equals, value = override.partition("=")
    key = re.sub(
        r"(?<=evaluation\.)\w+", lambda k: _FORMAT_1["evaluation_keys"].get(k[0], k[0]), key
    )
    return key + equals + re.sub(r"[\w.]+", lambda path: renamed(path[0], "_target_"), value)


def _with_defaults(stored: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return overlaid(stored, overlaid(defaults, stored))  # the stored keys keep their order


def unwritten_arguments(settings: dict[str, Any]) -> dict[str, Any]:
    """By dotted key, what the components in flat `settings` did before they had an argument."""
    return {
        key.removesuffix("_target_") + name: value
        for key, target in settings.items()
        if key.endswith("._target_")
        for name, value in _FORMAT_1["arguments"].get(target, {}).items()
    }


def config(stored: dict[str, Any]) -> dict[str, Any]:
    upgraded = _with_defaults(renamed(stored), _FORMAT_1["settings"])
    if upgraded["safety"]:
        upgraded["safety"] = _with_defaults(upgraded["safety"], _FORMAT_1["safety"])
    shorthands = {key: upgraded.pop(key) for key in START_SHORTHANDS if key in upgraded}
    upgraded["start"] = start_from(upgraded["learn"], **shorthands)
    for key in ("env", "shield"):
        arguments = _FORMAT_1["arguments"].get(upgraded[key].get("_target_"), {})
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


def with_later_buffers(stored: "dict[str, Tensor]") -> "dict[str, Tensor]":
    """A checkpoint in rooms may lack the face that each pelvis came in by. Zeros mean none."""
    driver = stored.get("env.driver")
    if driver is None or not driver.numel():
        return stored
    return {"env.entry": driver.new_zeros(len(driver), 3)} | stored


def curve_point(point: dict[str, float]) -> dict[str, float]:
    """`train/safety` counted the task policy's episodes alone. Only FAITH runs others."""
    if "train/violations" in point or "train/safety" not in point:
        return point
    upgraded = point | {"train/policy_safety": point["train/safety"]}
    if "loss/critic" in point:
        del upgraded["train/safety"]
    return upgraded


def saved_controller(notes: dict[str, Any]) -> dict[str, Any]:
    """A saved controller's notes. Of its spaces, format 1 stored only the actions' range."""
    return {
        "config": config(notes["config"]) | {"start": start_from(learn=True)},
        "filter_only": notes["filter_only"],
        "layout": {"action_range": notes["action_range"]},
        "history": [],
        "calibration_risks": [],
    }
