"""scripts/gpu-acceptance as a runner of stages, on the CPU build."""

import json
import subprocess

import pytest
from machine import wait_until
from program import BUILD, PATIENCE_SECONDS, ROOT
from runs import rows, steps_logged

TINY = ["model.width=8", "model.heads=1", "model.head_size=8", "train.log_every=1"]
TINY += ["train.batch_size=4", "train.threads=1", "train.epochs=0", "train.precision=fp32"]


@pytest.fixture
def build(tmp_path):
    """The real program, beside kernel tests that fail."""
    folder = tmp_path / "a build"
    folder.mkdir()
    (folder / "magnet").symlink_to(BUILD / "magnet")
    (folder / "models_test").write_text("#!/bin/sh\necho a planted fault\nexit 3\n")
    (folder / "models_test").chmod(0o755)
    return folder


def command(build, stages, *options, steps=2):
    places = [f"--build={build}", f"--work={build.parent}", ROOT / "examples/corpus"]
    settings = [f"--set={setting}" for setting in (*TINY, f"train.max_steps={steps}")]
    script = ROOT / "scripts/gpu-acceptance"
    return [script, "--device=cpu", f"--stages={stages}", *places, *settings, *options]


def accept(*args, status, **kwargs):
    words = command(*args, **kwargs)
    result = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def stages_of(build):
    return json.loads((build.parent / "results.json").read_bytes())["stages"]


def statuses(build):
    return {name: stage["status"] for name, stage in stages_of(build).items()}


def test_a_failing_stage_does_not_stop_the_next(build):
    printed = accept(build, "kernels,bigclonebench", status=1).stdout
    assert statuses(build) == {"kernels": "failed", "bigclonebench": "passed"}
    kernels, last = stages_of(build).values()
    assert "a planted fault" in kernels["reason"]
    assert last["gpu_figures"] is False
    for recipe in ("fast", "paper"):
        assert f"{recipe}.yaml, test (cpu rehearsal: not a GPU figure)" in printed
        (own,) = build.parent.glob(f"runs/cpu/*/{recipe}/results.json")
        by_type = json.loads(own.read_bytes())["test"]["by_type"]
        assert last["figures"][recipe]["splits"]["test"]["by_type"] == by_type
        assert f"clones   recall {by_type['T4']['recall']:.4f}" in printed


def test_stages_run_alone_and_add_to_one_file(build):
    accept(build, "kernels", status=1)
    failed = stages_of(build)["kernels"]
    accept(build, "nccl", status=0)
    assert statuses(build) == {"kernels": "failed", "nccl": "skipped"}
    assert stages_of(build)["kernels"] == failed
    assert stages_of(build)["nccl"]["reason"] == "NCCL needs a GPU"


def test_a_stage_that_hangs_is_ended(build):
    (build / "models_test").write_text("#!/bin/sh\nsleep 100000\n")
    accept(build, "kernels", "--stage-seconds=1", status=1)
    assert "out of time" in stages_of(build)["kernels"]["reason"]


def test_a_stopped_training_is_saved_and_resumed(build):
    def fast_runs():
        return list(build.parent.glob("runs/cpu/*/fast"))

    with subprocess.Popen(command(build, "bigclonebench", steps=10**9)) as process:
        try:
            wait_until(lambda: process.poll() is not None or any(map(steps_logged, fast_runs())))
        finally:
            process.terminate()
    assert process.returncode == 75
    assert statuses(build) == {"bigclonebench": "unfinished"}

    (run,) = fast_runs()
    steps = steps_logged(run)
    accept(build, "bigclonebench", steps=steps + 1, status=0)
    assert f"resuming after step {steps}" in (build.parent / "logs/bigclonebench.log").read_text()
    assert [row["step"] for row in rows(run)] == list(range(1, steps + 2))


def test_another_file_is_not_overwritten_and_a_wrong_stage_is_named(build):
    other = build / "other.json"
    other.write_text("[1]")
    assert "holds no results" in accept(build, "nccl", f"--json={other}", status=2).stderr
    assert other.read_text() == "[1]"
    assert "no stage is called 'nickel'" in accept(build, "nickel", status=2).stderr
