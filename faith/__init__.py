"""FAITH: feasibility-aware safety-filtered reinforcement learning. See docs/your-problem.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from faith.api.calibration import Calibration, calibrate
    from faith.api.checks import check
    from faith.api.trained import Controller, SafetyFilter, load
    from faith.api.training import learn_filter, train
    from faith.envs.gym.problem import Problem
    from faith.errors import FaithError, FaithWarning

__all__ = [
    "Calibration",
    "Controller",
    "FaithError",
    "FaithWarning",
    "Problem",
    "SafetyFilter",
    "calibrate",
    "check",
    "learn_filter",
    "load",
    "train",
]


def __getattr__(name: str) -> Any:
    """Import each name on first use, so that the command and a robot's runtime import no torch."""
    if name in __all__:
        for module in (
            "errors",
            "envs.gym.problem",
            "api.checks",
            "api.trained",
            "api.training",
            "api.calibration",
        ):
            if hasattr(found := import_module(f"faith.{module}"), name):
                return getattr(found, name)
    raise AttributeError(f"module 'faith' has no attribute '{name}'")
