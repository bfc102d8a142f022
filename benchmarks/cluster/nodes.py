"""A Slurm of two nodes and a controller, each in namespaces of its own.

Their network is joined to nothing else. They share the files and the cores of this machine, but not
a host name, processes or shared memory, so magnet and MPI take them for different machines.
"""

import os
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from cluster.slurm import Cluster, configured_cluster

NODES = ("node1", "node2")
ADDRESSES = {"head": "10.0.0.1", "node1": "10.0.0.2", "node2": "10.0.0.3"}
PROGRAMS = ("ip", "nsenter", "unshare", "hostname", "mount")

SITE = f"""
SlurmctldHost=head({ADDRESSES["head"]})
SlurmdTimeout=60
ReturnToService=2
NodeName={",".join(NODES)} NodeAddr={",".join(ADDRESSES[node] for node in NODES)} CPUs=2
PartitionName=main Nodes=ALL Default=YES
"""

# The shell is the host's first process, so it stays to reap the orphans.
BOOT = """
set -e
hostname {host}
mount --bind {folder}/hosts /etc/hosts
mount -t tmpfs -o mode=755 none {folder}/node
mount -t tmpfs none /dev/shm
{daemon} -D & wait
"""


def ip(*words: str) -> str:
    return subprocess.run(["ip", *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def namespace_of(host: str) -> str:
    return f"magnet-{os.getpid()}-{host}"


@contextmanager
def private_network() -> Iterator[None]:
    with ExitStack() as stack:
        for host in ADDRESSES:
            ip("netns", "add", namespace_of(host))
            stack.callback(ip, "netns", "delete", namespace_of(host))
        head = ("-n", namespace_of("head"), "link")
        ip(*head, "add", "wire", "type", "bridge")
        for node in NODES:
            ip(*head, "add", node, "type", "veth", "peer", "wire", "netns", namespace_of(node))
            ip(*head, "set", node, "master", "wire", "up")
        for host, address in ADDRESSES.items():
            ip("-n", namespace_of(host), "address", "add", f"{address}/24", "dev", "wire")
            for link in ("lo", "wire"):
                ip("-n", namespace_of(host), "link", "set", link, "up")
        yield


class Nodes:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.power = {host: ExitStack() for host in ADDRESSES}

    def boot(self, host: str) -> None:
        folder = shlex.quote(str(self.cluster.folder))
        script = BOOT.format(
            host=host, folder=folder, daemon="slurmd" if host in NODES else "slurmctld"
        )
        # `ip netns exec` would hide /sys/fs/cgroup, without which slurmd does not start.
        inside = ("nsenter", f"--net=/run/netns/{namespace_of(host)}")
        apart = ("unshare", "--uts", "--pid", "--mount-proc", "--kill-child")
        self.power[host].enter_context(
            self.cluster.daemon(host, *inside, *apart, "bash", "-c", script, stop="KILL")
        )

    def kill(self, host: str) -> None:
        """Ends all its processes at once, as a power cut does."""
        self.power[host].close()

    def declare_down(self, node: str) -> None:
        """Spares the minute in which Slurm would find that out."""
        self.cluster.run("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=killed")

    def revive(self, node: str) -> None:
        self.boot(node)
        self.cluster.await_node(node, "IDLE ", "MIXED ", "ALLOCATED ")

    def pids(self, host: str) -> list[int]:
        return [int(pid) for pid in ip("netns", "pids", namespace_of(host)).split()]

    def bytes_received(self, node: str) -> int:
        counter = "/sys/class/net/wire/statistics/rx_bytes"
        return int(ip("netns", "exec", namespace_of(node), "cat", counter))


@contextmanager
def two_nodes() -> Iterator[Nodes]:
    with configured_cluster(SITE) as cluster, private_network(), ExitStack() as stack:
        names = {"localhost": "127.0.0.1"} | ADDRESSES
        hosts = "".join(f"{address} {name}\n" for name, address in names.items())
        (cluster.folder / "hosts").write_text(hosts)
        cluster.login = ("ip", "netns", "exec", namespace_of("head"))
        nodes = Nodes(cluster)
        for host in ADDRESSES:
            stack.callback(nodes.kill, host)
            nodes.boot(host)
        for node in NODES:
            cluster.await_node(node, "IDLE ")
        yield nodes
