"""A real Slurm of one node, run from a private folder. It shares nothing with a system's own."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from machine import require, require_root_and, wait_until

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "srun", "scontrol", "scancel", "squeue")
CPUS = 4  # whatever the machine has: `config_overrides` makes Slurm believe it

CONFIG = """
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
{binding}
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
TmpFS={folder}
MailProg=/bin/true

ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerType=sched/builtin
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
MessageTimeout=60
MinJobAge=3600

GresTypes=gpu
SlurmdParameters=config_overrides
NodeName={host} NodeAddr={address} CPUs={cpus} Gres=gpu:fake:2
PartitionName=main Nodes=ALL Default=YES PriorityTier=1
PartitionName=graceful Nodes=ALL PriorityTier=1 GraceTime=600
PartitionName=urgent Nodes=ALL PriorityTier=2 PreemptMode=OFF
"""

# Slurm counts GPUs by their device files, and any will do.
GPUS = "Name=gpu Type=fake File=/dev/null\nName=gpu Type=fake File=/dev/zero\n"


def free_ports(address, count):
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server((address, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def loopback_address(host):
    """The daemons' address, and the setting that keeps them off the other interfaces.

    Slurm binds either every address or that of the host's name."""
    for line in Path("/etc/hosts").read_text().splitlines():
        address, *names = line.split() or [""]
        if host in names and address.startswith("127."):
            return address, "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny"
    return "127.0.0.1", ""


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        foreign = ("SLURM", "SBATCH_", "SRUN_", "SQUEUE_", "SCANCEL_", "SCONTROL_", "MAGNET_SITE")
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(foreign)}
        self.environment["SLURM_CONF"] = str(folder / "slurm.conf")

    def run(self, *words, check=True):
        words = [str(word) for word in words]
        result = subprocess.run(
            words, env=self.environment, capture_output=True, text=True, timeout=120
        )
        assert result.returncode == 0 or not check, result.stderr + self.daemon_logs()
        return result.stdout

    def log(self, daemon):
        return (self.folder / f"{daemon}.log").read_text()

    def daemon_logs(self):
        return "".join(f"\n{log}:\n{log.read_text()[-3000:]}" for log in self.folder.glob("*.log"))

    def tasks(self, job):
        """What Slurm says of a job, or of each task of an array."""
        lines = self.run("scontrol", "--oneliner", "show", "job", job).splitlines()
        return [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines]

    def show(self, job):
        (fields,) = self.tasks(job)
        return fields

    def queued(self):
        return self.run("squeue", "--noheader", "--format=%A").split()

    def drain(self):
        """Waits until every job has ended. Requeued ones are spared Slurm's two-minute pause."""

        def is_empty():
            jobs = self.run("squeue", "--noheader", "--format=%i %T %r").splitlines()
            for job in jobs:
                if job.endswith("PENDING BeginTime"):
                    self.hasten(job.split()[0])
            return not jobs

        wait_until(is_empty, explain=lambda: self.run("squeue") + self.daemon_logs())

    def hasten(self, job):
        # A node refuses to start a job again in the second in which it ended it.
        time.sleep(1.1)
        self.run("scontrol", "update", f"JobId={job}", "StartTime=now", check=False)

    def cancel_all(self):
        def is_empty():
            if jobs := self.queued():  # again and again, in case a faulty job revives itself
                self.run("scancel", *jobs, check=False)
            return not jobs

        wait_until(is_empty)

    @contextmanager
    def daemon(self, name, *options):
        # The kernel stops the daemon if pytest is killed.
        words = ["setpriv", "--pdeathsig", "TERM", name, *options]
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                words, env=self.environment, stdout=log, stderr=log, start_new_session=True
            )
        try:
            yield
        finally:
            process.terminate()
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


@contextmanager
def running_cluster():
    require_root_and(*PROGRAMS)
    with ExitStack() as stack:
        # Not under pytest's folder, whose path is too long for the sockets.
        folder = Path(tempfile.mkdtemp(prefix="slurm-"))
        stack.callback(shutil.rmtree, folder)
        host = socket.gethostname().split(".")[0]
        address, binding = loopback_address(host)
        settings = {"folder": folder, "host": host, "address": address, "binding": binding}
        config = CONFIG.format(**settings, ports=free_ports(address, 2), cpus=CPUS)
        (folder / "slurm.conf").write_text(config)
        (folder / "gres.conf").write_text(GPUS)
        for name in ("state", "spool"):
            (folder / name).mkdir()
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))

        cluster = Cluster(folder)
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        # Without --force, munged wants its socket in a folder that all users can enter.
        munge = ("--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        stack.enter_context(cluster.daemon("munged", *munge))
        wait_until((folder / "munge.socket").exists, explain=cluster.daemon_logs)
        stack.enter_context(cluster.daemon("slurmctld", "-D"))
        stack.enter_context(cluster.daemon("slurmd", "-D"))
        wait_until(
            lambda: "State=IDLE " in cluster.run("scontrol", "show", "node", check=False),
            explain=cluster.daemon_logs,
        )
        require("pmix" in cluster.run("srun", "--mpi=list"), "this Slurm has no PMIx plugin")
        stack.callback(cluster.cancel_all)
        yield cluster
