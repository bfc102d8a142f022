"""`magnet doctor`, alone and under launchers."""

import json
import os

import pytest
from program import magnet, magnet_json


def findings(report):
    return {finding["name"]: finding["severity"] for finding in report["findings"]}


def test_two_ranks_report_their_places_and_a_right_sum():
    report = magnet_json("doctor", "train.device=cpu", ranks=2)

    assert report["ok"]
    assert {"magnet", "LibTorch", "MPI", "HDF5"} <= report["versions"].keys()
    assert [rank["local_rank"] for rank in report["ranks"]] == [0, 1]
    assert report["ranks"][1]["cores"] == sorted(os.sched_getaffinity(0))
    assert report["all_reduce"]["correct"] and report["all_reduce"]["seconds"] > 0
    assert f"{report['ranks'][0]['threads']} thread(s) each" in report["all_reduce"]["runtime"]


def test_a_warning_comes_with_a_remedy_and_lets_the_job_run():
    threads = len(os.sched_getaffinity(0)) + 1
    text = magnet("doctor", "train.device=cpu", f"train.threads={threads}").stdout

    assert f"would run {threads} threads" in text and "Leave train.threads" in text
    assert text.endswith("The job can run.\n")


def test_a_process_bound_to_one_core_is_told_of_the_idle_ones():
    cores = os.sched_getaffinity(0)
    if len(cores) < 2:
        pytest.skip("needs two cores")
    os.sched_setaffinity(0, {min(cores)})
    try:
        report = magnet_json("doctor", "train.device=cpu")
    finally:
        os.sched_setaffinity(0, cores)

    assert findings(report)["idle_cores"] == "warning"


def test_demanding_gpus_that_are_not_there_fails_on_all_ranks(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    report = json.loads(magnet("doctor", "--json", "train.device=cuda", ranks=2, status=1).stdout)

    assert not report["ok"] and report["all_reduce"] is None
    assert findings(report)["cpu_build" if report["build"] == "cpu" else "no_gpu"] == "error"


def test_of_sruns_tasks_without_mpi_only_the_first_reports(monkeypatch):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "4")
    monkeypatch.setenv("SLURM_PROCID", "0")
    assert "srun --mpi=pmix" in magnet("doctor", status=1).stdout
    monkeypatch.setenv("SLURM_PROCID", "3")
    assert magnet("doctor").stdout == ""
