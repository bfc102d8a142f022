"""Many pairs at a time: nodes lie end to end, and a fragment that recurs is encoded once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch_geometric.utils import softmax

from peer.arrays import Indices, offsets_of, to_device
from peer.attention import Attention
from peer.features import Fragments, Packed, node_counts
from peer.form import Scorer
from peer.network import Magnet, similarity


def chunks(sizes: Indices, max_size: int, max_count: int) -> Iterator[slice]:
    """Consecutive items within both limits. An item that is too large stands alone."""
    offsets = offsets_of(sizes)
    first = 0
    while first < len(sizes):
        fitting = int(np.searchsorted(offsets, offsets[first] + max_size, side="right")) - 1
        end = min(max(fitting, first + 1), first + max_count)
        yield slice(first, end)
        first = end


def set2set(model: Magnet, nodes: Tensor, owners: Tensor, count: int) -> Tensor:
    """(17) to (20). PyG's Set2Set indexes with brackets, whose gradient is slow."""
    state = None
    readout = nodes.new_zeros(count, 2 * nodes.size(1))
    for _ in range(model.pool.processing_steps):
        output, state = model.pool.lstm(readout[None], state)
        query = output[0]
        logits = (nodes * query.index_select(0, owners)).sum(1, keepdim=True)
        weights = softmax(logits, owners, num_nodes=count)
        read = torch.zeros_like(query).index_add_(0, owners, weights * nodes)
        readout = torch.cat([query, read], dim=1)
    return readout


class Matcher:
    """Scores some pairs from their fragments' encodings."""

    def __init__(self, model: Magnet, attention: Attention, starts: Indices, counts: Indices):
        """Takes each side's first encoded row, [pairs, 2], and node counts, [pairs, 2, views]."""
        self._model = model
        self._attend = attention(counts.ravel(), counts[:, ::-1].ravel(), model.device)
        self._nodes = int(counts.sum())
        self._own = self._runs(starts, counts)
        self._other = self._runs(starts[:, ::-1], counts[:, ::-1])

    def __call__(self, states: Tensor) -> Tensor:
        rows, owners = self._expand(*self._own)
        other_rows, _ = self._expand(*self._other)
        own, others = states.index_select(0, rows), states.index_select(0, other_rows)
        nodes = self._model.cross(own, others, self._attend)
        with torch.autocast(nodes.device.type, enabled=False):
            sides = len(self._own[0])
            return similarity(set2set(self._model, nodes.to(states.dtype), owners, sides))

    def _runs(self, starts: Indices, counts: Indices) -> tuple[Tensor, Tensor]:
        """Each side's length, and how far its encoded rows are from its place in the batch."""
        lengths = counts.sum(2).ravel()
        shifts = starts.ravel() - offsets_of(lengths)[:-1]
        return to_device(lengths, self._model.device), to_device(shifts, self._model.device)

    def _expand(self, lengths: Tensor, shifts: Tensor) -> tuple[Tensor, Tensor]:
        """Each node's encoded row and side. Stored for a whole split, these would fill memory."""
        owners = torch.repeat_interleave(lengths, output_size=self._nodes)
        places = torch.arange(self._nodes, device=owners.device)
        return places + shifts.index_select(0, owners), owners


@dataclass(frozen=True)
class Batched:
    model: Magnet
    fragments: Fragments
    attention: Attention
    chunk_nodes: int  # at most this many nodes go through the network at once

    def for_training(self, pairs: Indices) -> list[Scorer]:
        sizes = self._node_counts(pairs.ravel()).reshape(len(pairs), -1).sum(1)
        return [self._scorer(pairs[chunk]) for chunk in chunks(sizes, self.chunk_nodes, len(pairs))]

    def for_scoring(self, pairs: Indices, batch: int) -> Scorer:
        indices, starts, counts = self._lay_out(pairs)
        encoders = [
            self._encoder(indices[chunk])
            for chunk in chunks(self._node_counts(indices).sum(1), self.chunk_nodes, len(indices))
        ]
        matchers = [
            Matcher(self.model, self.attention, starts[chunk], counts[chunk])
            for chunk in chunks(counts.sum((1, 2)), self.chunk_nodes, batch)
        ]

        def score() -> Tensor:
            states = torch.cat([encode() for encode in encoders])
            return torch.cat([match(states) for match in matchers])

        return score

    def _scorer(self, pairs: Indices) -> Scorer:
        indices, starts, counts = self._lay_out(pairs)
        encode = self._encoder(indices)
        match = Matcher(self.model, self.attention, starts, counts)
        return lambda: match(encode())

    def _lay_out(self, pairs: Indices) -> tuple[Indices, Indices, Indices]:
        """The distinct fragments, and where each pair finds its sides once they are encoded."""
        indices, places = np.unique(pairs.ravel(), return_inverse=True)
        places = places.reshape(pairs.shape)
        counts = self._node_counts(indices)
        return indices, offsets_of(counts.sum(1))[places], counts[places]

    def _node_counts(self, indices: Indices) -> Indices:
        """[fragments, views]"""
        return np.stack([node_counts(self.fragments[index]) for index in indices.tolist()])

    def _encoder(self, indices: Indices) -> Callable[[], Tensor]:
        graphs = list(chain.from_iterable(self.fragments[index] for index in indices.tolist()))
        packed = Packed.of(graphs, self.model.device, self.model.dtype)
        counts = node_counts(graphs)
        attend = self.attention(counts, counts, self.model.device)
        return lambda: self.model.encode(packed, attend)
