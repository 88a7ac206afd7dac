"""`make test-slurm`: a real single-node Slurm of its own, on loopback."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml
from support import run, start, wait_until, write

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.socket,cred_expire=10
StateSaveLocation={home}
SlurmdSpoolDir={home}
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=2,batch_sched_delay=0
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
KillWait=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=1
PartitionName=low Nodes=ALL Default=YES PriorityTier=1
PartitionName=high Nodes=ALL PriorityTier=2 PreemptMode=OFF
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def output(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


@pytest.fixture
def slurm(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/sbin")
    assert shutil.which("slurmctld"), "apt install slurmctld slurmd slurm-client munge"
    with tempfile.TemporaryDirectory() as home:  # short enough for a socket's path
        host, ports = socket.gethostname().partition(".")[0], [free_port(), free_port()]
        settings = CONFIG.format(host=host, ports=ports, user=getpass.getuser(), home=home)
        write(f"{home}/slurm.conf", settings)
        monkeypatch.setenv("SLURM_CONF", f"{home}/slurm.conf")
        Path(home, "key").write_bytes(os.urandom(128))
        Path(home, "key").chmod(0o600)
        files = [f"--{kind}-file={home}/{kind}" for kind in ("key", "pid", "seed")]
        socket_path = Path(home, "munge.socket")
        daemons = [subprocess.Popen(["munged", "-F", "-f", f"--socket={socket_path}", *files])]
        try:
            wait_until(socket_path.exists)
            daemons += [subprocess.Popen([name, "-D"]) for name in ("slurmctld", "slurmd")]
            wait_until(lambda: output("sinfo", "-ho", "%T") == "idle")
            yield
            output("scancel", "--me")
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()


def test_a_preempted_job_resumes_and_lands_in_the_record(slurm):
    rows = {"trained": {"mine": {"method": "rocbf", "seeds": [0, 1], "tables": ["small"]}}}
    write("experiments/rows/mine.yaml", yaml.safe_dump({"di": rows}))
    small = {"iterations": 800, "num_envs": 32, "runtime": {"checkpoint_seconds": 0}}
    small["evaluation"] = {"episodes": 64, "validation_episodes": 64}
    write("experiments/overrides.yaml", yaml.safe_dump(small))
    command = start("reproduce", "small", "hydra/launcher=submitit_slurm")
    folder = Path("data/runs/di/mine/seed0")
    wait_until(lambda: command.poll() is not None or any(folder.glob("checkpoint-*")))
    assert command.poll() is None, command.stderr.read()
    assert output("sbatch", "--partition=high", "--output=/dev/null", "--wrap=sleep 3")
    errors = command.communicate(timeout=400)[1]
    assert command.returncode == 0, errors

    selected = Path("data/record/di/mine/selected/seed0")
    first, second = json.loads((selected / "provenance.json").read_text())["starts"]
    assert first["from_iteration"] == 0 < second["from_iteration"] < 800
    assert "di/mine,1,safety" in Path("reports/results.csv").read_text()
    assert run("train", "di/mine", "--out", "here").returncode == 0
    weights = [Path(each, "weights.safetensors").read_bytes() for each in (folder, "here")]
    assert weights[0] == weights[1]
