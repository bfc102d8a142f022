"""Figures from vectors of length one, each under the path of its source."""

from collections.abc import Iterator
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

type Vectors = dict[str, NDArray[np.float32]]
type LabelledPair = tuple[str, str, bool]
type Scored = tuple[NDArray[np.float32], NDArray[np.bool_]]


def class_of(source: str) -> str:
    return PurePosixPath(source).parent.name


def cosines(queries: Vectors, others: Vectors) -> NDArray[np.float32]:
    """With each query's own at minus infinity."""
    matrix: NDArray[np.float32] = np.stack([*queries.values()]) @ np.stack([*others.values()]).T
    place = {source: column for column, source in enumerate(others)}
    for row, source in enumerate(queries):
        if source in place:
            matrix[row, place[source]] = -np.inf
    return matrix


def rankings(queries: Vectors, others: Vectors) -> Iterator[NDArray[np.bool_]]:
    """For each query with R classmates, which of its R nearest are such. Ties go against it."""
    classes = np.array([class_of(source) for source in others])
    for source, row in zip(queries, cosines(queries, others), strict=True):
        mates = (classes == class_of(source)) & np.isfinite(row)
        if mates.any():
            yield mates[np.lexsort((mates, -row))[: mates.sum()]]


def map_at_r(queries: Vectors, others: Vectors | None = None) -> float:
    found = rankings(queries, others or queries)
    return float(np.mean([(h * h.cumsum() / np.arange(1, len(h) + 1)).mean() for h in found]))


def mean_reciprocal_rank(vectors: Vectors, pairs: list[LabelledPair]) -> float:
    """Of each clone's partner among all sources. A tie, or a lost source, counts against it."""
    place = {source: number for number, source in enumerate(vectors)}
    matrix = cosines(vectors, vectors)
    clones = [(a, b) for a, b, is_clone in pairs if is_clone]
    found = [(place[a], place[b]) for a, b in clones if a in place and b in place]
    ranks = [(matrix[a] >= matrix[a, b]).sum() for pair in found for a, b in (pair, pair[::-1])]
    return float(sum(1 / rank for rank in ranks) / (2 * len(clones)))


def score_pairs(vectors: Vectors, pairs: list[LabelledPair]) -> Scored:
    """A pair with a lost source gets the lowest score."""
    scores = [vectors[a] @ vectors[b] if a in vectors and b in vectors else -1 for a, b, _ in pairs]
    return np.array(scores, np.float32), np.array([is_clone for _, _, is_clone in pairs])


def score_all_pairs(vectors: Vectors) -> Scored:
    classes = np.unique([class_of(source) for source in vectors], return_inverse=True)[1]
    first, second = np.triu_indices(len(vectors), 1)
    return cosines(vectors, vectors)[first, second], classes[first] == classes[second]


def average_precision(scored: Scored) -> float:
    scores, clones = scored
    hits = clones[np.lexsort((clones, -scores))]
    return float((hits * hits.cumsum() / np.arange(1, len(hits) + 1)).sum() / hits.sum())


def recall_and_false_alarms(scored: Scored, threshold: float) -> tuple[float, float]:
    scores, clones = scored
    return float((scores[clones] > threshold).mean()), float((scores[~clones] > threshold).mean())


def precision(recall: float, false_alarms: float, clone_share: float) -> float:
    reported = recall * clone_share + false_alarms * (1 - clone_share)
    return recall * clone_share / reported if reported else float("nan")
