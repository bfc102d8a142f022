"""The main job on BigCloneBench, on two GPUs, against the CPU."""

import signal

import pytest
from gpu import CPU, CUDA, gpu_build
from program import ROOT, Job, magnet, magnet_json
from runs import losses, steps_logged

STEPS = 10
RECIPE = (
    f"train.max_steps={STEPS}",
    f"loss.embedding_steps={STEPS // 2}",
    "train.precision=fp32",
    "train.log_every=1",
    "eval.split=",
    "eval.final_splits=",
)


def test_a_stopped_and_resumed_run_follows_the_cpus(real_data, tmp_path):
    data = tmp_path / "data"

    def arguments(run, device):
        config = ROOT / "configs/fast.yaml"
        return ("train", config, f"data={data}", f"out={tmp_path / run}", *RECIPE, device)

    with gpu_build():
        magnet("preprocess", real_data / "bcb", "--out", data, "--semantic", "none", ranks=2)
        magnet(*arguments("cpu", CPU))
        with Job(*arguments("gpu", CUDA), ranks=2) as job:
            job.wait_until(lambda: steps_logged(tmp_path / "gpu") >= 1)
            job.send(signal.SIGTERM)
            job.wait(75)
        assert "resuming after step" in magnet(*arguments("gpu", CUDA), ranks=2).stderr
        options = ("--data", data, "--split", "test", "--device", "cuda", "--brief")
        report = magnet_json("eval", tmp_path / "gpu", *options, ranks=2)
    assert losses(tmp_path / "gpu") == pytest.approx(losses(tmp_path / "cpu"), rel=1e-3)
    assert report["pairs"] == 4000
    assert sum(found["pairs"] for found in report["by_type"].values()) == 2000
    assert report["by_type"]["T1"]["recall"] == 1
