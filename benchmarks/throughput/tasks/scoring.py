"""Scoring: all pairs among some fragments of a split."""

import numpy as np

from peer.arrays import Indices
from peer.shards import Pairs
from throughput import magnet_runs, peer_runs
from throughput.bench import Bench
from throughput.extra_splits import with_splits
from throughput.flops import forward_flops
from throughput.peer_runs import Work
from throughput.results import Section, fastest, magnets, rivals, speed_ratio

# On a GPU, enough for full batches, so that the allocator has grown before the clock starts.
WARM_UP_PAIRS = {"cpu": 8, "cuda": 4096}


def spread(bench: Bench, sizes: Indices, count: int) -> Indices:
    """A sample evenly spaced by size from a random start, as the few large items cost most."""
    count = min(count, len(sizes))
    places = (np.arange(count) + bench.random().random()) * len(sizes) / count
    return np.argsort(sizes, kind="stable")[places.astype(np.int64)]


def all_pairs(bench: Bench) -> Pairs:
    fragments = np.unique(bench.score_pairs.sides)
    if len(fragments) < 3:
        raise ValueError(f"{bench.options.score_split} has fewer than three fragments to pair")
    sizes = bench.node_counts[fragments].sum(1)
    chosen = np.sort(fragments[spread(bench, sizes, bench.options.score_fragments)])
    sides = chosen[np.stack(np.triu_indices(len(chosen), 1), axis=1)]
    return Pairs(sides, np.zeros(len(sides), np.int64))


def sample(bench: Bench, pairs: Pairs, count: int) -> Pairs:
    sides = pairs.sides[spread(bench, bench.node_counts[pairs.sides].sum((1, 2)), count)]
    # The labels are made up: magnet warms up by choosing a threshold, for which it needs both.
    return Pairs(sides, np.arange(len(sides)) % 2)


def run(bench: Bench) -> Section:
    options, pairs = bench.options, all_pairs(bench)
    warm_up = sample(bench, pairs, WARM_UP_PAIRS[options.device])
    splits = {"timed": pairs, "warm_up": warm_up}
    data = with_splits(bench.data_folder, bench.folder / "scoring", splits)

    flops = forward_flops(bench.model_file.config, bench.node_counts, pairs.sides)
    kept = Work("score", [warm_up], [pairs], flops)
    some = sample(bench, pairs, options.loop_pairs)
    share = len(some) / len(pairs)
    few = sample(bench, pairs, WARM_UP_PAIRS["cpu"])
    loop = Work("score", [few], [some], flops * share, partial=share < 1)

    results = [
        magnet_runs.score(bench, data, flops, precision, layout)
        for precision in options.precisions
        for layout in bench.layouts
    ]
    for variant in peer_runs.variants(bench):
        results.append(peer_runs.run(bench, loop if variant.form == "loop" else kept, variant)[0])

    figures = []
    for precision in options.precisions:
        ours = fastest(magnets(results, precision))
        for name, loops in (("the per-pair loop", True), ("kept encodings", False)):
            theirs = [r for r in rivals(results, precision) if (r.contender == "loop") == loops]
            if theirs:
                figures.append(speed_ratio(f"speed, {precision}, to {name}", ours, fastest(theirs)))
    fragments = len(np.unique(pairs.sides))
    title = f"Scoring all pairs of {fragments} fragments of {options.score_split}"
    return Section(title, results, figures)
