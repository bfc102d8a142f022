"""Deals pairs to ranks by magnet's measure of cost."""

import heapq

import numpy as np

from peer.arrays import Indices

# Dense layers grow with a graph's nodes, and attention with the nodes that each one faces. At the
# paper's size the two cost the same at about this many.
NODES_WHERE_ATTENTION_CATCHES_UP = 400


def deal(nodes: Indices, ranks: int) -> list[Indices]:
    """Each rank's pairs, by place, given their nodes, [pairs, 2, views]."""
    both = nodes.astype(np.int64).sum(1)
    # Each node faces its own graph and its partner's.
    return deal_by_cost((both * (2 * NODES_WHERE_ATTENTION_CATCHES_UP + both)).sum(1), ranks)


def deal_by_cost(costs: Indices, ranks: int) -> list[Indices]:
    """The costliest left goes to the idlest."""
    loads = [(0, rank) for rank in range(ranks)]
    shares: list[list[int]] = [[] for _ in range(ranks)]
    order = np.argsort(costs, kind="stable")[::-1]
    for place, cost in zip(order.tolist(), costs[order].tolist(), strict=True):
        load, idlest = loads[0]
        heapq.heapreplace(loads, (load + cost, idlest))
        shares[idlest].append(place)
    return [np.array(sorted(share), np.int64) for share in shares]
