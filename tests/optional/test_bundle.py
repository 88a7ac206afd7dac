"""`make test-bundle`: a bundle on Python 3.8 with onnxruntime 1.16, with no install of ours."""

import json
import shutil
import subprocess

import numpy as np
from deployed import Trial, bundle, controller, exported  # noqa: F401
from support import ROOT

# ruff: noqa: F811 - fixtures are imported by name
PYTHON = ROOT / ".venv-robot/bin/python"
REPLAY = """
import json, sys
import numpy as np, onnxruntime
from faith.deploy import Controller, ControlLoop, Scan, State

class Replay:
    def __init__(self, log):
        self.states, self.scans, self.sent = iter(log["states"]), iter(log["scans"]), []
    def read(self):
        return State(*next(self.states))
    def scan(self):
        scan = next(self.scans)
        return scan and Scan(*scan)
    def apply(self, targets, stiffness, damping):
        self.sent.append(targets.tolist())
    def damp(self):
        sys.exit("damped")

log = json.load(sys.stdin)
loop = ControlLoop(Controller("controller.onnx"), Replay(log))
for _ in log["states"]:
    loop.tick((0.5, 0, 0))
versions = ["%d.%d" % sys.version_info[:2], onnxruntime.__version__]
print(json.dumps([versions, loop.faults, loop.robot.sent]))
"""


def on_the_robot(folder, *arguments, **options):
    command = [PYTHON, "-B", "-E", "-W", "error::RuntimeWarning", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)


def test_it_sends_the_same_targets_and_finds_the_same_fault(bundle, controller):
    trial, log = Trial(controller, box_height=0.3), {"states": [], "scans": []}
    trial.on_points(lambda points: points[(points[:, 0] < 0) | (trial.robot.data.time < 2.5)])
    trial.on_state(lambda state: log["states"].append(state) or state)
    scan = trial.robot.scan
    trial.robot.scan = lambda: log["scans"].append(scan()) or log["scans"][-1]
    trial.walk(3.5)
    done = on_the_robot(bundle, "-c", REPLAY, input=json.dumps(log, default=np.ndarray.tolist))
    assert done.returncode == 0, done.stderr
    versions, faults, sent = json.loads(done.stdout)
    assert versions == ["3.8", "1.16.3"] and faults == trial.loop.faults and faults["blind"]
    np.testing.assert_allclose(sent, [targets for targets, *_ in trial.sent], atol=1e-3)


def test_its_check_passes_and_finds_a_corrupted_model(bundle, tmp_path):
    folder, check = tmp_path / "copy", ["-m", "faith.deploy", "controller.onnx"]
    shutil.copytree(bundle, folder)
    assert "controller.onnx runs" in on_the_robot(folder, *check).stdout
    with (folder / "controller.onnx").open("r+b") as file:
        file.seek(200_000)
        file.write(bytes(4096))
    done = on_the_robot(folder, *check)
    assert done.returncode == 1 and "corrupted" in done.stderr and "Traceback" not in done.stderr
