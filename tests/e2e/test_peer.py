"""magnet against the PyTorch peer, which is written from the paper and shares no code with it."""

import json
import subprocess
import sys
from dataclasses import asdict, dataclass
from functools import partial

import pytest
import torch
from machine import require
from program import BUILD, ROOT, magnet
from safetensors.torch import load_file
from torch.overrides import TorchFunctionMode

from peer.attention import padded, unpadded
from peer.batched import Batched
from peer.compiling import compiler_fault, no_compiling, vector_instructions
from peer.features import Featuriser
from peer.loop import Loop
from peer.model_file import ModelFile
from peer.network import Magnet
from peer.shards import Dataset
from peer.training import Loss, Trainer
from peer.tuned import Tuned, Tuning

SMALL = ["model.width=24", "model.heads=3", "model.head_size=8", "model.ffn_width=40"]
# The test split has tokens that the vocabulary lacks, and its first pairs repeat some fragments.
SPLIT, PAIRS = "test", 12
LEARNING_RATE = 1e-3
# Of a layer's deviation: about forty of fp32's roundings.
KINK_WIDTH = 2.5e-6


@dataclass(frozen=True)
class Recipe:
    config: str
    overrides: list[str]
    loss: Loss
    clip_norm: float


RECIPES = {
    "paper": Recipe("paper.yaml", SMALL, Loss("mse"), clip_norm=0),
    "fast": Recipe("fast.yaml", SMALL, Loss("logistic", scale=7, margin=0.3), clip_norm=0.05),
    "paper-full-size": Recipe("paper.yaml", [], Loss("mse"), clip_norm=0),
}


class Case:
    """A briefly trained model and one batch, which either implementation can run."""

    def __init__(self, recipe, data, folder):
        self.recipe, self.data, self.folder = recipe, data, folder
        settings = [f"data={data}", f"out={folder / 'run'}", "train.max_steps=2", "model.dropout=0"]
        magnet("train", ROOT / "configs" / recipe.config, *settings, *recipe.overrides)
        self.path = folder / "run/model.safetensors"
        self.file = ModelFile.read(self.path)
        dataset = Dataset(data)
        self.fragments = Featuriser(self.file, dataset)
        self.pairs = dataset.pairs(SPLIT)[:PAIRS]

    def run_magnet(self, precision, steps):
        settings = {
            "train.precision": precision,
            "train.device": "cpu",
            "optimizer.learning_rate": LEARNING_RATE,
            "optimizer.clip_norm": self.recipe.clip_norm,
        } | {f"loss.{key}": value for key, value in asdict(self.recipe.loss).items()}
        out = self.folder / "probe.safetensors"
        words = [BUILD / "probe", self.path, self.data, SPLIT, PAIRS, steps, out]
        words += [f"{key}={value}" for key, value in settings.items()]
        subprocess.run([str(word) for word in words], check=True, timeout=600)
        return {name: tensor.clone() for name, tensor in load_file(out).items()}

    def run_peer(self, dtype, steps, make_form=Loop):
        """Returns the same tensors as the probe."""
        model = Magnet(self.file).to(dtype)
        parameters = model.stored_parameters()
        optimizer = torch.optim.Adam(model.parameters(), lr=LEARNING_RATE)
        trainer = Trainer(model, optimizer, self.recipe.loss, self.recipe.clip_norm)
        scorers = make_form(model, self.fragments).for_training(self.pairs.sides)
        clones = torch.from_numpy(self.pairs.clones).to(dtype)

        result = {"scores": trainer.backward(scorers, clones)}
        result |= {f"gradient/{name}": weight.grad.clone() for name, weight in parameters.items()}
        for _ in range(steps):
            trainer.step(scorers, clones)
        return result | {f"weight/{name}": weight.detach() for name, weight in parameters.items()}


@pytest.fixture(scope="module", params=RECIPES)
def case(request, example_data, tmp_path_factory):
    return Case(RECIPES[request.param], example_data, tmp_path_factory.mktemp("peer"))


def assert_agree(actual, expected, names, tolerance):
    """Compares by norm. An expected tensor of zeros proves nothing, and fails."""
    errors = {
        name: ((actual[name] - expected[name]).norm() / expected[name].norm()).item()
        for name in names
    }
    print(f"largest error by norm: {max(errors.values()):.1e}")
    assert {name: error for name, error in errors.items() if not error < tolerance} == {}


def scores_and_gradients(case):
    return ["scores", *(f"gradient/{name}" for name in case.file.weights)]


class Kinks(TorchFunctionMode):
    """Collects the inputs of ReLUs that fp32 may round to the other side of zero."""

    def __init__(self):
        super().__init__()
        self.inputs = []

    def __torch_function__(self, function, types, arguments=(), options=None):
        if function is torch.Tensor.relu_:
            x = arguments[0]
            self.inputs += x[(x != 0) & (x.abs() < KINK_WIDTH * x.std())]
        return function(*arguments, **(options or {}))


def without_kinks(case, actual, expected):
    """A ReLU whose input x changes sides adds a multiple of x's own gradient to the loss's, and
    either side is right. So those few directions are taken out of the difference."""
    model = Magnet(case.file).double()
    with Kinks() as kinks:
        Loop(model, case.fragments).for_scoring(case.pairs.sides, PAIRS)()
    weights = {f"gradient/{name}": weight for name, weight in model.stored_parameters().items()}

    def joined(tensors):
        """Each weight counts alike."""
        parts = zip(weights, tensors, strict=True)
        return torch.cat([part.flatten() / expected[name].norm() for name, part in parts])

    difference = joined(actual[name] - expected[name] for name in weights)
    basis = []
    for x in kinks.inputs:
        options = {"retain_graph": True, "materialize_grads": True}
        direction = joined(torch.autograd.grad(x, list(weights.values()), **options))
        length = direction.norm()
        for unit in basis:
            direction -= unit.dot(direction) * unit
        if direction.norm() > 1e-6 * length:  # equal nodes give equal directions
            basis.append(direction / direction.norm())
            difference -= basis[-1].dot(difference) * basis[-1]
    print(f"{len(basis)} directions of {len(difference)} are taken out")
    parts = difference.split([weight.numel() for weight in weights.values()])
    return actual | {
        name: expected[name] + expected[name].norm() * part.view_as(expected[name])
        for name, part in zip(weights, parts, strict=True)
    }


def test_scores_and_every_gradient_agree_with_the_peer(case):
    ours, peers = case.run_magnet("fp32", steps=0), case.run_peer(torch.float64, steps=0)
    assert_agree(without_kinks(case, ours, peers), peers, scores_and_gradients(case), 1e-4)


@pytest.mark.parametrize("case", ["paper"], indirect=True)
def test_a_wrong_gradient_is_not_taken_for_a_kink(case):
    ours, peers = case.run_magnet("fp32", steps=0), case.run_peer(torch.float64, steps=0)
    ours["gradient/gcn.0.weight"] *= 1.001
    with pytest.raises(AssertionError, match=r"gcn\.0\.weight"):
        assert_agree(without_kinks(case, ours, peers), peers, scores_and_gradients(case), 1e-4)


def test_five_adam_steps_move_every_weight_as_in_the_peer(case):
    def changes(result):
        return {name: result[f"weight/{name}"] - old for name, old in case.file.weights.items()}

    ours, peers = case.run_magnet("fp64", steps=5), case.run_peer(torch.float64, steps=5)
    assert_agree(ours, peers, scores_and_gradients(case), 1e-10)
    assert_agree(changes(ours), changes(peers), case.file.weights, 1e-8)


BATCHED = {
    "unpadded-1": partial(Batched, attention=unpadded, chunk_nodes=1),
    "padded": partial(Batched, attention=padded, chunk_nodes=1_000_000),
    "tuned-1": partial(Tuned, tuning=Tuning(1)),
    "tuned-1000": partial(Tuned, tuning=Tuning(1000)),
}


@pytest.mark.parametrize("batched", BATCHED.values(), ids=BATCHED)
def test_the_peers_batched_form_agrees_with_its_loop(case, batched):
    expected = case.run_peer(torch.float64, steps=0)
    actual = case.run_peer(torch.float64, steps=0, make_form=batched)
    assert_agree(actual, expected, scores_and_gradients(case), 1e-9)

    form = batched(Magnet(case.file).double(), case.fragments)
    with torch.no_grad():
        kept = {"scores": form.for_scoring(case.pairs.sides, batch=5)()}
    assert_agree(kept, expected, ["scores"], 1e-9)


@pytest.mark.parametrize("case", ["paper"], indirect=True)
def test_onednn_and_padded_rows_change_no_score_or_gradient(case):
    mkl, onednn = (
        case.run_peer(torch.float32, 0, partial(Tuned, tuning=Tuning(1000, library)))
        for library in ("MKL", "oneDNN")
    )
    # In fp32 a ReLU may change sides, which moves a gradient by more than rounding does.
    assert_agree(onednn, mkl, ["scores"], 1e-5)
    assert_agree(onednn, mkl, scores_and_gradients(case), 1e-3)


@pytest.mark.parametrize("case", ["paper"], indirect=True)
@pytest.mark.parametrize("bf16_attention", [False, True])
def test_the_tuned_form_scores_in_bf16_about_as_in_fp32(case, bf16_attention):
    model, tuning = Magnet(case.file), Tuning(1000, bf16=True, bf16_attention=bf16_attention)
    with torch.no_grad():
        expected = Loop(model, case.fragments).for_scoring(case.pairs.sides, PAIRS)()
        with torch.autocast("cpu", torch.bfloat16):
            actual = Tuned(model, case.fragments, tuning).for_scoring(case.pairs.sides, PAIRS)()
    assert 0 < (actual - expected).abs().max() < 0.1 * expected.std()


@pytest.mark.parametrize("case", ["paper"], indirect=True)
def test_the_compiled_form_agrees_with_the_eager_one_and_compiles_no_more_for_other_sizes(case):
    fault = compiler_fault()
    require(not fault, f"torch.compile cannot run: {fault}")
    if torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        assert vector_instructions().startswith("avx")

    def run(chunk_nodes, compiles):
        tuning = Tuning(chunk_nodes, "oneDNN", compiles)
        return case.run_peer(torch.float32, 0, partial(Tuned, tuning=tuning))

    with no_compiling(), pytest.raises(RuntimeError, match="recompile"):
        run(1, compiles=True)
    run(1, compiles=True)
    with no_compiling():
        actual = run(1500, compiles=True)
    expected = run(1500, compiles=False)
    assert_agree(actual, expected, ["scores"], 1e-5)
    assert_agree(actual, expected, scores_and_gradients(case), 1e-3)


@pytest.mark.parametrize("case", ["fast"], indirect=True)
@pytest.mark.parametrize(("task", "pairs"), [("train", 8 * 3), ("score", 144)])
def test_the_peers_benchmark_reports_the_pairs_that_it_timed(case, task, pairs):
    words = [sys.executable, "-m", "peer.throughput", case.path, "--data", case.data]
    words += ["--split", "valid", "--task", task, "--batch", "8", "--steps", "3"]
    output = subprocess.check_output(words, cwd=ROOT / "benchmarks", timeout=600)
    result = json.loads(output)
    assert result["pairs"] == pairs
    assert result["pairs_per_second"] == pytest.approx(pairs / result["seconds"])
