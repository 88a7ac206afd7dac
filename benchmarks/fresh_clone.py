"""The time of `make reproduce-table3` in a fresh clone of the last commit, with empty caches."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from tabulate import tabulate


def minutes(target: str, clone: Path, environment: dict[str, str]) -> str:
    started = time.perf_counter()
    subprocess.run(["make", target], cwd=clone, env=environment, check=True)
    return f"{(time.perf_counter() - started) / 60:.1f}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "clone")
        subprocess.run(["git", "clone", "--quiet", Path(__file__).parents[1], clone], check=True)
        caches = dict.fromkeys(["FAITH_CACHE", "TORCHINDUCTOR_CACHE_DIR"], f"{scratch}/cache")
        rows = [
            (f"make {target}", minutes(target, clone, os.environ | caches))
            for target in ("install", "reproduce-table3")
        ]
    print(tabulate(rows, ["", "Minutes"], "pipe", disable_numparse=True), end="\n\n")
