"""A real Slurm of one node, which is this machine."""

import socket
from contextlib import ExitStack, contextmanager
from pathlib import Path

from machine import require, require_root_and

from cluster.slurm import PROGRAMS, configured_cluster

CPUS = 4  # whatever the machine has

SITE = """
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
{binding}
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
MessageTimeout=60

GresTypes=gpu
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


@contextmanager
def running_cluster():
    require_root_and(*PROGRAMS)
    host = socket.gethostname().split(".")[0]
    address, binding = loopback_address(host)
    ports = free_ports(address, 2)
    site = SITE.format(host=host, address=address, binding=binding, ports=ports, cpus=CPUS)
    with configured_cluster(site) as cluster, ExitStack() as stack:
        (cluster.folder / "gres.conf").write_text(GPUS)
        for daemon in ("slurmctld", "slurmd"):
            stack.enter_context(cluster.daemon(daemon, daemon, "-D"))
        cluster.await_node(host, "IDLE ")
        require("pmix" in cluster.run("srun", "--mpi=list"), "this Slurm has no PMIx plugin")
        stack.callback(cluster.cancel_all)
        yield cluster
