"""Jobs on a real Slurm of two nodes, which are namespaces of this machine."""

import os
import signal
import subprocess

import pytest
from machine import require, require_root_and, wait_until
from program import magnet_json
from runs import SMALL, rows, steps_logged, train
from slurm_user import CONFIG, User

from cluster import nodes as namespaces
from cluster import slurm
from cluster.nodes import NODES, two_nodes
from cluster.sweep import Sweep, freeze_a_worker_in_a_trial
from kill_and_resume import outcome

TIMEOUT = 8  # after which the claims of a lost node lapse


@pytest.fixture
def nodes():
    require_root_and(*slurm.PROGRAMS, *namespaces.PROGRAMS)
    made = subprocess.run(["unshare", "--net", "--pid", "--fork", "true"], capture_output=True)
    require(made.returncode == 0, f"no namespaces: {made.stderr}")
    with two_nodes() as running:
        yield running


def test_a_sweep_loses_no_trial_with_a_worker_and_a_node(nodes, tmp_path):
    sweep = Sweep(tmp_path, 6, [2, 4], TIMEOUT)
    sweep.submit(nodes)
    worker, _ = (freeze_a_worker_in_a_trial(nodes, node) for node in NODES)
    os.kill(worker, signal.SIGKILL)
    nodes.kill(NODES[1])
    nodes.declare_down(NODES[1])
    nodes.cluster.drain()
    result = sweep.audit()
    assert not result["faults"] and result["rungs taken over"] >= 2, sweep.logs()
    assert result["rungs scored in the workers' logs"] >= 6


def test_a_job_across_two_nodes_is_requeued_and_ends_like_an_unbroken_run(
    nodes, example_data, tmp_path
):
    user = User(nodes.cluster, tmp_path)
    user.configure("ranks_per_node=1", "export OMPI_MCA_btl=self,tcp")
    # The budget is set last, so that the job cannot end before its node does.
    config = tmp_path / "config.yaml"
    config.write_text(CONFIG.read_text().replace("max_steps: 4000", "max_steps: 1000000"))
    settings = [setting for setting in SMALL if "max_steps" not in setting]
    settings += [f"data={example_data}", f"out={user.run}", f"train.timeout_seconds={TIMEOUT}"]
    (job,) = user.submit("train-multinode", config, *settings)
    user.await_step(3)
    assert magnet_json("status", user.run)["host"] == NODES[0]
    user.warn(job)
    user.await_requeue(job)
    saved = steps_logged(user.run)
    nodes.cluster.hasten(job)
    user.await_step(saved + 3)

    nodes.kill(NODES[1])
    nodes.declare_down(NODES[1])
    wait_until(lambda: nodes.cluster.show(job)["Restarts"] == "2", explain=user.log)
    steps = steps_logged(user.run) + 5
    config.write_text(CONFIG.read_text().replace("max_steps: 4000", f"max_steps: {steps}"))
    nodes.revive(NODES[1])
    assert user.outcomes(job) == ["COMPLETED"], user.log()

    train(example_data, tmp_path / "whole", f"train.max_steps={steps}", ranks=2)
    assert outcome(user.run) | {"files": None} == outcome(tmp_path / "whole") | {"files": None}
    assert {row["slowest_host"] for row in rows(user.run)} <= set(NODES)
    assert nodes.bytes_received(NODES[1]) > steps * 10_000  # the gradients crossed the link
    assert not list(user.run.glob("pulses-*"))
