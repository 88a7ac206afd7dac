"""The time of `make reproduce-table3` in a fresh clone of the last commit, with empty caches."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from tabulate import tabulate


def minutes(target: str, clone: Path, environment: dict[str, str]) -> tuple[str, str]:
    """On the clock, and of CPU time."""
    started = time.perf_counter()
    process = subprocess.Popen(["make", target], cwd=clone, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"`make {target}` failed.")
    used = usage.ru_utime + usage.ru_stime
    return f"{(time.perf_counter() - started) / 60:.1f}", f"{used / 60:.1f}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "clone")
        subprocess.run(["git", "clone", "--quiet", Path(__file__).parents[1], clone], check=True)
        caches = dict.fromkeys(["FAITH_CACHE", "TORCHINDUCTOR_CACHE_DIR"], f"{scratch}/cache")
        rows = [
            (f"make {target}", *minutes(target, clone, os.environ | caches))
            for target in ("install", "reproduce-table3")
        ]
    print(tabulate(rows, ["", "Minutes", "CPU-minutes"], "pipe", disable_numparse=True), end="\n\n")
