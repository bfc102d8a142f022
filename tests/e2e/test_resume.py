"""Checkpoints, and runs that go on from them."""

import re
import shutil
import signal

import pytest
from program import BUILD, magnet_json
from runs import (
    checkpoint_path,
    checkpoint_steps,
    endless_job,
    losses,
    preprocess_with,
    rows,
    scores,
    steps_logged,
    train,
)

from kill_and_resume import kill_and_resume, outcome
from pair_digest import listed_in, seen_in

# Eleven steps an epoch, with dropout.
RECIPE = ("train.batch_size=64", "train.log_every=2", "eval.every_steps=4", "train.max_steps=16")


@pytest.fixture(scope="module")
def whole(example_data, tmp_path_factory):
    run = tmp_path_factory.mktemp("whole")
    train(example_data, run, *RECIPE)
    return run


@pytest.fixture
def copy(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "copy")


def damage(path):
    content = bytearray(path.read_bytes())
    content[-9] ^= 1
    path.write_bytes(content)


def best_step(run):
    return [row["step"] for row in rows(run, "validation.jsonl") if row["best"]][-1]


def test_a_longer_budget_resumes_bit_for_bit_in_the_second_epoch(whole, example_data, tmp_path):
    train(example_data, tmp_path, *RECIPE, "train.max_steps=12")
    assert "resuming after step 12" in train(example_data, tmp_path, *RECIPE).stderr
    assert outcome(tmp_path) == outcome(whole)
    trained = sum(2 * 64 / row["pairs_per_second"] for row in rows(tmp_path)[6:])
    before, after = (row["seconds"] for row in rows(tmp_path, "validation.jsonl")[-2:])
    assert after - before == pytest.approx(trained, rel=0.05)


@pytest.mark.parametrize("ranks", [1, 2])
def test_kills_at_any_moment_change_nothing(example_data, tmp_path, monkeypatch, ranks):
    monkeypatch.setenv("MAGNET_BUILD", str(BUILD))
    result = kill_and_resume(example_data, tmp_path, ranks, kills=5 if ranks == 1 else 2, seed=1)
    assert result["differences"] == []
    assert result["kills"]["during a save"] > 0


def test_each_epoch_takes_every_pair_once_across_a_restart(example_data, tmp_path):
    settings = ("train.batch_size=100", "train.epochs=2", "train.cache_mb=1")
    train(example_data, tmp_path, *settings, "train.max_steps=3", ranks=2)
    train(example_data, tmp_path, *settings, ranks=3)
    assert [seen_in(rows(tmp_path), epoch) for epoch in (1, 2)] == [listed_in(example_data)] * 2


def test_a_finished_run_is_left_as_it_is(whole, copy, example_data, tmp_path):
    assert "T4" in train(example_data, copy, *RECIPE).stdout
    changed = train(example_data, copy, *RECIPE, "model.width=8", status=2)
    assert "model.width was 16 and is now 8" in changed.stderr
    other_data = preprocess_with(tmp_path, train=slice(50))
    assert (
        "pairs in train was 672 and is now 50" in train(other_data, copy, *RECIPE, status=2).stderr
    )
    shutil.rmtree(copy / "checkpoints")
    assert "no checkpoint" in train(example_data, copy, *RECIPE, status=2).stderr
    for name in ("model.safetensors", "metrics.jsonl"):
        assert (copy / name).read_bytes() == (whole / name).read_bytes()


def test_a_damaged_checkpoint_falls_back_to_the_one_before(whole, copy, example_data):
    damage(checkpoint_path(copy, 16))
    log = train(example_data, copy, *RECIPE).stderr
    assert "warning: falling back from the damaged checkpoint of step 16 to that of step 12" in log
    checkpoint_path(copy, 16).with_suffix(".safetensors.damaged").unlink()
    assert outcome(copy) == outcome(whole)


def test_falling_back_takes_the_model_and_the_logs_back_too(copy, example_data):
    assert best_step(copy) == 16
    checkpoint_path(copy, 16).write_bytes(b"")
    train(example_data, copy, *RECIPE, "train.max_steps=12", ranks=2)
    assert [row["step"] for row in rows(copy)] == list(range(2, 13, 2))
    best = next(row for row in rows(copy, "validation.jsonl") if row["step"] == best_step(copy))
    result = magnet_json("eval", copy, "--data", example_data, "--split", "valid", "--brief")
    assert result == {key: best[key] for key in result}


def test_a_run_whose_checkpoints_are_all_damaged_is_refused_and_kept(whole, copy, example_data):
    for step in checkpoint_steps(copy):
        damage(checkpoint_path(copy, step))
    assert "every checkpoint" in train(example_data, copy, *RECIPE, status=2).stderr
    assert checkpoint_steps(copy) == checkpoint_steps(whole)


def test_the_best_checkpoint_outlives_newer_ones_and_mends_the_model(example_data, tmp_path):
    settings = ("train.max_steps=500", "eval.every_steps=2", "eval.patience=3")
    train(example_data, tmp_path, *settings)
    best = best_step(tmp_path)
    assert checkpoint_steps(tmp_path) == [best, best + 4, best + 6]
    expected = outcome(tmp_path)
    damage(tmp_path / "model.safetensors")
    train(example_data, tmp_path, *settings)
    assert outcome(tmp_path) == expected

    for lost in (tmp_path / "model.safetensors", checkpoint_path(tmp_path, best)):
        lost.unlink()
    log = train(example_data, tmp_path, *settings, f"train.max_steps={best + 6}").stderr
    assert "the best model so far is lost" in log
    assert f"holds the model of step {best + 6}" in log


def test_ranks_agree_on_checkpoints_by_minutes(example_data, tmp_path):
    settings = ("checkpoint.every_minutes=1e-9", "checkpoint.keep=3")
    train(example_data, tmp_path, *settings, ranks=2)
    assert checkpoint_steps(tmp_path) == [18, 19, 20]


def test_a_killed_run_can_be_finished_by_lowering_its_budget(example_data, tmp_path):
    settings = ("train.batch_size=1", "checkpoint.every_steps=5", "eval.every_steps=0")
    with endless_job(example_data, tmp_path, *settings) as job:
        job.wait_until(lambda: checkpoint_steps(tmp_path))
    for _ in range(2):
        assert "T4" in train(example_data, tmp_path, *settings, "train.max_steps=5").stdout
    assert rows(tmp_path, "validation.jsonl")[-1]["step"] == checkpoint_steps(tmp_path)[-1]


def test_resuming_never_trades_the_best_model_for_a_worse_one(example_data, tmp_path):
    train(example_data, tmp_path, "train.max_steps=2")
    with endless_job(example_data, tmp_path, "eval.every_steps=20") as job:
        job.wait_until(lambda: steps_logged(tmp_path) >= 45)
    assert not (tmp_path / "results.json").exists()
    best = max(row["f1"] for row in rows(tmp_path, "validation.jsonl")[:3])
    train(example_data, tmp_path, "train.max_steps=4")
    assert magnet_json("eval", tmp_path, "--data", example_data, "--split", "valid")["f1"] >= best


def test_a_checkpoint_that_cannot_be_read_is_not_taken_for_damaged(example_data, tmp_path):
    train(example_data, tmp_path, "checkpoint.every_steps=10")
    newest = checkpoint_path(tmp_path, 20)
    newest.unlink()
    newest.symlink_to("/proc/self/mem")  # opens, and fails to read, even for root
    assert "cannot read" in train(example_data, tmp_path, status=2).stderr
    assert newest.is_symlink()


def test_a_second_job_is_refused_until_the_first_falls_silent(example_data, tmp_path):
    with endless_job(example_data, tmp_path, "train.timeout_seconds=5") as first:
        first.wait_until(lambda: steps_logged(tmp_path))
        refusal = train(example_data, tmp_path, status=2).stderr
        assert f"in use by process {first.process.pid}" in refusal
        first.send(signal.SIGSTOP)
        train(example_data, tmp_path)
        expected = outcome(tmp_path)
        first.send(signal.SIGCONT)
        # If it was stopped within a save, its half-written file is gone.
        assert re.search("has lost its claim|cannot write", first.wait(status=1))
    assert outcome(tmp_path) == expected


def test_a_run_starts_from_another_models_weights_and_vocabulary(whole, example_data, tmp_path):
    data = preprocess_with(tmp_path, train=slice(8))
    donor = shutil.copy(whole / "model.safetensors", tmp_path / "donor")
    settings = (f"train.init_from={donor}", "optimizer.learning_rate=1e-12", "model.dropout=0")
    refusal = train(data, tmp_path / "run", *settings, "model.width=8", status=2).stderr
    assert "other shapes" in refusal
    assert "model.width was 16 and is now 8" in refusal
    train(data, tmp_path / "run", *settings, "train.max_steps=2")
    donor.unlink()
    train(data, tmp_path / "run", *settings, "train.max_steps=3")
    assert len(losses(tmp_path / "run")) == 3
    found = scores(tmp_path / "run", example_data, tmp_path)
    assert found == pytest.approx(scores(whole, example_data, tmp_path), abs=1e-5)
