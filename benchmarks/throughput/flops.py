"""Counts MAGNET's FLOPs from node counts.

Only matrix products count. What depends on one fragment alone counts once, however often a
contender computes it, and every node counts, although magnet merges twins in self-attention. So all
get the same credit for a job.
"""

import numpy as np

from peer.arrays import Indices
from peer.model_file import Config

# The backward pass of a product is two more.
TRAINING_FACTOR = 3


def forward_flops(config: Config, node_counts: Indices, pairs: Indices) -> float:
    """Of scoring `pairs`, [pairs, 2], given every fragment's nodes, [fragments, views]."""
    width, inner = config.width, config.heads * config.head_size
    projection, feed_forward, gates = width * inner, 2 * width * config.ffn_width, 3 * width**2

    # In multiply-adds. Cross-attention's queries, keys and values, and the hidden side of the GRU,
    # need no partner.
    encoding = config.gcn_layers * width**2 + 4 * projection + feed_forward
    nodes = node_counts[np.unique(pairs)].astype(np.float64)
    alone = nodes.sum() * (encoding + 3 * projection + gates) + 2 * inner * (nodes**2).sum()

    a, b = (node_counts[side].astype(np.float64) for side in pairs.T)
    matching = (a + b).sum() * (projection + feed_forward + gates) + 4 * inner * (a * b).sum()
    pooling = pairs.size * config.set2set_steps * 4 * width * 3 * width
    return float(2 * (alone + matching + pooling))


def training_flops(config: Config, node_counts: Indices, pairs: Indices) -> float:
    return TRAINING_FACTOR * forward_flops(config, node_counts, pairs)
