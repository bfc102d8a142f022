"""magnet's contrastive batches, after src/objectives/contrast/groups.cpp.

Every run is checked against them by digest, so the two cannot drift apart unseen.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, count, islice, pairwise

import numpy as np

from peer.arrays import offsets_of
from peer.shards import Members
from throughput.order import BITS, Random, mix

GROUP_STREAM = 0xD4


def epoch_batches(
    classes: list[list[int]], per_class: int, batch: int, random: Random
) -> Iterator[Members]:
    """Each class is cut into handfuls, which are shuffled and dealt into batches."""
    handfuls = []
    for number, listed in enumerate(classes):
        members, size = random.shuffled(listed), len(listed)
        parts = min(-(-size // per_class), size // 2)
        cuts = pairwise(part * size // parts for part in range(parts + 1))
        handfuls += [[(member, number) for member in members[a:b]] for a, b in cuts]
    handfuls = random.shuffled(handfuls)
    starts = offsets_of(np.array(list(map(len, handfuls))))
    batches = -(-starts[-1] // batch)
    for first, end in pairwise(starts.searchsorted(np.arange(batches + 1) * starts[-1] // batches)):
        yield Members(*np.array(list(chain.from_iterable(handfuls[first:end]))).T.copy())


def first_batches(
    classes: list[list[int]], per_class: int, seed: int, batch: int, steps: int
) -> list[Members]:
    usable = [members for members in classes if len(members) > 1]
    if len(usable) < 2:
        raise ValueError("the task contrast needs a training split with two classes or more")
    randoms = (Random(mix(mix(seed, GROUP_STREAM), epoch)) for epoch in count())
    epochs = (epoch_batches(usable, per_class, batch, random) for random in randoms)
    return list(islice(chain.from_iterable(epochs), steps))


def digest(steps: Iterable[Members]) -> int:
    """`fragment_digest` of metrics.jsonl."""
    return sum(mix(fragment, 0) for step in steps for fragment in step.fragments.tolist()) & BITS
