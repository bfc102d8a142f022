"""Deals pairs to ranks by cost, by the rule that magnet has."""

import heapq

import numpy as np

from peer.arrays import Indices

# Dense layers grow with the nodes and attention with their square. At the paper's size the two are
# about equal at this many nodes a pair.
NODES_WHERE_ATTENTION_CATCHES_UP = 1500


def deal(nodes: Indices, ranks: int) -> list[Indices]:
    """Each rank's pairs, by place, given their nodes. The costliest left goes to the idlest."""
    costs = nodes + nodes * nodes // NODES_WHERE_ATTENTION_CATCHES_UP
    loads = [(0, rank) for rank in range(ranks)]
    shares: list[list[int]] = [[] for _ in range(ranks)]
    order = np.argsort(costs, kind="stable")[::-1]
    for place, cost in zip(order.tolist(), costs[order].tolist(), strict=True):
        load, idlest = loads[0]
        heapq.heapreplace(loads, (load + cost, idlest))
        shares[idlest].append(place)
    return [np.array(sorted(share), np.int64) for share in shares]
