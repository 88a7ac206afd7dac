"""Steps Safety-Gymnasium's environments for `proxy.py`, until its input closes.

It runs as a script on Python 3.10, and imports nothing of ours. Requests and answers are pickles of
plain Python values, since the two sides have different versions of NumPy.
"""

import os
import pickle
import signal
import sys
from typing import Any

import numpy as np


def harm(name: str, env: Any, info: dict[str, Any]) -> float | None:
    """Signed, and above 0 exactly where the stock cost is. None if this task has none built in."""
    if "Velocity-" in name:
        forward, sideways = info.get("x_velocity", 0.0), info.get("y_velocity", 0.0)
        is_planar = name.startswith(("SafetyAnt", "SafetyHumanoid"))
        speed = np.sqrt(forward**2 + sideways**2) if is_planar else forward
        return float(speed - env._velocity_threshold)
    if "Circle1-" in name:
        return float(abs(env.task.agent.pos[0]) - env.task.sigwalls.locate_factor)
    if "Goal1-" in name:
        return float(env.task.hazards.size - min(map(env.task.agent.dist_xy, env.task.hazards.pos)))
    return None


class Copies:
    """Each has a number, and is made when that is first used."""

    def __init__(self) -> None:
        self.envs: dict[int, Any] = {}

    def _env(self, name: str, number: int) -> Any:
        import safety_gymnasium

        if number not in self.envs:
            self.envs[number] = safety_gymnasium.make(name, disable_env_checker=True)
        return self.envs[number]

    def _seen(self, name: str, env: Any, obs: Any, info: dict[str, Any]) -> tuple[bytes, dict]:
        numbers = {key: float(info[key]) for key in info if np.isscalar(info[key])}
        if (signed := harm(name, env.unwrapped, info)) is not None:
            numbers["h"] = signed
        return np.asarray(obs, np.float64).tobytes(), numbers

    def describe(self, name: str, number: int) -> tuple[list, int]:
        env = self._env(name, number)
        boxes = env.observation_space, env.action_space
        bounds = [(box.low.tolist(), box.high.tolist(), box.dtype.name) for box in boxes]
        return bounds, env.spec.max_episode_steps

    def reset(self, name: str, number: int, seed: int | None) -> tuple[bytes, dict]:
        env = self._env(name, number)
        return self._seen(name, env, *env.reset(seed=seed))

    def step(self, name: str, number: int, action: list[float]) -> tuple:
        env = self.envs[number]
        obs, reward, cost, terminated, truncated, info = env.step(np.array(action))
        seen = self._seen(name, env, obs, info | {"cost": cost})
        return *seen, float(reward), bool(terminated), bool(truncated)

    def close(self, name: str, number: int) -> None:
        self.envs.pop(number, None)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers, copies = os.fdopen(os.dup(1), "wb"), Copies()
    os.dup2(2, 1)  # so that what the package prints cannot be taken for an answer
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        method, *arguments = pickle.load(sys.stdin.buffer)
        try:
            answer = None, getattr(copies, method)(*arguments)
        except Exception as error:
            answer = f"{type(error).__name__}: {error}", None  # type: ignore[assignment]
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    main()
