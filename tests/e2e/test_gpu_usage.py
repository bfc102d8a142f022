"""What training asks of a GPU, and what it does when that has too little memory."""

import random
import re

import pytest
from gpu import CUDA, emulated_usage, give_each_rank, gpu_build, require_emulator
from program import magnet
from runs import losses, scores, train

STEPS = ("train.max_steps=3", "train.batch_size=100", "eval.split=", "eval.final_splits=")


@pytest.fixture(scope="module", autouse=True)
def on_the_emulator():
    with gpu_build():
        require_emulator()
        yield


@pytest.fixture(scope="module")
def unlike_sizes(tmp_path_factory):
    """Many short functions and a few long ones, as in real code."""
    source = tmp_path_factory.mktemp("sizes")
    (source / "fragments").mkdir()
    for number in range(200):
        body = "".join(f"x = x * {i} + y;" for i in range(200 if number == 0 else 1 + number % 9))
        (source / f"fragments/{number}.java").write_text(f"int f(int x) {{ {body} return x; }}")
    draw = random.Random(1)
    pairs = [f"{a},{a + 1},{draw.randrange(2)}\n" for a in range(0, 200, 2)]
    (source / "train.csv").write_text("a,b,label\n" + "".join(pairs))
    magnet("preprocess", source, "--out", source / "data")
    return source / "data"


def test_grouping_leaves_few_attention_blocks_empty_and_the_losses_alone(unlike_sizes, tmp_path):
    empty = {}
    for grouped in ("true", "false"):
        settings = (*STEPS, CUDA, "train.precision=bf16", f"train.group_attention={grouped}")
        with emulated_usage(tmp_path / "usage") as usage:
            train(unlike_sizes, tmp_path / grouped, *settings)
        empty[grouped] = usage["empty_attention_blocks"] / usage["attention_blocks"]
    assert empty["true"] < 0.5 < 0.8 < empty["false"]
    assert losses(tmp_path / "true") == pytest.approx(losses(tmp_path / "false"), rel=1e-3)


def test_more_steps_add_no_waits_and_upload_little(example_data, tmp_path):
    def usage_of(steps, *more):
        quiet = ("train.log_every=1000", "eval.every_epoch=false", f"train.max_steps={steps}")
        with emulated_usage(tmp_path / "usage") as usage:
            train(example_data, tmp_path / f"{steps}{more}", *STEPS, CUDA, *quiet, *more)
        return usage

    short, long, streamed = usage_of(1), usage_of(5), usage_of(5, "train.resident_mb=0")
    assert short["waits"] == long["waits"] == streamed["waits"]
    uploaded = long["uploaded_bytes"] - short["uploaded_bytes"]
    assert 0 < uploaded < streamed["uploaded_bytes"] / 10


@pytest.fixture(scope="module")
def roomy_run(example_data, tmp_path_factory):
    run = tmp_path_factory.mktemp("roomy")
    train(example_data, run, *STEPS, CUDA)
    return run


def test_passes_are_sized_to_a_small_gpu(roomy_run, example_data, tmp_path, monkeypatch):
    monkeypatch.setenv("MAGNET_EMULATED_MB", "24")
    assert "ran out" not in train(example_data, tmp_path, *STEPS, CUDA).stderr
    assert losses(tmp_path) == pytest.approx(losses(roomy_run), abs=1e-4)


def test_a_rank_whose_pass_does_not_fit_goes_on_with_smaller_ones(
    roomy_run, example_data, tmp_path
):
    with pytest.MonkeyPatch.context() as patch:
        give_each_rank(patch, tmp_path / "build", "MAGNET_EMULATED_MB=$((16 + 1000 * rank))")
        settings = (*STEPS, CUDA, "train.pass_nodes=1000000")
        log = train(example_data, tmp_path / "run", *settings, ranks=2).stderr
    assert re.search(r"step 1 ran out of GPU memory .* going on with train.pass_nodes=\d+", log)
    assert losses(tmp_path / "run") == pytest.approx(losses(roomy_run), abs=1e-4)


def test_steps_that_wait_make_room_for_the_one_in_hand(example_data, tmp_path, monkeypatch):
    monkeypatch.setenv("MAGNET_EMULATED_MB", "10")
    many = ("train.batch_size=168", "train.max_steps=9", "train.prefetch=8")
    assert "going on with" in train(example_data, tmp_path, *STEPS, *many, CUDA).stderr
    assert len(losses(tmp_path)) == 9


def test_a_pair_that_does_not_fit_ends_the_run_with_one_line(unlike_sizes, tmp_path, monkeypatch):
    monkeypatch.setenv("MAGNET_EMULATED_MB", "4")
    epoch = ("train.batch_size=10", "train.max_steps=10")
    log = train(unlike_sizes, tmp_path, *STEPS, *epoch, CUDA, status=1).stderr
    assert re.match(
        r"magnet: step \d+ ran out of GPU memory .* lower model.width", log.splitlines()[-1]
    )
    assert "frame #" not in log


def test_scoring_goes_on_with_smaller_batches(roomy_run, example_data, tmp_path, monkeypatch):
    options = ("--device=cuda", "--brief")
    expected = scores(roomy_run, example_data, tmp_path, *options)
    monkeypatch.setenv("MAGNET_EMULATED_MB", "6")
    words = ("eval", roomy_run, "--data", example_data, *options)
    assert "ran out" not in magnet(*words).stderr
    assert "going on with" in magnet(*words, "--batch-nodes=1000000").stderr
    found = scores(roomy_run, example_data, tmp_path, *options, "--batch-nodes=1000000")
    assert found == pytest.approx(expected, abs=1e-5)


def test_a_gpu_that_hangs_in_scoring_ends_the_job(roomy_run, example_data, tmp_path, monkeypatch):
    monkeypatch.setenv("MAGNET_EMULATED_HANG", "1")
    words = ("eval", roomy_run, "--data", example_data, "--device=cuda", "--timeout-seconds=3")
    assert "timeout of 3 s: this process has stalled, because its GPU" in (
        magnet(*words, status=1).stderr
    )
