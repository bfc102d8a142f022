"""Training over TCP between two hosts: network namespaces, joined only to each other."""

import os
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from machine import processes_of, require, require_root_and, wait_until
from program import BUILD, ROOT
from runs import last_checkpoint, losses, steps_logged, train, train_arguments

ADDRESSES = ("10.0.0.1", "10.0.0.2")
DEADLINE = 10
PATIENCE = 15  # of launch/mpirun-across-hosts.sh
LEEWAY = 10

# Stands in for ssh. As there, the command gets another host name and a fresh environment, and
# does not die with its caller.
REMOTE_SHELL = """#!/bin/sh
while [ "$1" != {address} ]; do shift; done
shift
ip netns exec {namespace} setsid unshare --uts env -i PATH=/usr/bin:/bin HOME="$HOME" \\
  sh -c "hostname far; $*"
"""


def ip(*words):
    return subprocess.run(["ip", *words], check=True, capture_output=True, text=True).stdout


def environment_of(pid):
    return Path(f"/proc/{pid}/environ").read_text().split("\0")


def is_rank(pid):
    return any(entry.startswith("PMIX_RANK=") for entry in environment_of(pid))


class Hosts:
    def __init__(self, near, far, folder):
        self.near, self.far, self.folder = near, far, folder
        (folder / "hosts").write_text("".join(f"{address} slots=2\n" for address in ADDRESSES))
        (folder / "remote").write_text(REMOTE_SHELL.format(address=ADDRESSES[1], namespace=far))
        (folder / "remote").chmod(0o755)

    @contextmanager
    def launch(self, *arguments):
        """Starts one rank on each host, from the near one. Its output goes to `log`."""
        words = [ROOT / "launch/local.sh", "--hostfile", self.folder / "hosts", *arguments]
        environment = {
            **os.environ,
            "MAGNET_BUILD": str(BUILD),
            "PRTE_MCA_plm_ssh_agent": str(self.folder / "remote"),
            "OMPI_MCA_pml": "ob1",  # over Open MPI's own transports, of which only TCP gets there
            "NCCL_DEBUG": "a b",
        }
        with (
            (self.folder / "log").open("w") as log,
            subprocess.Popen(
                ["ip", "netns", "exec", self.near, *map(str, words)],
                env=environment,
                stdout=log,
                stderr=log,
            ) as process,
        ):
            try:
                yield process
            finally:
                process.kill()

    def log(self):
        return (self.folder / "log").read_text()

    def rank_in(self, namespace, run):
        inside = {int(pid) for pid in ip("netns", "pids", namespace).split()}
        (rank,) = [pid for pid in processes_of(run) if pid in inside and is_rank(pid)]
        return rank

    def bytes_received(self):
        counter = "/sys/class/net/wire/statistics/rx_bytes"
        return int(ip("netns", "exec", self.far, "cat", counter))

    def cut_link(self):
        ip("-n", self.far, "link", "set", "wire", "down")


def remove(namespace):
    if pids := ip("netns", "pids", namespace).split():  # all of them were started by the test
        subprocess.run(["kill", "-KILL", *pids], check=False)
    ip("netns", "delete", namespace)


@pytest.fixture
def hosts(tmp_path):
    require_root_and("ip", "unshare", "hostname")
    near, far = (f"magnet-{os.getpid()}-{side}" for side in ("near", "far"))
    with ExitStack() as stack:
        for namespace in (near, far):
            made = subprocess.run(["ip", "netns", "add", namespace], capture_output=True, text=True)
            require(made.returncode == 0, f"no network namespaces: {made.stderr}")
            stack.callback(remove, namespace)
        ip("-n", near, "link", "add", "wire", "type", "veth", "peer", "name", "wire", "netns", far)
        for namespace, address in zip((near, far), ADDRESSES, strict=True):
            ip("-n", namespace, "address", "add", f"{address}/24", "dev", "wire")
            for link in ("lo", "wire"):
                ip("-n", namespace, "link", "set", link, "up")
        yield Hosts(near, far, tmp_path)


def test_two_hosts_train_like_one(hosts, example_data, tmp_path):
    two, one = tmp_path / "two hosts", tmp_path / "one"
    with hosts.launch(2, *train_arguments(example_data, two)) as job:
        assert job.wait(300) == 0, hosts.log()
    train(example_data, one, ranks=2)
    assert losses(two) == losses(one)
    weights, expected = last_checkpoint(two), last_checkpoint(one)
    assert all(weights[name].tobytes() == tensor.tobytes() for name, tensor in expected.items())
    # Each step's gradient crossed the link, but for the embedding rows that it did not touch.
    dense = [name for name in weights if not name.startswith(("adam.", "embedding."))]
    assert hosts.bytes_received() > 20 * sum(weights[name].nbytes for name in dense)


def test_the_far_rank_gets_the_settings_and_the_stop_signal(hosts, example_data, tmp_path):
    run = tmp_path / "run"
    arguments = train_arguments(example_data, run, "train.max_steps=1000000")
    with hosts.launch("--threads", 3, 2, *arguments) as job:
        wait_until(lambda: steps_logged(run) > 0, explain=hosts.log)
        rank = hosts.rank_in(hosts.far, run)
        assert {"OMP_NUM_THREADS=3", "NCCL_DEBUG=a b"} <= set(environment_of(rank))
        job.terminate()
        assert job.wait(300) == 75, hosts.log()


def test_cutting_the_link_ends_the_job_within_the_deadline(hosts, example_data, tmp_path):
    run = tmp_path / "run"
    settings = ("train.max_steps=1000000", f"train.timeout_seconds={DEADLINE}")
    with hosts.launch(2, *train_arguments(example_data, run, *settings)) as job:
        wait_until(lambda: steps_logged(run) > 2, explain=hosts.log)
        ranks = [hosts.rank_in(side, run) for side in (hosts.near, hosts.far)]
        hosts.cut_link()
        wait_until(lambda: not {*ranks} & {*processes_of(run)}, DEADLINE + LEEWAY, hosts.log)
        assert job.wait(PATIENCE + LEEWAY) == 1, hosts.log()
    assert f"timeout of {DEADLINE} s" in hosts.log()
