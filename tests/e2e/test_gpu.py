"""What only a machine with a GPU and a CUDA build can check. scripts/gpu-acceptance runs it."""

import os
import subprocess

import numpy as np
import pytest
import torch
from program import BUILD, ROOT, magnet
from runs import losses, rows, scores, train
from safetensors.numpy import load_file

GPUS = torch.cuda.device_count()
CPU, CUDA = "train.device=cpu", "train.device=cuda"

pytestmark = pytest.mark.skipif(
    GPUS == 0 and not os.environ.get("MAGNET_REQUIRE_GPU"), reason="needs a GPU"
)


@pytest.fixture(scope="module")
def cpu_run(example_data, tmp_path_factory):
    run = tmp_path_factory.mktemp("cpu")
    train(example_data, run)
    return run


@pytest.fixture(scope="module", params=["paper", "seed", "seed-tuned"])
def model(request, example_data, tmp_path_factory):
    run = tmp_path_factory.mktemp(request.param)
    config = ROOT / f"configs/{request.param}.yaml"
    magnet("train", config, f"data={example_data}", f"out={run}", "train.max_steps=30", CUDA)
    return run / "model.safetensors"


def probe(model, data, folder, *settings):
    out = folder / "probe.safetensors"
    subprocess.run([BUILD / "probe", model, data, "train", "64", "0", out, *settings], check=True)
    return load_file(out)


def gradient_errors(found, exact):
    names = [name for name in exact if name.startswith("gradient/")]
    assert names
    return {n: np.linalg.norm(found[n] - exact[n]) / np.linalg.norm(exact[n]) for n in names}


@pytest.mark.parametrize(("precision", "score_error"), [("fp32", 1e-5), ("bf16", 2e-2)])
def test_cuda_agrees_with_the_cpu_on_scores_and_every_gradient(
    model, example_data, tmp_path, precision, score_error
):
    exact = probe(model, example_data, tmp_path, CPU, "train.precision=fp64")
    found = probe(model, example_data, tmp_path, CUDA, f"train.precision={precision}")
    assert found["scores"] == pytest.approx(exact["scores"], abs=score_error)
    errors = gradient_errors(found, exact)
    bound = 1e-3
    if precision == "bf16":
        # The CPU's worst gradient is 1% to 23% off, by recipe, so no fixed bound suits all.
        on_cpu = probe(model, example_data, tmp_path, CPU, "train.precision=bf16")
        bound = max(bound, 3 * max(gradient_errors(on_cpu, exact).values()))
    assert max(errors.values()) < bound, errors


def test_cuda_trains_like_the_cpu_dropout_included(cpu_run, example_data, tmp_path):
    train(example_data, tmp_path, CUDA)
    assert losses(tmp_path) == pytest.approx(losses(cpu_run), abs=1e-3)


def test_a_model_scores_alike_on_both_devices(cpu_run, example_data, tmp_path):
    on_cpu = scores(cpu_run, example_data, tmp_path, "--device=cpu")
    on_gpus = scores(cpu_run, example_data, tmp_path, "--device=cuda", ranks=max(GPUS, 2))
    assert on_gpus == pytest.approx(on_cpu, abs=1e-5)


def test_nccl_trains_like_mpi(example_data, tmp_path):
    over_nccl = train(example_data, tmp_path / "nccl", CUDA, "train.backend=nccl", ranks=GPUS)
    over_mpi = train(example_data, tmp_path / "mpi", CUDA, "train.backend=mpi", ranks=max(GPUS, 2))
    assert "over nccl" in over_nccl.stderr
    assert "over mpi" in over_mpi.stderr
    assert losses(tmp_path / "nccl") == pytest.approx(losses(tmp_path / "mpi"), abs=1e-3)


def test_nccl_refuses_ranks_that_share_a_gpu(example_data, tmp_path):
    result = train(example_data, tmp_path, CUDA, "train.backend=nccl", ranks=GPUS + 1, status=2)
    assert "NCCL needs one for each" in result.stderr


def test_a_run_resumes_on_the_gpu(cpu_run, example_data, tmp_path):
    train(example_data, tmp_path, CUDA, "train.max_steps=9", ranks=GPUS)
    assert "resuming after step 9" in train(example_data, tmp_path, CUDA, ranks=GPUS).stderr
    assert [row["step"] for row in rows(tmp_path)] == list(range(1, 21))
    assert losses(tmp_path) == pytest.approx(losses(cpu_run), abs=1e-3)
