"""Signals, ranks that die or stall, full disks and losses that are not finite."""

import json
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import xxhash
from program import Job, command, magnet_json
from runs import (
    checkpoint_path,
    checkpoint_steps,
    endless_job,
    last_checkpoint,
    losses,
    rows,
    steps_logged,
    train,
    train_arguments,
)
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from kill_and_resume import outcome

STOPPED = 75
DEADLINE = "train.timeout_seconds=5"


def test_a_run_that_signals_stop_ends_like_an_unbroken_one(example_data, tmp_path):
    run = tmp_path / "stopped"
    to_the_launcher = None
    for number, rank in (
        (signal.SIGUSR2, to_the_launcher),
        (signal.SIGUSR1, 1),
        (signal.SIGTERM, 0),
        (signal.SIGINT, 1),
    ):
        target = steps_logged(run) + 2
        with endless_job(example_data, run, ranks=2) as job:
            job.wait_until(lambda target=target: steps_logged(run) >= target)
            job.send(number, rank)
            assert job.wait(STOPPED).count(f"stopped by {number.name}") == 1
        assert checkpoint_steps(run)[-1] == steps_logged(run)
    budget = f"train.max_steps={steps_logged(run) + 3}"
    for folder in (run, tmp_path / "whole"):
        train(example_data, folder, budget, ranks=2)
    assert outcome(run) | {"files": None} == outcome(tmp_path / "whole") | {"files": None}


def test_a_signal_is_caught_from_the_very_start(example_data, tmp_path):
    with endless_job(example_data, tmp_path) as job:

        def catches_usr2():
            status = Path(f"/proc/{job.process.pid}/status").read_text()
            return int(status.split("SigCgt:")[1].split()[0], 16) >> (signal.SIGUSR2 - 1) & 1

        job.wait_until(catches_usr2)
        job.send(signal.SIGUSR2)
        job.wait(STOPPED)


def signal_between_a_save_and_its_validation(job, run, rank):
    def frozen_there():
        job.send(signal.SIGSTOP, rank)
        if max(checkpoint_steps(run), default=0) > steps_logged(run, "validation.jsonl"):
            return True
        job.send(signal.SIGCONT, rank)
        return False

    target = steps_logged(run) + 1
    job.wait_until(lambda: steps_logged(run) >= target)
    job.wait_until(frozen_there)
    job.send(signal.SIGUSR1, rank)
    job.send(signal.SIGCONT, rank)


@pytest.mark.parametrize(("ranks", "signalled"), [(None, None), (2, 1)])
def test_a_signal_cuts_a_validation_short_and_the_resumed_run_takes_it(
    example_data, tmp_path, ranks, signalled
):
    each_step = "eval.every_steps=1"
    for _ in range(20):  # the signal may come just after the scoring
        with endless_job(example_data, tmp_path, each_step, ranks=ranks) as job:
            signal_between_a_save_and_its_validation(job, tmp_path, signalled)
            job.wait(STOPPED)
        steps = steps_logged(tmp_path)
        assert checkpoint_steps(tmp_path)[-1] == steps
        if steps_logged(tmp_path, "validation.jsonl") == steps - 1:
            break
    else:
        pytest.fail("every validation ran to its end")
    train(example_data, tmp_path, each_step, f"train.max_steps={steps + 1}")
    assert [row["step"] for row in rows(tmp_path, "validation.jsonl")] == [*range(1, steps + 2)]


@pytest.mark.parametrize(
    ("number", "status", "message"),
    [(signal.SIGKILL, 128 + signal.SIGKILL, "rank 1"), (signal.SIGSTOP, 1, "5 s: rank 1 on ")],
    ids=["dies", "freezes"],
)
def test_a_lost_rank_is_named_and_ends_the_job(example_data, tmp_path, number, status, message):
    with endless_job(example_data, tmp_path, DEADLINE, ranks=2) as job:
        job.wait_until(lambda: steps_logged(tmp_path))
        job.send(number, rank=1)
        assert message in job.wait(status)
    assert folders_in(tmp_path) <= {".lease", "checkpoints", "tensorboard"}
    train(example_data, tmp_path)


def folders_in(folder):
    return {path.name for path in folder.iterdir() if path.is_dir()}


def test_killed_scoring_leaves_nothing_and_clears_what_lost_hosts_left(example_data, tmp_path):
    for name, file, age in (
        ("magnet-pulses-0000000a", "0", 3600),
        ("magnet-pulses-0000000b", "0", 0),  # of a job that still runs
        ("magnet-pulses-0000000c", "notes.txt", 3600),
    ):
        (tmp_path / name).mkdir()
        (tmp_path / name / file).touch()
        for path in (tmp_path / name / file, tmp_path / name):
            os.utime(path, (time.time() - age,) * 2)
    os.mkfifo(model := tmp_path / "model")
    with Job("eval", model, "--data", example_data, "--timeout-seconds", 1, ranks=2) as job:
        assert "has stalled" in job.wait(status=1)
    assert folders_in(tmp_path) == {"magnet-pulses-0000000b", "magnet-pulses-0000000c"}


@pytest.mark.parametrize("action", ["train", "eval"])
def test_a_single_process_that_hangs_on_a_file_is_ended(example_data, tmp_path, action):
    os.mkfifo(model := tmp_path / "model")
    arguments = ("eval", model, "--data", example_data, "--timeout-seconds", 1)
    if action == "train":
        settings = (f"train.init_from={model}", "train.timeout_seconds=1")
        arguments = train_arguments(example_data, tmp_path / "run", *settings)
    with Job(*arguments) as job:
        assert "this process has stalled" in job.wait(status=1)
    if action == "train":
        assert "has stalled" in magnet_json("status", tmp_path / "run")["last_error"]["message"]


def test_a_full_disk_leaves_the_last_checkpoint_whole(example_data, tmp_path):
    train(example_data, tmp_path, "train.max_steps=4", "checkpoint.keep=1")
    saved = checkpoint_path(tmp_path, 4).read_bytes()
    result = subprocess.run(
        command(*train_arguments(example_data, tmp_path, "checkpoint.keep=1")),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(saved) // 2,) * 2),
    )
    assert result.returncode == 1
    assert f"cannot write {checkpoint_path(tmp_path, 20)}: File too large" in result.stderr
    assert [path.read_bytes() for path in tmp_path.glob("checkpoints/*")] == [saved]
    assert "resuming after step 4" in train(example_data, tmp_path).stderr
    assert [row["step"] for row in rows(tmp_path)] == list(range(1, 21))


def poison_a_rare_token(model):
    """Makes one embedding NaN, so that only the steps that read it are not finite."""
    tensors = load_file(model)
    with safe_open(model, "numpy") as file:
        metadata = file.metadata()
    vocabulary = json.loads(metadata["vocabulary"])
    table = max(tensors.values(), key=len)
    table[len(vocabulary["kinds"]) + len(vocabulary["tokens"])] = np.nan
    del metadata["checksum"]
    parts = [(key, value.encode()) for key, value in sorted(metadata.items())]
    parts += [(name, tensor.tobytes()) for name, tensor in sorted(tensors.items())]
    checksum = 0
    for name, content in parts:
        checksum = xxhash.xxh3_64_intdigest(name.encode(), checksum)
        checksum = xxhash.xxh3_64_intdigest(content, checksum)
    save_file(tensors, model, metadata | {"checksum": f"{checksum:016x}"})


def test_all_ranks_skip_a_step_that_is_not_finite_and_leave_it_out(example_data, tmp_path):
    unjudged = ("eval.split=", "eval.final_splits=")
    train(example_data, tmp_path / "donor", *unjudged, "train.max_steps=1")
    poison_a_rare_token(tmp_path / "donor/model.safetensors")
    settings = (*unjudged, f"train.init_from={tmp_path / 'donor'}")

    log = train(example_data, tmp_path / "each", *settings).stderr
    skipped = [row["step"] for row in rows(tmp_path / "each") if row["loss"] is None]
    assert 0 < len(skipped) < 20
    assert all(f"skipped step {step}:" in log for step in skipped)

    train(example_data, tmp_path / "mean", *settings, "train.log_every=20", ranks=2)
    (row,) = rows(tmp_path / "mean")
    assert (row["skipped_steps"], row["pairs"]) == (len(skipped), 8 * (20 - len(skipped)))
    finite = [loss for loss in losses(tmp_path / "each") if loss is not None]
    assert row["loss"] == pytest.approx(np.mean(finite), abs=1e-4)
    assert last_checkpoint(tmp_path / "mean")["adam.updates"] == len(finite)


def test_a_diverging_run_stops_all_ranks_with_advice(example_data, tmp_path):
    settings = ("optimizer.learning_rate=1e30", "train.log_every=100")
    result = train(example_data, tmp_path, *settings, ranks=2, status=1)
    assert result.stderr.count("stopped being finite at step 2") == 1
    assert not list(tmp_path.rglob("*.safetensors"))
