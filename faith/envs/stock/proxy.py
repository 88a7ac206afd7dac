"""A Gymnasium environment whose steps are taken by the real Safety-Gymnasium."""

import itertools
import os
import pickle
import re
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

import gymnasium
import numpy as np

from faith.envs.stock import installing
from faith.errors import FaithError


def is_stock(env: object) -> bool:
    is_id = isinstance(env, str) and re.fullmatch(r"Safety\w+-v\d+", env)
    return bool(is_id) and env not in gymnasium.registry


def stock_harm(_: object, info: dict[str, Any]) -> float:
    if "h" not in info:
        raise FaithError(
            "h is built in only for Safety-Gymnasium's velocity, Circle1 and Goal1 tasks. Give "
            "Problem a harm."
        )
    return float(info["h"])


class _Server:
    """One process of `server.py`. It ends when its input closes, so it never outlives ours."""

    def __init__(self) -> None:
        command = [installing.python(), Path(__file__).with_name("server.py")]
        self.users: set[int] = set()
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115  `stop` closes it
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            env=installing.environment(),
        )
        self.requests, self.answers = cast(
            tuple[IO[bytes], IO[bytes]], (self.process.stdin, self.process.stdout)
        )

    def ask(self, *request: object) -> Any:
        try:
            pickle.dump(request, self.requests)
            self.requests.flush()
            failure, answer = pickle.load(self.answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.errors.seek(0)
            said = self.errors.read()[-500:].decode(errors="replace").strip()
            raise FaithError(
                f"Safety-Gymnasium's process died, with status {self.process.wait()}. {said}"
            ) from None
        except BaseException:  # after an interrupt, its next answer would be to this request
            self.process.kill()
            raise
        if failure:
            raise FaithError(f"Safety-Gymnasium failed. {failure}")
        return answer

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        for stream in (self.requests, self.answers, self.errors):
            with suppress(OSError):
                stream.close()


_servers: dict[int, _Server] = {}
"""By the id of the process that asks. A fork starts its own, so its copies need a new reset."""
_descriptions: dict[str, Any] = {}
_numbers = itertools.count()


class StockEnv(gymnasium.Env):
    """The info has the step's `cost`, and `h` if the task has one built in."""

    def __init__(self, name: str) -> None:
        self.name, self.number = name, next(_numbers)
        if name not in _descriptions:
            try:
                _descriptions[name] = self._ask("describe")
            finally:
                self.close()
        bounds, steps = _descriptions[name]
        self.observation_space, self.action_space = (
            gymnasium.spaces.Box(np.array(low, kind), np.array(high, kind), dtype=kind)
            for low, high, kind in bounds
        )
        self.spec = gymnasium.envs.registration.EnvSpec(name, max_episode_steps=steps)

    def _ask(self, method: str, *arguments: object) -> Any:
        if (caller := os.getpid()) not in _servers:
            _servers[caller] = _Server()
        _servers[caller].users.add(self.number)
        return _servers[caller].ask(method, self.name, self.number, *arguments)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        obs, info = self._ask("reset", seed)
        return np.frombuffer(obs).copy(), info

    def step(self, action: Any) -> Any:
        obs, info, *outcome = self._ask("step", np.asarray(action).tolist())
        return np.frombuffer(obs).copy(), *outcome, info

    def close(self) -> None:
        server = _servers.get(os.getpid())
        if not (server and self.number in server.users):
            return
        with suppress(FaithError):  # it may have died
            self._ask("close")
        server.users.remove(self.number)
        if not server.users:
            _servers.pop(os.getpid()).stop()
