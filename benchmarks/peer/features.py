"""Turns stored graphs into the network's input: embedding rows and an adjacency."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Protocol, Self

import numpy as np
import torch
import xxhash
from torch import Tensor

from peer.arrays import Indices, offsets_of, ranges, to_device
from peer.model_file import ModelFile
from peer.shards import Dataset, StoredGraph

SUB_TOKEN = re.compile(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
MAX_SUB_TOKENS = 8


@dataclass(frozen=True)
class Graph:
    """One view of one fragment."""

    kinds: Indices  # [nodes], embedding rows
    piece_counts: Indices  # [nodes]
    pieces: Indices  # embedding rows, node after node
    edges: Indices  # [2, edges], both ways, with one self-loop a node


type Fragment = list[Graph]  # one graph for each of the model's views


class Fragments(Protocol):
    """A Featuriser, or a dictionary of just the fragments that a job needs."""

    def __getitem__(self, index: int, /) -> Fragment: ...


@dataclass(frozen=True)
class Packed:
    """The disjoint union of some graphs, on a device."""

    rows: Tensor  # a node's kind and then its pieces, node after node
    row_offsets: Tensor  # [nodes] into `rows`
    row_weights: Tensor  # 1 for a kind and 1/n for each of n pieces
    edges: Tensor

    @classmethod
    def of(cls, graphs: Sequence[Graph], device: torch.device, dtype: torch.dtype) -> Self:
        starts = offsets_of(node_counts(graphs))[:-1]
        counts = np.concatenate([graph.piece_counts for graph in graphs])
        first_pieces = offsets_of(counts)[:-1]
        kinds = np.concatenate([graph.kinds for graph in graphs])
        pieces = np.concatenate([graph.pieces for graph in graphs])
        weights = np.insert(1 / np.repeat(counts, counts), first_pieces, 1)
        edges = [graph.edges + start for graph, start in zip(graphs, starts, strict=True)]
        return cls(
            rows=to_device(np.insert(pieces, first_pieces, kinds), device),
            row_offsets=to_device(offsets_of(counts + 1)[:-1], device),
            row_weights=torch.from_numpy(weights).to(device, dtype),
            edges=to_device(np.concatenate(edges, axis=1), device),
        )


def node_counts(graphs: Iterable[Graph]) -> Indices:
    return np.array([len(graph.kinds) for graph in graphs], np.int64)


def adjacency(edges: Indices, nodes: int) -> Indices:
    sources, targets = edges
    loops = np.arange(nodes) * (nodes + 1)
    cells = np.unique(np.concatenate([sources * nodes + targets, targets * nodes + sources, loops]))
    return np.stack([cells % nodes, cells // nodes])


class Featuriser:
    """Reads a data set through a model's vocabulary, and keeps what it has read."""

    def __init__(self, model: ModelFile, data: Dataset) -> None:
        self._config = model.config
        self._data = data
        self._fragments: dict[int, Fragment] = {}

        # The embedding's rows: an unknown kind, the kinds, the tokens, the hash buckets.
        kinds = {kind: row for row, kind in enumerate(model.kinds, 1)}
        first_token = 1 + len(model.kinds)
        self._tokens = {token: row for row, token in enumerate(model.tokens, first_token)}
        self._first_bucket = first_token + len(model.tokens)

        # What each string of the data set becomes as a kind, and as a token.
        self._kind_rows = np.array([kinds.get(string, 0) for string in data.strings], np.int64)
        rows = [[self._row(piece) for piece in self._pieces(string)] for string in data.strings]
        self._piece_rows = np.fromiter(chain.from_iterable(rows), np.int64)
        self._piece_counts = np.fromiter(map(len, rows), np.int64)
        self._piece_offsets = offsets_of(self._piece_counts)

    def __getitem__(self, index: int) -> Fragment:
        if index not in self._fragments:
            self._fragments[index] = [
                self._graph(self._data.graph(index, view), view) for view in self._config.views
            ]
        return self._fragments[index]

    def _pieces(self, token: bytes) -> list[bytes]:
        matches = SUB_TOKEN.findall(token) if self._config.sub_tokens else []
        return [match.lower() for match in matches[:MAX_SUB_TOKENS]] or [token]

    def _row(self, piece: bytes) -> int:
        if piece in self._tokens:
            return self._tokens[piece]
        return self._first_bucket + xxhash.xxh3_64_intdigest(piece) % self._config.hash_buckets

    def _graph(self, stored: StoredGraph, view: str) -> Graph:
        tokens, token_offsets = stored.tokens, stored.token_offsets
        if view != "ast" and not self._config.statement_tokens:
            tokens, token_offsets = tokens[:0], np.zeros_like(token_offsets)
        counts = self._piece_counts[tokens]
        return Graph(
            kinds=self._kind_rows[stored.kinds],
            piece_counts=np.diff(offsets_of(counts)[token_offsets]),
            pieces=self._piece_rows[ranges(self._piece_offsets[tokens], counts)],
            edges=adjacency(stored.edges, len(stored.kinds)),
        )
