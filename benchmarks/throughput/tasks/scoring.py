"""Scoring: all pairs among some fragments of a split."""

import numpy as np

from peer.arrays import Indices
from peer.shards import Pairs
from throughput import magnet_runs, peer_runs
from throughput.bench import Bench
from throughput.contest import Contest, Race
from throughput.extra_splits import with_splits
from throughput.flops import forward_flops
from throughput.peer_runs import Work
from throughput.results import Layout, Result, Section, fastest, magnets, rivals, speed_ratio

# On a GPU, enough for full batches, so that the allocator has grown before the clock starts.
WARM_UP_PAIRS = {"cpu": 8, "cuda": 4096}
# The race scores all pairs among this share of the fragments, twice.
RACE_SHARE = 0.25


def spread(bench: Bench, sizes: Indices, count: int) -> Indices:
    """A sample evenly spaced by size from a random start, as the few large items cost most."""
    count = min(count, len(sizes))
    places = (np.arange(count) + bench.random().random()) * len(sizes) / count
    return np.argsort(sizes, kind="stable")[places.astype(np.int64)]


def all_pairs(bench: Bench, count: int) -> Pairs:
    fragments = np.unique(bench.score_pairs.sides)
    if len(fragments) < 3:
        raise ValueError(f"{bench.options.score_split} has fewer than three fragments to pair")
    sizes = bench.node_counts[fragments].sum(1)
    chosen = np.sort(fragments[spread(bench, sizes, count)])
    sides = chosen[np.stack(np.triu_indices(len(chosen), 1), axis=1)]
    return Pairs(sides, np.zeros(len(sides), np.int64))


def sample(bench: Bench, pairs: Pairs, count: int) -> Pairs:
    sides = pairs.sides[spread(bench, bench.node_counts[pairs.sides].sum((1, 2)), count)]
    # The labels are made up: magnet warms up by choosing a threshold, for which it needs both.
    return Pairs(sides, np.arange(len(sides)) % 2)


def run(bench: Bench) -> Section:
    options, pairs = bench.options, all_pairs(bench, bench.options.score_fragments)
    warm_up = sample(bench, pairs, WARM_UP_PAIRS[options.device])
    splits = {"timed": pairs, "warm_up": warm_up}
    data = with_splits(bench.data_folder, bench.folder / "scoring", splits)

    flops = forward_flops(bench.model_file.config, bench.node_counts, pairs.sides)
    kept = Work("score", [warm_up], [pairs], flops)
    some = sample(bench, pairs, options.loop_pairs)
    share = len(some) / len(pairs)
    few = sample(bench, pairs, WARM_UP_PAIRS["cpu"])
    loop = Work("score", [few], [some], flops * share, partial=share < 1)

    def run_magnet(precision: str, layout: Layout) -> Result:
        return bench.announce(magnet_runs.score(bench, data, flops, precision, layout))

    variants = peer_runs.variants(bench, "score")
    raced = all_pairs(bench, max(3, round(RACE_SHARE * options.score_fragments)))
    brief = Work("score", [raced[:1]], [raced, raced], None)
    race = Race(bench, brief, [variant for variant in variants if variant.form != "loop"])
    contest = Contest(bench, race, kept, run_magnet)
    figures = [contest.speed(f"speed, {p}, to kept encodings", p) for p in options.precisions]

    loops = [peer_runs.run(bench, loop, [each])[0] for each in variants if each.form == "loop"]
    for precision in options.precisions if loops else ():
        firsts = [result for result in contest.results if result.round == 1]
        best = (fastest(magnets(firsts, precision)), fastest(rivals(loops, precision)))
        figures.append(speed_ratio(f"speed, {precision}, to the per-pair loop", [best]))
    fragments = len(np.unique(pairs.sides))
    title = f"Scoring all pairs of {fragments} fragments of {options.score_split}"
    return Section(title, contest.results + loops, figures, race.results)
