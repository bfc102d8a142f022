"""A real Slurm, run from a private folder. It shares nothing with a system's own."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cluster.waiting import wait_until

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "srun", "scontrol", "scancel", "squeue")

# `config_overrides` makes Slurm believe in a node's CPUs, whatever the machine has.
CONFIG = """
ClusterName=test
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdSpoolDir={folder}/node
SlurmdPidFile={folder}/node/slurmd.pid
TmpFS={folder}/node
MailProg=/bin/true

ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerType=sched/builtin
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0
MinJobAge=3600
SlurmdParameters=config_overrides
"""


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        foreign = ("SLURM", "SBATCH_", "SRUN_", "SQUEUE_", "SCANCEL_", "SCONTROL_", "MAGNET_SITE")
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(foreign)}
        self.environment["SLURM_CONF"] = str(folder / "slurm.conf")
        self.login: Sequence[str] = ()  # the words before a command that talks to Slurm

    def run(self, *words: object, check: bool = True) -> str:
        command = [*self.login, *map(str, words)]
        result = subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=120
        )
        assert result.returncode == 0 or not check, result.stderr + self.daemon_logs()
        return result.stdout

    def log(self, daemon: str) -> str:
        return (self.folder / f"{daemon}.log").read_text()

    def daemon_logs(self) -> str:
        return "".join(f"\n{log}:\n{log.read_text()[-3000:]}" for log in self.folder.glob("*.log"))

    def tasks(self, job: str) -> list[dict[str, str]]:
        """What Slurm says of a job, or of each task of an array."""
        lines = self.run("scontrol", "--oneliner", "show", "job", job).splitlines()
        return [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines]

    def show(self, job: str) -> dict[str, str]:
        (fields,) = self.tasks(job)
        return fields

    def queued(self) -> list[str]:
        return self.run("squeue", "--noheader", "--format=%A").split()

    def await_node(self, name: str, *states: str) -> None:
        def has_state() -> bool:
            node = self.run("scontrol", "show", "node", name, check=False)
            return any(f"State={state}" in node for state in states)

        wait_until(has_state, explain=self.daemon_logs)

    def drain(self) -> None:
        """Waits until every job has ended. Requeued ones are spared Slurm's two-minute pause."""

        def is_empty() -> bool:
            jobs = self.run("squeue", "--noheader", "--array", "--format=%i %T %r").splitlines()
            for job in jobs:
                if job.endswith("PENDING BeginTime"):
                    self.hasten(job.split()[0])
            return not jobs

        wait_until(is_empty, explain=lambda: self.run("squeue") + self.daemon_logs())

    def hasten(self, job: str) -> None:
        # A node refuses to start a job again in the second in which it ended it.
        time.sleep(1.1)
        self.run("scontrol", "update", f"JobId={job}", "StartTime=now", check=False)

    def cancel_all(self) -> None:
        def is_empty() -> bool:
            if jobs := self.queued():  # again and again, in case a faulty job revives itself
                self.run("scancel", *jobs, check=False)
            return not jobs

        wait_until(is_empty)

    @contextmanager
    def daemon(self, name: str, *words: str, stop: str = "TERM") -> Iterator[None]:
        """Its log has that name. It gets the signal `stop` at the end, also if Python is killed."""
        command = ["setpriv", "--pdeathsig", stop, *words]
        with (self.folder / f"{name}.log").open("a") as log:
            process = subprocess.Popen(
                command, env=self.environment, stdout=log, stderr=log, start_new_session=True
            )
        try:
            yield
        finally:
            process.send_signal(signal.Signals[f"SIG{stop}"])
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


@contextmanager
def configured_cluster(site: str) -> Iterator[Cluster]:
    """With munge running, but no daemon of Slurm. `site` names its hosts and partitions."""
    with ExitStack() as stack:
        # A longer path, such as one of pytest's, would be too long for the sockets.
        folder = Path(tempfile.mkdtemp(prefix="slurm-"))
        stack.callback(shutil.rmtree, folder)
        (folder / "slurm.conf").write_text(CONFIG.format(folder=folder) + site)
        for name in ("state", "node"):
            (folder / name).mkdir()
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))

        cluster = Cluster(folder)
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        # Without --force, munged wants its socket in a folder that all users can enter.
        munge = ("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        stack.enter_context(cluster.daemon("munged", *munge))
        wait_until((folder / "munge.socket").exists, explain=cluster.daemon_logs)
        yield cluster
