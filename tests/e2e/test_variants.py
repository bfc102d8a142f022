"""The ablations and the losses, against their equations in PyTorch and PyTorch Geometric."""

import json
import subprocess

import pytest
import torch
from program import BUILD
from runs import last_checkpoint, losses, rows, train
from safetensors import safe_open
from safetensors.torch import load_file
from torch.nn import functional
from torch_geometric.nn import AttentionalAggregation, MeanAggregation
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from peer.features import Featuriser, Packed
from peer.loop import attend
from peer.model_file import ModelFile
from peer.network import Magnet
from peer.shards import Dataset

PAIRS = 8
STAGED = (
    "train.precision=fp64",  # Adam's first steps on cross-attention magnify rounding
    "loss.embedding_weight=0.5",
    "loss.embedding_steps=8",
    "loss.matched_share=0.5",
    "model.token_dropout=0.2",
)


class Reference:
    def __init__(self, path, data, monkeypatch):
        with safe_open(path, framework="pt") as file:
            self.keys = json.loads(file.metadata()["config"])
        monkeypatch.setattr("peer.model_file.WHOLE_MODEL", {})
        load = Magnet.load_state_dict
        monkeypatch.setattr(Magnet, "load_state_dict", lambda *both: load(*both, strict=False))
        file = ModelFile.read(path)
        self.model, self.fragments = Magnet(file).double().eval(), Featuriser(file, data)
        own = self.model.stored_parameters()
        self.weights = {
            name: own[name] if name in own else weight.double().requires_grad_()
            for name, weight in file.weights.items()
        }

    def encode(self, graph):
        packed = Packed.of([graph], self.model.device, torch.float64)
        x = self.model.embedding(packed.rows, packed.row_offsets, packed.row_weights)
        edges = gcn_norm(packed.edges, None, len(x), add_self_loops=False, dtype=x.dtype)
        outputs = [x := layer(x, *edges).relu() for layer in self.model.gcn]
        x = sum(outputs) if self.keys["model.residual"] else x
        return self.model.self(x, attend) if self.keys["model.self_attention"] else x

    def pool(self, views):
        pool = {
            "set2set": self.model.pool,
            "mean": MeanAggregation(),
            "attention": AttentionalAggregation(lambda x: x @ self.weights["pool.gate.weight"].T),
        }[self.keys["model.pooling"]]
        return pool(torch.cat(views), dim_size=1)

    def scores(self, first, second):
        """Of matching, and of the embeddings."""
        a, b = ([self.encode(graph) for graph in self.fragments[i]] for i in (first, second))
        embedded = functional.cosine_similarity(self.pool(a), self.pool(b))
        if self.keys["model.cross_attention"]:
            a, b = (
                [self.model.cross(x, y, attend) for x, y in zip(own, other, strict=True)]
                for own, other in ((a, b), (b, a))
            )
        if self.keys["model.head"] == "cosine":
            return functional.cosine_similarity(self.pool(a), self.pool(b)), embedded
        both = torch.cat([self.pool(a), self.pool(b)], 1)
        head = self.weights["head.weight"], self.weights["head.bias"]
        return functional.linear(both, *head)[0].tanh(), embedded


@pytest.mark.parametrize(
    "settings",
    [
        ["model.gate_bias=2"],
        ["model.residual=false"],
        ["model.self_attention=false"],
        ["model.cross_attention=false", "model.head=linear"],
        ["model.pooling=mean"],
        ["model.pooling=attention"],
    ],
    ids=" ".join,
)
def test_a_variant_follows_its_equations_under_the_contrastive_and_embedding_losses(
    settings, example_data, tmp_path, monkeypatch
):
    train(example_data, tmp_path, "train.max_steps=2", "eval.final_splits=", *settings)
    model, out = tmp_path / "model.safetensors", tmp_path / "probe.safetensors"
    loss = ["loss.name=contrastive", "loss.margin=-0.5", "loss.embedding_weight=0.3"]
    words = [BUILD / "probe", model, example_data, "train", PAIRS, 0, out, *loss]
    subprocess.run([*map(str, words), "train.precision=fp64", "train.device=cpu"], check=True)
    found = load_file(out)

    data = Dataset(example_data)
    pairs, reference = data.pairs("train")[:PAIRS], Reference(model, data, monkeypatch)
    both = zip(*(reference.scores(a, b) for a, b in pairs.sides.tolist()), strict=True)
    matched, embedded = map(torch.cat, both)
    clones = torch.from_numpy(pairs.clones).bool()

    def contrastive(scores):
        return torch.where(clones, 1 - scores, (scores + 0.5).relu()).square().mean()

    (contrastive(matched) + 0.3 * contrastive(embedded)).backward()
    torch.testing.assert_close(found["scores"], matched.detach(), atol=1e-10, rtol=0)
    for name, weight in reference.weights.items():
        assert (found[f"gradient/{name}"] - weight.grad).norm() < 1e-8 * weight.grad.norm(), name


def test_the_peer_refuses_an_ablated_model(example_data, tmp_path):
    train(example_data, tmp_path, "train.max_steps=1", "model.residual=false")
    with pytest.raises(ValueError, match="residual"):
        ModelFile.read(tmp_path / "model.safetensors")


def test_two_stages_train_alike_on_any_number_of_ranks_and_across_a_resume(example_data, tmp_path):
    one, two, resumed = tmp_path / "one", tmp_path / "two", tmp_path / "resumed"
    train(example_data, one, *STAGED, "eval.every_steps=4")
    assert [row["step"] for row in rows(one, "validation.jsonl")] == [12, 16, 20]
    train(example_data, two, *STAGED, ranks=2)
    assert losses(two) == pytest.approx(losses(one), abs=1e-7)

    assert (
        "matching stays untrained"
        in train(example_data, resumed, *STAGED, "train.max_steps=6").stderr
    )
    assert not last_checkpoint(resumed)["adam.mean/cross.query.weight"].any()
    train(example_data, resumed, *STAGED)
    assert losses(resumed) == losses(one)
