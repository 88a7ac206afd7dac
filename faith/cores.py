"""How many processor cores there are to use."""

import os


def cores() -> int:
    """Those this process may use, which on a cluster is fewer than the node has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
