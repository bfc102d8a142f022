"""Embedding some fragments of a split.

magnet's clock times the scoring of pairs. A model without a trained second stage scores a pair by
the cosine of its embeddings, so both sides get pairs that name each fragment once.
"""

from dataclasses import replace

import numpy as np

from peer.shards import Pairs
from throughput import magnet_runs, peer_runs
from throughput.bench import Bench
from throughput.contest import Contest, Race
from throughput.extra_splits import with_splits
from throughput.peer_runs import Work
from throughput.results import Layout, Result, Section
from throughput.tasks.scoring import spread

WARM_UP_PAIRS, RACE_PAIRS, RACE_STEPS = 32, 64, 3
# bf16 moves a mean cosine by far less.
MOST_DISAGREEMENT = 0.02


def disjoint_pairs(bench: Bench) -> Pairs:
    options = bench.options
    members = bench.data.members(options.score_split)
    count = min(options.embed_fragments, len(members)) // 2
    if count < 2:
        raise ValueError("the task embed needs four fragments or more")
    chosen = members[spread(bench, bench.node_counts[members].sum(1), 2 * count)]
    # The labels are made up: magnet warms up by choosing a threshold, for which it needs both.
    return Pairs(bench.random().permutation(chosen).reshape(-1, 2), np.arange(count) % 2)


def run(bench: Bench) -> Section:
    pairs = disjoint_pairs(bench)
    warm_up = pairs[:WARM_UP_PAIRS]
    splits = {"timed": pairs, "warm_up": warm_up}
    data = with_splits(bench.data_folder, bench.folder / "embedding", splits)

    def run_magnet(precision: str, layout: Layout) -> Result:
        scored = magnet_runs.score(bench, data, None, precision, layout)
        return bench.announce(replace(scored, count=2 * scored.count, unit="fragments"))

    brief = Work("embed", [], [pairs[:RACE_PAIRS]] * RACE_STEPS, None)
    race = Race(bench, brief, peer_runs.variants(bench, "embed"))
    contest = Contest(bench, race, Work("embed", [warm_up], [pairs], None), run_magnet)
    figures = [contest.speed(f"speed, {p}", p) for p in bench.options.precisions]
    if np.ptp([result.mean_score or 0 for result in contest.results]) > MOST_DISAGREEMENT:
        raise ValueError("magnet's scores are not the cosines of the peer's embeddings")
    title = f"Embedding {2 * len(pairs):,} fragments of {bench.options.score_split}"
    return Section(title, contest.results, figures, race.results)
