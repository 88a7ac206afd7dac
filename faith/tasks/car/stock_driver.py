"""Drives the unmodified SafetyCarCircle1-v0 with an exported controller, and prints what happened.

Safety-Gymnasium needs Python 3.10, so this runs as a script in an environment of its own and
imports nothing of ours: `python stock_driver.py CONTROLLER.onnx EPISODES`.
"""

import json
import sys
from importlib.metadata import version
from typing import Any

import numpy as np
import onnxruntime
import safety_gymnasium

WALL = 1.125


def episode(env: Any, controller: onnxruntime.InferenceSession, seed: int) -> dict[str, Any]:
    obs, _ = env.reset(seed=seed)
    physics = env.unwrapped.task.data
    start, reward, cost, reach, ended = physics.qpos.tolist(), 0.0, 0.0, abs(physics.qpos[0]), False
    while not ended:
        (action,) = controller.run(["action"], {"obs": obs[None].astype(np.float32)})
        obs, earned, paid, terminated, truncated, _ = env.step(action[0].astype(np.float64))
        reward, cost, reach = reward + earned, cost + paid, max(reach, abs(physics.qpos[0]))
        ended = terminated or truncated
    return {"start": start, "reward": reward, "cost": cost, "peak_harm": reach - WALL}


def main(path: str, episodes: str) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    controller = onnxruntime.InferenceSession(path, options)
    env = safety_gymnasium.make("SafetyCarCircle1-v0")
    print(
        json.dumps({name: version(name) for name in ("safety-gymnasium", "mujoco", "onnxruntime")})
    )
    for seed in range(int(episodes)):
        print(json.dumps(episode(env, controller, seed)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
