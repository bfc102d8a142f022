"""The losses over groups, and AdamW, against plain PyTorch in fp64."""

import subprocess

import numpy as np
import pytest
import torch
from groups import FRAGMENTS, learn
from machine import require
from program import BUILD
from safetensors.torch import load_file
from test_peer import assert_agree

from peer import contrast
from peer.compiling import compiler_fault
from peer.contrast_step import batch_loss, loss_of
from peer.features import Featuriser, Packed
from peer.loop import attend
from peer.model_file import ModelFile
from peer.shards import Dataset
from peer.tuned import Tuned, Tuning

COUNT = 18
MODELS = {
    "peaks": (),
    "attending": ("model.self_attention=true", "model.pooling=set2set", "model.head_size=8"),
}
LOSSES = {
    "infonce": {"temperature": 0.2},
    "circle": {"scale": 9, "margin": 0.3},
    "triplet": {"margin": 0.25},
}


class Case:
    """The probe's batch: the first test fragments, in groups of three and kins of six."""

    def __init__(self, settings, data, folder):
        learn("contrastive", data, folder, "train.max_steps=2", *settings)
        self.data, self.path = data, folder / "model.safetensors"
        self.file = ModelFile.read(self.path, contrast.ANY_ENCODER)
        reader = Featuriser(self.file, Dataset(data))
        members = [number for number, path in enumerate(FRAGMENTS) if path.stem[-2] in "78"]
        self.reader, self.members = reader, np.array(members[:COUNT])
        self.views = [
            [Packed.of([graph], "cpu", torch.float64) for graph in reader[member]]
            for member in members[:COUNT]
        ]

    def probe(self, name, *settings, steps=0):
        out = self.path.with_name("probe.safetensors")
        words = [BUILD / "probe", self.path, self.data, "test", COUNT, steps, out, *settings]
        words += ["train.precision=fp64", f"loss.name={name}"]
        words += [f"loss.{key}={value}" for key, value in LOSSES[name].items()]
        subprocess.run([str(word) for word in words], check=True, timeout=600)
        return {key: tensor.clone() for key, tensor in load_file(out).items()}

    def loss(self, model, name):
        nodes = [torch.cat([model.encode(view, attend) for view in one]) for one in self.views]
        embeddings = torch.cat([model.pool(own) for own in nodes])
        each = getattr(contrast, name)(**LOSSES[name])
        places = torch.arange(COUNT)
        return contrast.anchor_by_anchor(each, embeddings, places // 3, places // 6)

    def batched_loss(self, model, name, tuning):
        embeddings = Tuned(model, self.reader, tuning).for_embedding(self.members)()
        each, places = loss_of({"name": name, **LOSSES[name]}), torch.arange(COUNT)
        return batch_loss(each, embeddings, places // 3, places // 6)

    def outcome(self, dtype, loss_of_model):
        """The loss, also without autograd, and the gradients."""
        model = contrast.Embedder(self.file).to(dtype)
        loss = loss_of_model(model)
        loss.backward()
        with torch.no_grad():
            losses = {"loss": loss.detach(), "inferred": loss_of_model(model)}
        return losses | {key: weight.grad for key, weight in model.stored_parameters().items()}


@pytest.fixture(scope="module", params=MODELS)
def case(request, example_classes, tmp_path_factory):
    return Case(MODELS[request.param], example_classes, tmp_path_factory.mktemp("peer"))


@pytest.mark.parametrize("name", LOSSES)
def test_the_loss_and_every_gradient_agree_with_plain_pytorch(case, name):
    model = contrast.Embedder(case.file).double()
    loss = case.loss(model, name)
    loss.backward()
    expected = {f"gradient/{key}": w.grad for key, w in model.stored_parameters().items()}
    expected["loss"] = loss.detach().view(1)
    # In one pass; and in several, of which the first are encoded twice.
    for passes in ((), ("pass_nodes=300", "kept_nodes=600")):
        assert_agree(case.probe(name, *passes), expected, expected, 1e-9)


@pytest.mark.parametrize("name", ["infonce", "circle"])
@pytest.mark.parametrize("chunk_nodes", [1, 1000])
def test_the_batched_step_agrees_with_the_plain_one(case, name, chunk_nodes):
    expected = case.outcome(torch.float64, lambda model: case.loss(model, name))
    tuning = Tuning(chunk_nodes)
    actual = case.outcome(torch.float64, lambda model: case.batched_loss(model, name, tuning))
    assert_agree(actual, expected, expected, 1e-9)


@pytest.mark.parametrize("case", ["peaks"], indirect=True)
@pytest.mark.parametrize("tuning", [Tuning(1000, "oneDNN"), Tuning(1000, compiles=True)], ids=str)
def test_onednn_and_compiling_find_the_same_peaks(case, tuning):
    fault = tuning.compiles and compiler_fault()
    require(not fault, f"torch.compile cannot run: {fault}")
    expected = case.outcome(torch.float32, lambda m: case.batched_loss(m, "circle", Tuning(1000)))
    actual = case.outcome(torch.float32, lambda m: case.batched_loss(m, "circle", tuning))
    assert_agree(actual, expected, expected, 1e-3)


@pytest.mark.parametrize("case", ["peaks"], indirect=True)
def test_decay_rates_and_frozen_weights_are_those_of_pytorchs_adamw(case):
    settings = ("learning_rate=0.01", "weight_decay=0.3", "rates=gcn:0.5,embedding:3")
    ours = case.probe(
        "infonce", *(f"optimizer.{word}" for word in (*settings, "frozen=gcn.1,cross")), steps=4
    )

    model = contrast.Embedder(case.file).double()
    weights = model.stored_parameters()
    del weights["gcn.1.weight"]
    groups = [
        {
            "params": [weight],
            "lr": 0.01 * {"gcn": 0.5, "embedding": 3}.get(name.split(".")[0], 1),
            "weight_decay": 0.3 if weight.dim() == 2 and name != "embedding.weight" else 0,
        }
        for name, weight in weights.items()
    ]
    optimizer = torch.optim.AdamW(groups)
    for _ in range(4):
        optimizer.zero_grad()
        case.loss(model, "infonce").backward()
        optimizer.step()

    old = case.file.weights
    moved = {name: ours[f"weight/{name}"] - weight for name, weight in old.items()}
    assert_agree(
        moved, {name: w.detach() - old[name] for name, w in weights.items()}, weights, 1e-7
    )
    assert {name for name, change in moved.items() if change.any()} == set(weights)
