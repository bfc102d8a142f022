"""Three ways that stock PyTorch offers to attend within many graphs of different sizes.

Each takes the node counts of the graphs that ask and of those that answer, both [graphs], and
returns a function of their nodes, which lie end to end.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention.varlen import varlen_attn
from torch.nn.functional import scaled_dot_product_attention

from peer.arrays import Indices, offsets_of, ranges, to_device
from peer.network import Attend

type Attention = Callable[[Indices, Indices, torch.device], Attend]

# Graphs share a padded call when their sizes are within this factor, or all below the floor.
BUCKET_RATIO = 1.5
BUCKET_FLOOR = 16


def attend_dense(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None) -> Tensor:
    """From [graphs, nodes, heads, head size] to [graphs * nodes, heads, head size]."""
    if query.is_cpu and query.requires_grad and query.dtype == torch.bfloat16:
        # The CPU kernel's backward pass is twice as slow in bf16 as in fp32.
        with torch.autocast("cpu", enabled=False):
            return attend_dense(query.float(), key.float(), value.float(), mask).to(query.dtype)
    query, key, value = (x.transpose(1, 2) for x in (query, key, value))
    return scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(0, 1)


def unpadded(query_counts: Indices, key_counts: Indices, device: torch.device) -> Attend:
    """One call a graph, on views of the input. Calls are cheap on a CPU, and padding is not."""
    queries, keys = query_counts.tolist(), key_counts.tolist()

    def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        inputs = ((query, queries), (key, keys), (value, keys))
        parts = (torch.split(x[None], counts, dim=1) for x, counts in inputs)
        return torch.cat(list(map(attend_dense, *parts)))

    return attend


class Padding:
    """Gathers nodes that lie end to end into one [graphs, longest] block a bucket."""

    def __init__(self, counts: Indices, buckets: list[Indices], device: torch.device) -> None:
        starts = offsets_of(counts)
        self.padded_starts = np.empty_like(counts)
        self.masks = []
        blocks: list[Indices] = []
        for graphs in buckets:
            places = np.arange(counts[graphs].max())
            real = places < counts[graphs, None]
            filled = sum(block.size for block in blocks)
            self.padded_starts[graphs] = filled + np.arange(len(graphs)) * len(places)
            self.masks.append(torch.from_numpy(real[:, None, None]).to(device))
            blocks.append(starts[graphs, None] + places % counts[graphs, None])
        self._shapes = [block.shape for block in blocks]
        self._rows = to_device(np.concatenate(blocks, axis=None), device)

    def __call__(self, x: Tensor) -> list[Tensor]:
        sizes = [graphs * longest for graphs, longest in self._shapes]
        blocks = torch.split(x.index_select(0, self._rows), sizes)
        return [b.view(*shape, *x.shape[1:]) for b, shape in zip(blocks, self._shapes, strict=True)]


def padded(query_counts: Indices, key_counts: Indices, device: torch.device) -> Attend:
    """One masked call for each bucket of graphs of like size."""
    counts = np.stack([query_counts, key_counts], axis=1).clip(min=BUCKET_FLOOR)
    sizes, bucket = np.unique(np.log(counts) // np.log(BUCKET_RATIO), axis=0, return_inverse=True)
    buckets = [np.flatnonzero(bucket == number) for number in range(len(sizes))]
    queries, keys = Padding(query_counts, buckets, device), Padding(key_counts, buckets, device)
    real_rows = to_device(ranges(queries.padded_starts, query_counts), device)

    def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        outputs = map(attend_dense, queries(query), keys(key), keys(value), keys.masks)
        return torch.cat(list(outputs)).index_select(0, real_rows)

    return attend


def varlen(query_counts: Indices, key_counts: Indices, device: torch.device) -> Attend:
    """One call of FlashAttention: CUDA and bf16 only, and a head size that 8 divides."""
    queries, keys = (to_device(offsets_of(c), device).int() for c in (query_counts, key_counts))
    longest_query, longest_key = int(query_counts.max()), int(key_counts.max())

    def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        output = varlen_attn(query, key, value, queries, keys, longest_query, longest_key)
        assert isinstance(output, Tensor)
        return output

    return attend


ATTENTIONS: dict[str, Attention] = {"unpadded": unpadded, "padded": padded, "varlen": varlen}
