"""`faith.train` with its defaults: a first call against a second, and selection's share of one."""

import os
import tempfile
import time

from tabulate import tabulate

import faith

PENDULUM = faith.Problem("Pendulum-v1", lambda obs: abs(obs[2]) - 6.0)
HOPPER = faith.Problem(
    "Hopper-v5",
    lambda _, info: info.get("x_velocity", 0.0) - 0.7402,  # Safety-Gymnasium's limit
)


def timed(problem):
    """Selection is what follows the learning curve's last point."""
    moments, began = [], time.perf_counter()
    faith.train(problem, callback=lambda _: moments.append(time.perf_counter()))
    ended = time.perf_counter()
    return f"{ended - began:.0f}", f"{(ended - moments[-1]) / (ended - began):.0%}"


if __name__ == "__main__":
    calls = {"Pendulum, first": PENDULUM, "Pendulum, second": PENDULUM, "Hopper": HOPPER}
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["FAITH_CACHE"] = os.environ["TORCHINDUCTOR_CACHE_DIR"] = empty_cache
        rows = [[name, *timed(problem)] for name, problem in calls.items()]
    print(tabulate(rows, ["Call", "Seconds", "Selection"], "pipe"), end="\n\n")
