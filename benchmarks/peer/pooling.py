"""Pooling of nodes that lie end to end, as a CPU does it fastest. Rows after them are padding."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch_geometric.nn import Set2Set

from peer.arrays import Indices, offsets_of
from peer.compiling import compiled
from peer.contrast import Peaks
from peer.products import Linear
from peer.sparse import SparseMatrix

# Takes [nodes, columns] to each column's largest value and its row.
type Search = Callable[[Tensor], tuple[Tensor, Tensor]]


def set2set(pool: Set2Set, nodes: Tensor, lengths: Indices) -> Tensor:
    """(17) to (20). A chunk has few sets, so a masked product costs less than a gather."""
    mask = nodes.new_full((len(lengths), len(nodes)), -math.inf)
    for row, end, length in zip(mask, lengths.cumsum().tolist(), lengths.tolist(), strict=True):
        row[end - length : end] = 0
    query = memory = nodes.new_zeros(len(lengths), nodes.size(1))
    readout = torch.cat([query, query], 1)
    for _ in range(pool.processing_steps):
        query, memory = torch.lstm_cell(readout, (query, memory), *pool.lstm.all_weights[0])
        readout = torch.cat([query, torch.addmm(mask, query, nodes.T).softmax(1) @ nodes], 1)
    return readout


def search_by_max(values: Tensor) -> tuple[Tensor, Tensor]:
    largest, rows = values.max(0)
    return largest, rows


def search_by_pooling(values: Tensor) -> tuple[Tensor, Tensor]:
    """Eager `max` is not vectorised when it gives indices, and pooling with channels last is."""
    image = values[None, :, None].permute(0, 3, 1, 2)
    largest, rows = functional.adaptive_max_pool2d(image, 1, return_indices=True)
    return largest.flatten(), rows.flatten()


def largest_values(values: Tensor) -> Tensor:
    return values.amax(0)


class PeakGradient(torch.autograd.Function):
    """Gives the peaks that were found without autograd their gradient. Each reaches one node, so
    both products of the backward pass are sparse."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, peaks: Tensor, rows: Tensor) -> Tensor:
        context.save_for_backward(x, weight, rows)
        return peaks.clone()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        x, weight, rows = context.saved_tensors
        columns = np.tile(np.arange(len(weight)), len(rows))
        by_x = SparseMatrix.of(rows.numpy().ravel(), columns, gradient.flatten(), len(x)) @ weight
        by_weight = functional.embedding_bag(
            rows.T, x.detach(), mode="sum", per_sample_weights=gradient.T
        )
        return by_x, by_weight, None, None


def peaks(
    pool: Peaks, nodes: Tensor, lengths: Indices, linear: Linear, row_step: int, compiles: bool
) -> Tensor:
    """One fragment at a time, so that its wide product stays in the cache. The rows of a product
    are a multiple of `row_step`."""
    x, weight = pool.norm(nodes), pool.peaks.weight
    starts = offsets_of(lengths)[:-1]
    padded = functional.pad(x.detach(), (0, 0, 0, row_step))
    fixed = weight.detach().to(x.dtype)
    products = (
        linear(padded[start : start + length + -length % row_step], fixed, None)[:length]
        for start, length in zip(starts.tolist(), lengths.tolist(), strict=True)
    )
    if not x.requires_grad:
        reduce = compiled(largest_values) if compiles else largest_values
        return torch.stack(list(map(reduce, products))) + pool.peaks.bias

    search: Search = compiled(search_by_max) if compiles else search_by_pooling
    largest, rows = map(torch.stack, zip(*map(search, products), strict=True))
    rows += torch.from_numpy(starts)[:, None]
    found: Tensor = PeakGradient.apply(x.to(weight.dtype), weight, largest.to(weight.dtype), rows)  # type: ignore[no-untyped-call]
    return found + pool.peaks.bias
