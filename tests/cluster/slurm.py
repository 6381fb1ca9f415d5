"""A controller and three nodes on loopback, and a stand-in for them."""

import contextlib
import getpass
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

NODES = ["n1", "n2", "n3"]
# The nodes claim more processors than there are, so that many small jobs wait side by side.
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket={folder}/munge.sock,cred_expire=10
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=1
JobRequeue=1
KillWait=2
MessageTimeout=60
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,default_queue_depth=1000
NodeName=n[1-3] NodeHostname={host} NodeAddr=127.0.0.1 Port=[{ports[1]},{ports[2]},{ports[3]}] CPUs=8 RealMemory=1000
PartitionName=p Nodes=ALL Default=YES State=UP
"""


def said_by(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return found


def free_ports(count):
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return sorted(server.getsockname()[1] for server in servers)


@contextlib.contextmanager
def daemon(log, *command):
    with open(log, "w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            yield
        finally:
            process.terminate()


@contextlib.contextmanager
def cluster():
    """While this lasts, Slurm's commands in this process and its children reach only that cluster."""
    with tempfile.TemporaryDirectory(prefix="slurm-") as name, contextlib.ExitStack() as stack:
        folder = Path(name)
        (folder / "slurm.conf").write_text(CONFIGURATION.format(
            host=socket.gethostname().split(".")[0], user=getpass.getuser(), folder=folder, ports=free_ports(4)))
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        for variable in [each for each in os.environ if each.startswith(("SLURM_", "SBATCH_", "SQUEUE_", "SCANCEL_"))]:
            del os.environ[variable]
        os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
        os.environ["PATH"] += ":/usr/sbin"
        subprocess.run(["mungekey", "-c", "-k", folder / "key"], check=True)
        files = {"key-file": "key", "socket": "munge.sock", "pid-file": "munge.pid", "seed-file": "seed"}
        stack.enter_context(daemon(folder / "munge.log", "munged", "-F", "-f",
                                   *(f"--{flag}={folder / file}" for flag, file in files.items())))
        try:
            wait_until((folder / "munge.sock").exists, "munged", 30)
            stack.enter_context(daemon(folder / "controller.log", "slurmctld", "-D", "-c"))
            for node in NODES:
                stack.enter_context(daemon(folder / f"{node}.log", "slurmd", "-D", "-c", "-N", node))
            wait_until(lambda: said_by("sinfo", "-hN", "-o", "%t").split() == ["idle"] * len(NODES), "the nodes", 30)
        except TimeoutError:
            print(*(log.read_text() for log in folder.glob("*.log")))
            raise
        try:
            yield
        finally:
            said_by("scancel", "--partition=p")
            wait_until(lambda: not said_by("squeue", "-h"), "an empty queue")


@contextlib.contextmanager
def stand_in():
    """Gives the folder of its records, and the environment in which it takes Slurm's place."""
    with tempfile.TemporaryDirectory(prefix="stand-in-") as name:
        path = f"{Path(__file__).resolve().parent / 'stand_in'}:{os.environ['PATH']}"
        yield Path(name), os.environ | {"STAND_IN": name, "PATH": path}
