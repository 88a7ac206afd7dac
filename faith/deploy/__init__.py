"""The robot's runtime. It runs on Python 3.8 with NumPy and onnxruntime alone."""

from faith.deploy.controller import Controller
from faith.deploy.loop import ControlLoop, Mode
from faith.deploy.robot import Robot, Scan, State

__all__ = ["ControlLoop", "Controller", "Mode", "Robot", "Scan", "State"]
