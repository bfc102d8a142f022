"""One pair at a time, with attention spelled out as in the paper."""

import math
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from peer.arrays import Indices
from peer.features import Fragments, Packed
from peer.form import Scorer
from peer.network import Magnet, similarity


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """softmax(Q K^T / sqrt(head size)) V for each head."""
    logits = torch.einsum("ihd,jhd->hij", query / math.sqrt(query.size(-1)), key)
    return torch.einsum("hij,jhd->ihd", logits.softmax(-1), value)


@dataclass(frozen=True)
class Loop:
    model: Magnet
    fragments: Fragments

    def for_training(self, pairs: Indices) -> list[Scorer]:
        views = {index: self._views(index) for index in set(pairs.ravel().tolist())}
        return [partial(self._score, views[a], views[b]) for a, b in pairs.tolist()]

    def for_scoring(self, pairs: Indices, batch: int) -> Scorer:
        scorers = self.for_training(pairs)
        return lambda: torch.cat([scorer() for scorer in scorers])

    def _views(self, index: int) -> list[Packed]:
        device, dtype = self.model.device, self.model.dtype
        return [Packed.of([graph], device, dtype) for graph in self.fragments[index]]

    def _score(self, first: list[Packed], second: list[Packed]) -> Tensor:
        matched_first, matched_second = [], []
        for views in zip(first, second, strict=True):
            a, b = (self.model.encode(view, attend) for view in views)
            matched_first.append(self.model.cross(a, b, attend))
            matched_second.append(self.model.cross(b, a, attend))
        return similarity(torch.cat([self._pool(matched_first), self._pool(matched_second)]))

    def _pool(self, views: list[Tensor]) -> Tensor:
        """(21) to (23), in full precision."""
        nodes = torch.cat(views).to(self.model.dtype)
        with torch.autocast(nodes.device.type, enabled=False):
            pooled: Tensor = self.model.pool(nodes, dim_size=1)
        return pooled
