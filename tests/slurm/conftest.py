"""A private one-node Slurm on loopback, from Debian's packages. Nothing is installed system-wide."""

import os
import shlex
import shutil
import socket
import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path

import pytest

PACKAGES = ["slurmctld", "slurmd", "slurm-client", "slurm-wlm-basic-plugins", "munge", "libmunge2"]
LIBRARIES = ["libhwloc15", "liblua5.1-0"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def cluster_settings(state, libraries):
    settings = {
        "ClusterName": "test",
        "SlurmctldHost": "localhost(127.0.0.1)",
        "SlurmctldPort": free_port(),
        "SlurmdPort": free_port(),
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "AuthInfo": f"socket={state}/munge.socket",
        "PluginDir": libraries / "slurm-wlm",
        "PlugStackConfig": os.devnull,
        "StateSaveLocation": state,
        "SlurmdSpoolDir": state,
        "SlurmctldPidFile": state / "controller.pid",
        "SlurmdPidFile": state / "node.pid",
        "MailProg": shutil.which("true"),
        "ProctrackType": "proctrack/linuxproc",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU_Memory",
        "SchedulerParameters": "batch_sched_delay=0",
        "SlurmdParameters": "config_overrides",
        "MinJobAge": 3600,
        "GresTypes": "gpu",
    }
    return [
        *(f"{key}={value}" for key, value in settings.items()),
        "NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=20000 Gres=gpu:1",
        "PartitionName=main Nodes=node Default=YES",
        "PartitionName=gpu Nodes=node",
    ]


def unpack_slurm(state):
    subprocess.run(["apt-get", "download", "-qq", *PACKAGES, *LIBRARIES], cwd=state, check=True)
    for package in state.glob("*.deb"):
        subprocess.run(["dpkg", "--extract", package, state], check=True)
    for daemon in ("slurmctld", "slurmd", "slurmstepd"):
        # Under Debian's longer names the daemons ignore the GPU.
        (state / "usr/sbin" / daemon).symlink_to(f"{daemon}-wlm")
    return state / "usr/lib" / sysconfig.get_config_var("MULTIARCH")


@pytest.fixture(scope="session")
def slurm_commands():
    """The folder with `sbatch`, `squeue` and the rest, bound to a running cluster that has one dummy GPU."""
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        pytest.fail("the Slurm test needs root on Debian, after `apt-get update`")
    with tempfile.TemporaryDirectory() as folder:
        state = Path(folder)
        state.chmod(0o755)
        libraries = unpack_slurm(state)
        (state / "slurm.conf").write_text("\n".join(cluster_settings(state, libraries)) + "\n")
        (state / "gres.conf").write_text(f"Name=gpu File={os.devnull}\n")
        own = {"SLURM_CONF": f"{state}/slurm.conf", "LD_LIBRARY_PATH": f"{libraries}:{libraries}/slurm-wlm"}
        commands = state / "commands"
        commands.mkdir()
        # Wrappers, because the plugin clears SLURM_* variables before it calls srun inside a job.
        for command in (state / "usr/bin").glob("s*"):
            line = shlex.join(["env", *(f"{name}={value}" for name, value in own.items()), str(command)])
            (commands / command.name).write_text(f'#!/bin/sh\nexec {line} "$@"\n')
            (commands / command.name).chmod(0o755)

        key = state / "munge.key"
        key.touch(mode=0o600)
        key.write_bytes(os.urandom(128))
        munge = [f"--key-file={key}", f"--socket={state}/munge.socket", "--foreground"]
        munge += [f"--{kind}-file={state}/munge.{kind}" for kind in ("pid", "seed")]
        starts = {
            "munged": munge,
            "slurmctld": ["-D"],
            "slurmd": ["-D", "-N", "node", "-d", state / "usr/sbin/slurmstepd"],
        }
        daemons = []
        try:
            for name, arguments in starts.items():
                daemons.append(
                    subprocess.Popen([state / "usr/sbin" / name, *arguments], env=os.environ | own)
                )
                time.sleep(1)
            wait_until_idle(commands)
            yield commands
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait(60)


def wait_until_idle(commands):
    for _ in range(60):
        if "idle" in subprocess.run([commands / "sinfo"], capture_output=True, text=True).stdout:
            return
        time.sleep(1)
    pytest.fail("the Slurm node never became idle")
