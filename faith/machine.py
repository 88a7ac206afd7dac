"""How many cores and how much memory this process may use.

In a container or a cluster's job that is less than the machine has.
"""

import math
import os
from collections.abc import Iterator
from pathlib import Path

OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")


def _cgroups(controller: str) -> Iterator[Path]:
    """Our control group's folder and those above it, in version 1 or 2 of cgroups(7)."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        _, controllers, own = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            for path in (Path(own), *Path(own).parents):
                yield CGROUP_ROOT / controllers / path.relative_to("/")


def _words(folder: Path, *names: str) -> list[str]:
    """The words in those of the named files that exist."""
    return [
        word
        for name in names
        if (folder / name).exists()
        for word in (folder / name).read_text().split()
    ]


def cores() -> int:
    count = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    for folder in _cgroups("cpu"):
        quota = _words(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if quota and quota[0].isdecimal():  # otherwise "max" or -1
            count = min(count, math.ceil(int(quota[0]) / int(quota[1])))
    return count


def free_memory() -> int:
    """The bytes that this process can still allocate."""
    import psutil

    free = int(psutil.virtual_memory().available)
    for folder in _cgroups("memory"):
        limit = _words(folder, "memory.max", "memory.limit_in_bytes")
        if limit and limit[0].isdecimal():
            used = sum(map(int, _words(folder, "memory.current", "memory.usage_in_bytes")))
            words = _words(folder, "memory.stat")
            stat = dict(zip(words[::2], words[1::2], strict=True))
            # The kernel gives up cached files before it refuses memory.
            cached = (
                stat.get(f"total_{k}") or stat.get(k, 0) for k in ("active_file", "inactive_file")
            )
            free = min(free, int(limit[0]) - used + sum(map(int, cached)))
    return free
