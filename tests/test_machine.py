from pathlib import Path

import pytest
from support import write

from faith import machine

VERSION_2 = {
    "own": "0::/job/step",
    "job/cpu.max": "50000 100000",
    "job/step/cpu.max": "max 100000",
    "job/memory.max": "1000",
    "job/memory.current": "700",
    "job/memory.stat": "anon 500\nactive_file 50\ninactive_file 150",
    "job/step/memory.max": "max",
}
VERSION_1 = {
    "own": "5:cpu,cpuacct:/job\n4:memory:/job\n3:pids:/",
    "cpu,cpuacct/cpu.cfs_quota_us": "-1",
    "cpu,cpuacct/job/cpu.cfs_quota_us": "50000",
    "cpu,cpuacct/job/cpu.cfs_period_us": "100000",
    "memory/job/memory.limit_in_bytes": "1000",
    "memory/job/memory.usage_in_bytes": "700",
    "memory/job/memory.stat": "inactive_file 1\ntotal_inactive_file 200",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_a_control_groups_limits_are_the_limits(files, monkeypatch):
    for name, text in files.items():
        write(name, text)
    monkeypatch.setattr(machine, "OWN_CGROUPS", Path("own"))
    monkeypatch.setattr(machine, "CGROUP_ROOT", Path())
    assert (machine.cores(), machine.free_memory()) == (1, 500)
