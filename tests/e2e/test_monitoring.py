"""What a job's logs say of its machines, and `magnet status`."""

import json
import math
import shutil
import signal
import socket
from datetime import UTC, datetime

import numpy as np
import pytest
from gpu import CUDA, emulated_usage, gpu_build, require_emulator
from program import magnet, magnet_json
from runs import (
    checkpoint_path,
    checkpoint_steps,
    endless_job,
    last_checkpoint,
    rows,
    steps_logged,
    train,
)

UNJUDGED = ("eval.split=", "eval.final_splits=")


def test_the_gradient_norm_is_that_before_clipping(example_data, tmp_path):
    before = datetime.now(UTC).replace(microsecond=0)
    for clip in (0, 0.001):
        settings = ("train.max_steps=1", f"optimizer.clip_norm={clip}", "optimizer.beta1=0")
        train(example_data, tmp_path / str(clip), *settings, *UNJUDGED)
    # With that beta, Adam's mean is the last gradient.
    state = last_checkpoint(tmp_path / "0")
    parts = [np.linalg.norm(state[name]) for name in state if name.startswith("adam.mean/")]
    (row,), (clipped,) = rows(tmp_path / "0"), rows(tmp_path / "0.001")
    assert row["gradient_norm"] == pytest.approx(math.hypot(*parts), rel=1e-4)
    assert clipped["gradient_norm"] == row["gradient_norm"] > 0.001

    assert before <= datetime.fromisoformat(row["time"]) <= datetime.now(UTC)
    assert clipped["hyperparameters"]["optimizer.clip_norm"] == 0.001
    assert 50 < row["host_memory_mb"] < 5000 and "gpu_memory_mb" not in row


def test_the_rank_that_has_all_the_work_is_the_slowest(example_data, tmp_path):
    # A batch of one pair goes to the first rank.
    settings = (
        "train.batch_size=1",
        "train.log_every=20",
        "model.width=128",
        "model.ffn_width=512",
    )
    train(example_data, tmp_path, *settings, "optimizer.frozen=embedding", *UNJUDGED, ranks=2)
    (row,) = rows(tmp_path)
    assert (row["slowest_rank"], row["slowest_host"]) == (0, socket.gethostname())
    assert 1 < row["slowest_ratio"] <= 2


def test_the_logs_have_the_memory_and_the_utilisation_of_all_gpus(example_data, tmp_path):
    settings = (CUDA, "train.max_steps=2", *UNJUDGED)
    with gpu_build():
        require_emulator()
        with emulated_usage(tmp_path / "usage") as usage:
            train(example_data, tmp_path / "one", *settings)
        train(example_data, tmp_path / "two", *settings, ranks=2)
    assert rows(tmp_path / "one")[-1]["gpu_memory_mb"] == usage["peak_bytes"] / 2**20
    # The stand-in for the driver says that the first GPU is 10% busy, and the second 20%.
    assert rows(tmp_path / "two")[-1]["gpu_utilisation"] == pytest.approx(0.15)
    assert "GPUs busy     15%" in magnet("status", tmp_path / "two").stdout


def test_status_follows_a_run_through_its_life(example_data, tmp_path):
    def status():
        return magnet_json("status", tmp_path)

    with endless_job(example_data, tmp_path, "checkpoint.every_steps=2") as job:
        job.wait_until(lambda: steps_logged(tmp_path) > 3)
        running = status()
        assert "time left     about " in magnet("status", tmp_path).stdout
        job.send(signal.SIGSTOP)
        assert status()["state"] == "silent"
        job.send(signal.SIGUSR1)
        job.send(signal.SIGCONT)
        job.wait(75)
    assert (running["state"], running["pid"]) == ("running", job.process.pid)
    assert 3 < running["step"] < running["total_steps"] == 10**9
    # A step takes more than a millisecond and less than ten seconds.
    assert 10**6 < running["seconds_left"] < 10**10 and running["speed"] > 0
    stopped, saved = status(), checkpoint_steps(tmp_path)[-1]
    assert (stopped["state"], stopped["seconds_left"]) == ("stopped", None)
    assert stopped["step"] == stopped["checkpoint"]["step"] == saved

    train(example_data, tmp_path, "seed=2", status=2)
    assert (status()["state"], status()["last_error"]) == ("stopped", None)

    with endless_job(example_data, tmp_path) as job:
        job.wait_until(lambda: steps_logged(tmp_path) > saved)
    assert status()["state"] == "killed"

    train(example_data, tmp_path, f"train.max_steps={saved + 1}")
    finished = status()
    assert (finished["state"], finished["step"]) == ("finished", saved + 1)
    assert finished["best"]["value"] == max(row["f1"] for row in rows(tmp_path, "validation.jsonl"))


def test_status_has_the_error_that_ended_a_run(example_data, tmp_path):
    train(example_data, tmp_path, "optimizer.learning_rate=1e30", status=1)
    status = magnet_json("status", tmp_path)
    assert status["state"] == "failed"
    assert "stopped being finite at step 2" in status["last_error"]["message"]
    assert status["last_error"]["message"] in magnet("status", tmp_path).stdout


def test_status_has_the_error_of_a_job_that_could_not_start(example_data, tmp_path):
    def fails(*settings):
        said = train(example_data, tmp_path, *settings, status=2).stderr
        status = magnet_json("status", tmp_path)
        assert status["state"] == "failed" and status["last_error"]["message"] in said

    fails("train.init_from=nothing")
    train(example_data, tmp_path, "train.max_steps=1")
    checkpoint_path(tmp_path, 1).write_bytes(b"")
    fails()


def test_status_reads_a_run_without_a_log_of_jobs_and_with_a_torn_row(example_model, tmp_path):
    run = shutil.copytree(example_model, tmp_path / "run")
    (run / "jobs.jsonl").unlink()
    with (run / "metrics.jsonl").open("a") as log:
        log.write('garbage\n{"step": 61, "lo')
    status = magnet_json("status", run)
    assert (status["state"], status["step"], status["total_steps"]) == ("finished", 60, None)
    assert status["metrics"]["step"] == 60

    (run / "metrics.jsonl").write_text(json.dumps({"step": "one"}) + "\n")
    assert "is damaged" in magnet("status", run, status=2).stderr
    assert "holds no run and no sweep" in magnet("status", tmp_path, status=2).stderr
