"""SEED's graph matching network, from the equations of docs/seed.md."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from peer.arrays import Indices, offsets_of
from peer.shards import Dataset

EDGE_TYPES = 4


@dataclass(frozen=True)
class Graph:
    rows: Indices  # [nodes], of the embedding
    edges: Indices  # [3, edges]: source, target and type


@dataclass(frozen=True)
class Batch:
    """Graphs end to end, with the two sides of each pair next to each other."""

    rows: Tensor
    edges: Tensor
    counts: list[int]
    graph_of_node: Tensor


class Seed(nn.Module):
    def __init__(self, path: Path) -> None:
        super().__init__()
        with safe_open(path, framework="pt") as file:
            metadata = file.metadata()
        self.config = json.loads(metadata["config"])
        if self.config["model.name"] != "seed" or self.config["model.details"]:
            raise ValueError(f"{path} does not hold the paper's SEED, which is all the peer runs")
        kinds = json.loads(metadata["vocabulary"])["kinds"]
        self.kind_rows = {kind.encode("latin-1"): row for row, kind in enumerate(kinds, 1)}

        weights, width = load_file(path), self.config["model.width"]
        self.embedding = nn.Embedding(*weights["embedding.weight"].shape)
        self.ends = nn.Linear(width, 2 * width, bias=False)
        self.by_type = nn.Parameter(torch.empty(EDGE_TYPES, width))
        self.gru = nn.GRUCell(2 * width, width)
        wide = len(weights["readout.output.weight"])
        inputs = {"gate": width, "value": width, "output": wide}
        self.readout = nn.ModuleDict({name: nn.Linear(inputs[name], wide) for name in inputs})
        for name, weight in self.stored_parameters().items():
            weight.data.copy_(weights[name])

    def stored_parameters(self) -> dict[str, nn.Parameter]:
        """The parameters under the names that they have in a model file."""
        return {
            f"message.{name}" if name in ("ends.weight", "by_type") else name: weight
            for name, weight in self.named_parameters()
        }

    def graph(self, data: Dataset, fragment: int) -> Graph:
        stored = data.graph(fragment, "semantic")
        kinds = [data.strings[kind] for kind in stored.kinds]
        edges = {(source, target) for source, target in stored.edges.T.tolist()}
        is_block = [kind == b"block" for kind in kinds]
        variables = [node for node, kind in enumerate(kinds) if kind == b"variable"]
        if self.config["model.variant"] == "operations":
            kinds = kinds[: len(kinds) - len(variables)]
            producer = {target: source for source, target in edges if target >= len(kinds)}
            edges = {(producer.get(a, a), b) for a, b in edges if b < len(kinds)}
        else:
            token = ["types", "identifiers"].index(self.config["model.variant"])
            for node in variables:
                kinds[node] = data.strings[stored.tokens[stored.token_offsets[node] + token]]
        along = [(a, b, int(is_block[a] or is_block[b])) for a, b in sorted(edges)]
        against = [(b, a, kind + EDGE_TYPES // 2) for a, b, kind in along]
        rows = np.array([self.kind_rows.get(kind, 0) for kind in kinds])
        return Graph(rows, np.array(along + against, np.int64).reshape(-1, 3).T)

    def forward(self, batch: Batch) -> Tensor:
        h = self.embedding(batch.rows)
        sources, targets, types = batch.edges
        by_edge = self.by_type.index_select(0, types)
        for _ in range(self.config["model.steps"]):
            as_target, as_source = self.ends(h).chunk(2, 1)
            each = as_target.index_select(0, targets) + as_source.index_select(0, sources)
            each = each.add_(by_edge).relu_()
            messages = each.new_zeros(h.shape).index_add_(0, targets, each)
            h = self.gru(torch.cat([messages, h - self.attend(h, batch.counts)], 1), h)
        gated = self.readout["gate"](h).sigmoid() * self.readout["value"](h)
        sums = h.new_zeros(len(batch.counts), gated.shape[1], dtype=self.by_type.dtype)
        sums.index_add_(0, batch.graph_of_node, gated.to(sums.dtype))
        vectors = self.readout["output"](sums).to(sums.dtype)
        return functional.cosine_similarity(vectors[0::2], vectors[1::2])

    def attend(self, h: Tensor, counts: list[int]) -> Tensor:
        """One matrix of cosines serves both directions of a pair."""
        states, units = torch.split(h, counts), torch.split(functional.normalize(h), counts)
        means = []
        for a in range(0, len(counts), 2):
            logits = self.config["model.attention_scale"] * (units[a] @ units[a + 1].T)
            means += [logits.softmax(1) @ states[a + 1], logits.T.softmax(1) @ states[a]]
        return torch.cat(means)


def pack(graphs: list[Graph]) -> Batch:
    counts = np.array([len(graph.rows) for graph in graphs])
    shifts = offsets_of(counts)[:-1, None, None] * np.array([[1], [1], [0]])
    edges = [graph.edges + shift for graph, shift in zip(graphs, shifts, strict=True)]
    return Batch(
        rows=torch.from_numpy(np.concatenate([graph.rows for graph in graphs])),
        edges=torch.from_numpy(np.concatenate(edges, axis=1)),
        counts=counts.tolist(),
        graph_of_node=torch.from_numpy(np.repeat(np.arange(len(graphs)), counts)),
    )
