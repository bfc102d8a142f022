"""Scores and gradients in fp32 and bf16, on the CPU and on a GPU, against fp64."""

import subprocess

import numpy as np
import pytest
from gpu import CPU, CUDA, GPU_BUILD, gpu_build
from program import ROOT, magnet
from runs import scores
from safetensors.numpy import load_file

# Of a score, and of any one weight's gradient by its norm.
BOUNDS = {"fp32": (1e-5, 1e-3), "bf16": (2e-2, 6e-2)}
PAIRS = 48


class Model:
    """A shipped config, trained in fp64 so that every machine tests the same weights."""

    def __init__(self, config, data, folder):
        self.config, self.data, self.folder = config, data, folder
        settings = ("train.max_steps=10", "train.batch_size=8", "eval.split=", "eval.final_splits=")
        words = (ROOT / f"configs/{config}.yaml", f"data={data}", f"out={folder}", *settings)
        magnet("train", *words, "train.precision=fp64")
        self.exact = self.probe("train.precision=fp64")

    def probe(self, *settings):
        out = self.folder / "probe.safetensors"
        words = [self.folder, self.data, "train", str(PAIRS), "0", out, *settings]
        subprocess.run([GPU_BUILD / "probe", *words], check=True, timeout=600)
        return {name: values.copy() for name, values in load_file(out).items()}

    def past_the_bound(self, precision, *settings):
        """The weights whose gradients are, with their errors."""
        found = self.probe(f"train.precision={precision}", *settings)
        score_bound, gradient_bound = BOUNDS[precision]
        assert found["scores"] == pytest.approx(self.exact["scores"], abs=score_bound)
        errors = {
            name: np.linalg.norm(found[name] - exact) / np.linalg.norm(exact)
            for name, exact in self.exact.items()
            if name.startswith("gradient/")
        }
        print(f"largest error by norm: {max(errors.values()):.1e}")
        return {name: error for name, error in errors.items() if not error < gradient_bound}


@pytest.fixture(scope="module", params=["paper", "fast", "seed", "seed-tuned"])
def model(request, example_data, tmp_path_factory):
    with gpu_build():
        return Model(request.param, example_data, tmp_path_factory.mktemp(request.param))


@pytest.mark.parametrize("device", [CPU, CUDA])
@pytest.mark.parametrize("precision", BOUNDS)
def test_scores_and_every_gradient_are_within_fixed_bounds(model, device, precision):
    if precision == "fp32" or model.config != "seed-tuned":
        assert model.past_the_bound(precision, device) == {}
        return
    # A whitened model has no gradients in bf16, but it can still score in it.
    options = ("--split=train", "--brief", "--precision=bf16", f"--{device.removeprefix('train.')}")
    with gpu_build():
        found = scores(model.folder, model.data, model.folder, *options)
    assert found[:PAIRS] == pytest.approx(model.exact["scores"], abs=BOUNDS["bf16"][0])


@pytest.mark.parametrize("model", ["seed-tuned"], indirect=True)
def test_a_whitened_model_keeps_its_gradients_in_fp32_when_asked_for_bf16(model):
    assert model.past_the_bound("fp32", CUDA, "train.precision=bf16") == {}


@pytest.mark.parametrize("model", ["fast"], indirect=True)
@pytest.mark.parametrize("device", [CPU, CUDA])
@pytest.mark.parametrize("kernel", ["Attention", "LayerNorm", "Gru"])
def test_a_kernel_whose_gradient_is_a_tenth_off_breaks_the_bound(model, device, kernel):
    assert model.past_the_bound("bf16", device, f"spoil={kernel}")
