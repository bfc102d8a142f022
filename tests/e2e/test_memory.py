"""Running out of memory on a CPU."""

import re
import resource
import subprocess

import pytest
from program import PATIENCE_SECONDS, command
from runs import losses, train, train_arguments

LIMIT = 1 << 30
# A node keeps 128 KB in these layers, so the limit holds about half a step.
WIDE = ("model.ffn_width=16384", "train.batch_size=40", "train.max_steps=2")
NO_SCORING = ("eval.split=", "eval.final_splits=")


def train_within_limit(data, run, *settings):
    return subprocess.run(
        command(*train_arguments(data, run, *settings, *NO_SCORING)),
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (LIMIT, LIMIT)),
    )


def test_a_pass_that_does_not_fit_is_taken_again_in_smaller_ones(example_data, tmp_path):
    train(example_data, tmp_path / "free", *WIDE, *NO_SCORING)
    result = train_within_limit(example_data, tmp_path / "run", *WIDE, "train.pass_nodes=1000000")
    assert result.returncode == 0, result.stderr
    assert re.search(r"step 1 ran out of memory .* going on with train.pass_nodes=", result.stderr)
    assert losses(tmp_path / "run") == pytest.approx(losses(tmp_path / "free"), abs=1e-5)


def test_a_model_that_does_not_fit_ends_with_one_line(example_data, tmp_path):
    result = train_within_limit(
        example_data, tmp_path, "model.width=1024", "model.hash_buckets=1000000"
    )
    assert result.returncode == 1
    assert "frame #" not in result.stderr
    assert result.stderr.splitlines()[-1].startswith(
        "magnet: the model ran out of memory: lower model.width or model.hash_buckets"
    )
