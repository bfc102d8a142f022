"""Checks that an epoch took every pair once, by the count and the digest in metrics.jsonl."""

from pathlib import Path
from typing import Any

import numpy as np

from peer.shards import Dataset


def listed_in(data: Path) -> tuple[int, int]:
    """The count and digest of a data set's training pairs: the sum of their SplitMix64 hashes."""
    a, b = Dataset(data).pairs("train").sides.astype(np.uint64).T
    bits = a + (b + 1) * 0x9E3779B97F4A7C15
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB
    return len(a), int((bits ^ bits >> 31).sum())


def seen_in(rows: list[dict[str, Any]], epoch: int) -> tuple[int, int]:
    """The same for an epoch of a run, if no row spans two epochs."""
    taken = [row for row in rows if row["epoch"] == epoch]
    digest = sum(int(row["pair_digest"], 16) for row in taken)
    return sum(row["pairs"] for row in taken), digest % 2**64
