"""The batched form as a CPU runs it fastest, eagerly or with its dense layers compiled."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import batched, chain
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from peer import dense, pooling
from peer.arrays import Indices
from peer.attention import attend_dense
from peer.batched import chunks
from peer.compiling import compiled
from peer.contrast import Embedder, Peaks
from peer.features import Fragments, Graph, Packed, node_counts
from peer.form import Scorer
from peer.network import AttentionBlock, Magnet, similarity
from peer.products import LIBRARIES
from peer.sparse import SparseMatrix, product

# One graph's query, key and value, each [1, nodes, heads, head size].
type Projected = tuple[Tensor, ...]
type Attend = Callable[[Tensor, Tensor, Tensor], Tensor]

LEAST_ROW_STEP, SIZES_AN_OCTAVE = 256, 4
PEAK_ROW_STEP = 32


@dataclass(frozen=True)
class Tuning:
    chunk_nodes: int  # at most this many nodes go through the network at once
    library: str = "MKL"  # for fp32; bf16 always goes to oneDNN
    compiles: bool = False
    bf16: bool = False  # the caller turns autocast on
    bf16_attention: bool = False


def size_class(nodes: int) -> int:
    """The next of a few sizes, which are at most a quarter apart."""
    step = max(LEAST_ROW_STEP, (1 << nodes.bit_length() - 1) // SIZES_AN_OCTAVE)
    return nodes + -nodes % step


def skip_attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    return (query + key[:, :1] + value[:, :1])[0]


def joined(parts: list[Tensor], rows: int) -> Tensor:
    """End to end, and then zeros up to `rows`."""
    return torch.cat([*parts, parts[0].new_zeros(rows - sum(map(len, parts)), *parts[0].shape[1:])])


def cut(x: Tensor, lengths: Indices, dim: int = 0) -> tuple[Tensor, ...]:
    """Views of the runs of `x`, without the padding after them."""
    return torch.split(x, [*lengths.tolist(), x.size(dim) - int(lengths.sum())], dim)[:-1]


@dataclass(frozen=True)
class Chunk:
    """The input of some fragments. Rows after their nodes are empty."""

    counts: Indices  # [fragments, views]
    words: Tensor  # the rows of the embedding that occur
    features: SparseMatrix  # [rows, words]
    transposed_features: SparseMatrix
    adjacency: SparseMatrix  # normalised, and symmetric

    @classmethod
    def of(cls, graphs: list[Graph], counts: Indices, rows: int, dtype: torch.dtype) -> Self:
        packed = Packed.of(graphs, torch.device("cpu"), dtype)
        words, columns = np.unique(packed.rows.numpy(), return_inverse=True)
        sizes = np.diff(packed.row_offsets.numpy(), append=len(columns))
        nodes = np.repeat(np.arange(len(sizes)), sizes)
        edges, weights = gcn_norm(packed.edges, None, rows, add_self_loops=False, dtype=dtype)
        return cls(
            counts=counts,
            words=torch.from_numpy(words),
            features=SparseMatrix.of(nodes, columns, packed.row_weights, rows),
            transposed_features=SparseMatrix.of(columns, nodes, packed.row_weights, len(words)),
            adjacency=SparseMatrix.of(edges[1].numpy(), edges[0].numpy(), weights, rows),
        )


@dataclass(frozen=True)
class Encoded:
    """All that matching needs of one fragment."""

    states: Tensor
    hidden: Tensor
    views: tuple[Projected, ...]


class Tuned:
    """A Magnet scores pairs by matching them, and an Embedder by the cosine of their embeddings."""

    def __init__(self, model: Magnet | Embedder, fragments: Fragments, tuning: Tuning) -> None:
        self._model, self._fragments, self._tuning = model, fragments, tuning
        self._linear = functional.linear if tuning.bf16 else LIBRARIES[tuning.library]
        # oneDNN generates a kernel for each new shape, which takes longer than the product.
        self._pads = tuning.bf16 or tuning.library == "oneDNN"
        self._attend: Attend = attend_dense
        self._rehearsals: dict[tuple[object, ...], Scorer] = {}

    def for_training(self, pairs: Indices) -> list[Scorer]:
        sizes = self._counts(pairs.ravel()).reshape(len(pairs), -1).sum(1)
        return [self._scorer(pairs[part]) for part in self._parts(sizes)]

    def for_scoring(self, pairs: Indices, batch: int) -> Scorer:
        indices, places = np.unique(pairs.ravel(), return_inverse=True)
        if isinstance(self._model, Embedder):
            embed, order = self.for_embedding(indices), torch.from_numpy(places)
            return lambda: similarity(embed().index_select(0, order))
        places = places.reshape(pairs.shape)
        sizes = self._counts(indices).sum(1)
        inputs = [self._chunk(indices[part]) for part in self._parts(sizes)]
        matches = [places[part] for part in self._parts(sizes[places].sum(1))]
        classes = {size_class(int(sizes[some].sum())): some for some in matches}

        def score(matches: list[Indices]) -> Tensor:
            encoded = list(chain.from_iterable(map(self._encode_for_matching, inputs)))
            return torch.cat([self._match(encoded, some) for some in matches])

        self._rehearsals[(score,)] = partial(score, list(classes.values()))
        return partial(score, matches)

    def for_embedding(self, indices: Indices) -> Scorer:
        """Gives [fragments, width of an embedding]."""
        inputs = [self._chunk(indices[part]) for part in self._parts(self._counts(indices).sum(1))]
        for chunk in inputs:
            self._rehearsals[(size_class(int(chunk.counts.sum())),)] = partial(self._embed, chunk)
        return lambda: torch.cat([self._embed(chunk) for chunk in inputs])

    def rehearse(self, run: Callable[[Scorer], object]) -> None:
        """Runs the dense layers once in each size class of the work prepared so far. A long job
        soon has every kernel that it needs, and after this a short one has too."""
        self._attend = skip_attention
        for scorer in self._rehearsals.values():
            run(scorer)
        self._attend = attend_dense

    def _scorer(self, pairs: Indices) -> Scorer:
        indices, places = np.unique(pairs.ravel(), return_inverse=True)
        chunk, places = self._chunk(indices), places.reshape(pairs.shape)

        def score() -> Tensor:
            return self._match(self._encode_for_matching(chunk), places)

        sizes = (int(counts.sum()) for counts in (chunk.counts, chunk.counts[places]))
        self._rehearsals[tuple(map(size_class, sizes))] = score
        return score

    def _parts(self, sizes: Indices) -> list[slice]:
        return list(chunks(sizes, self._tuning.chunk_nodes, len(sizes)))

    def _counts(self, indices: Indices) -> Indices:
        return np.stack([node_counts(self._fragments[index]) for index in indices.tolist()])

    def _rows(self, nodes: int) -> int:
        return size_class(nodes) if self._pads else nodes

    def _chunk(self, indices: Indices) -> Chunk:
        graphs = list(chain.from_iterable(self._fragments[index] for index in indices.tolist()))
        counts = self._counts(indices)
        return Chunk.of(graphs, counts, self._rows(int(counts.sum())), self._model.dtype)

    def _dense(self, layers: Callable[..., Tensor], *arguments: object) -> Tensor:
        return (compiled(layers) if self._tuning.compiles else layers)(self._linear, *arguments)

    def _project(self, block: AttentionBlock, states: Tensor, chunk: Chunk) -> list[Projected]:
        dtype = states.dtype if self._tuning.bf16_attention else self._model.dtype
        wholes = dense.project(self._linear, block, states)
        parts = (cut(x.to(dtype)[None], chunk.counts.ravel(), 1) for x in wholes)
        return list(zip(*parts, strict=True))

    def _attended(self, asking: list[Projected], asked: list[Projected], rows: int) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            pairs = zip(asking, asked, strict=True)
            outputs = [self._attend(query, key, value) for (query, _, _), (_, key, value) in pairs]
            return joined([output.flatten(1) for output in outputs], rows)

    def _encode(self, chunk: Chunk) -> Tensor:
        model, table = self._model, self._model.embedding
        words = functional.embedding(chunk.words, table.weight, sparse=table.sparse)
        x = product(chunk.features, chunk.transposed_features, words)
        outputs = []
        for layer in model.gcn:
            x = self._linear(x, layer.get_parameter("lin.weight"), None)
            x = product(chunk.adjacency, chunk.adjacency, x).relu_()  # (5)
            outputs.append(x)
        states: Tensor = sum(outputs[1:], outputs[0])  # (6)
        if model.self is None:
            return states
        graphs = self._project(model.self, states, chunk)
        attended = self._attended(graphs, graphs, len(states))
        return self._dense(dense.after_self_attention, model.self, states, attended)

    def _encode_for_matching(self, chunk: Chunk) -> list[Encoded]:
        assert isinstance(self._model, Magnet)
        states, cross, lengths = self._encode(chunk), self._model.cross, chunk.counts.sum(1)
        hidden = self._linear(states, cross.gru.weight_hh, cross.gru.bias_hh)
        views = batched(self._project(cross, states, chunk), chunk.counts.shape[1])
        return list(map(Encoded, cut(states, lengths), cut(hidden, lengths), views))

    def _match(self, encoded: list[Encoded], places: Indices) -> Tensor:
        own, others = ([encoded[i] for i in sides.flat] for sides in (places, places[:, ::-1]))
        lengths = np.array([len(side.states) for side in own])
        rows = self._rows(int(lengths.sum()))
        asking, asked = ([view for side in each for view in side.views] for each in (own, others))
        nodes = self._dense(
            dense.after_cross_attention,
            self._model.cross,
            joined([side.states for side in own], rows),
            joined([side.hidden for side in own], rows),
            self._attended(asking, asked, rows),
        )
        return similarity(self._pool(nodes, lengths))

    def _embed(self, chunk: Chunk) -> Tensor:
        return self._pool(self._encode(chunk), chunk.counts.sum(1))

    def _pool(self, nodes: Tensor, lengths: Indices) -> Tensor:
        pool = self._model.pool
        with torch.autocast("cpu", enabled=False):
            if not isinstance(pool, Peaks):
                return pooling.set2set(pool, nodes.to(self._model.dtype), lengths)
            step = PEAK_ROW_STEP if self._pads else 1
            return pooling.peaks(pool, nodes, lengths, self._linear, step, self._tuning.compiles)
