"""The order in which magnet trains on a split, after src/data/pair_order.cpp.

Every run is checked against it by digest, so the two cannot drift apart unseen.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import batched, chain, count, islice

import numpy as np

from peer.shards import Pairs

WINDOW_PAIRS = 1 << 20
BLOCK_PAIRS = 256
BITS = 2**64 - 1


def mix(seed: int, value: int) -> int:
    """SplitMix64."""
    bits = seed + (value + 1) * 0x9E3779B97F4A7C15 & BITS
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & BITS
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & BITS
    return bits ^ bits >> 31


class Random:
    def __init__(self, seed: int) -> None:
        self._seed, self._drawn = mix(0, seed), count()

    def below(self, bound: int) -> int:
        return mix(self._seed, next(self._drawn)) * bound >> 64

    def shuffled[T](self, items: Iterable[T]) -> list[T]:
        order = list(items)
        for left in range(len(order), 1, -1):
            other = self.below(left)
            order[left - 1], order[other] = order[other], order[left - 1]
        return order


@lru_cache(maxsize=1)
def shuffled_window(total: int, epoch_seed: int, window: int, windows: int) -> list[int]:
    stretches = 0 if windows == 1 else total // (windows * BLOCK_PAIRS)
    left_over = total - stretches * windows * BLOCK_PAIRS
    dealer = Random(epoch_seed)
    cut = dealer.below(total)
    places: list[int] = []
    for stretch in range(stretches):
        block = stretch * windows + (window + dealer.below(windows)) % windows
        places += range(block * BLOCK_PAIRS, (block + 1) * BLOCK_PAIRS)
    first, end = (total - left_over + w * left_over // windows for w in (window, window + 1))
    places += range(first, end)

    return [(cut + place) % total for place in Random(mix(epoch_seed, window)).shuffled(places)]


def epoch_order(total: int, seed: int, epoch: int) -> Iterator[int]:
    epoch_seed, windows = mix(mix(0, seed), epoch), -(-total // WINDOW_PAIRS)
    return chain.from_iterable(
        shuffled_window(total, epoch_seed, window, windows) for window in range(windows)
    )


def first_steps(pairs: Pairs, seed: int, batch: int, steps: int) -> list[Pairs]:
    """The last step of an epoch may be short."""
    epochs = (batched(epoch_order(len(pairs), seed, epoch), batch) for epoch in count())
    return [pairs[np.array(step)] for step in islice(chain.from_iterable(epochs), steps)]


def digest(steps: Iterable[Pairs]) -> int:
    """`pair_digest` of metrics.jsonl."""
    return sum(mix(a, b) for step in steps for a, b in step.sides.tolist()) & BITS
