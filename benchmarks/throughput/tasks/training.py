"""Training: the first steps of a run on the whole training split."""

import math
from functools import partial

from throughput import magnet_runs, peer_runs
from throughput.bench import Bench
from throughput.contest import Contest, Race
from throughput.order import first_steps
from throughput.peer_runs import Work
from throughput.results import Figure, Section, fastest, magnets, rivals

# DDP rebuilds its buckets in its second step, which must not be on the clock.
TINY_STEP_PAIRS = 2
# On a CPU, the peer's rehearsal does most of the warming up.
CPU_WARM_UP_PAIRS = 8


def race(bench: Bench) -> Race:
    """One race serves all batches, since a chunk is the same work in each."""
    options = bench.options
    batch = min(*options.batches, options.race_pairs)
    count = math.ceil(options.race_pairs / batch)
    first, *timed = first_steps(bench.train_pairs, options.seed, batch, 1 + count)
    tiny = first[:TINY_STEP_PAIRS]
    warm_up = [tiny, first if bench.on_gpu else tiny]
    work = Work("train", warm_up, timed, bench.training_flops(timed), batch)
    return Race(bench, work, peer_runs.variants(bench, "train"))


def whole_work(bench: Bench, batch: int) -> Work:
    warm_up, timed = magnet_runs.planned_steps(bench, batch)
    if not bench.on_gpu:
        warm_up = [step[:CPU_WARM_UP_PAIRS] for step in warm_up]
    tiny = warm_up[0][:TINY_STEP_PAIRS]
    return Work("train", [tiny, *warm_up], timed, bench.training_flops(timed), batch)


def run(bench: Bench) -> Section:
    options, raced = bench.options, race(bench)
    section = Section("Training", race=raced.results)
    for batch in options.batches:
        run_magnet = partial(magnet_runs.train, bench, batch)
        contest = Contest(bench, raced, whole_work(bench, batch), run_magnet)
        for precision in options.precisions:
            label = f"{precision}, batch {batch}"
            section.figures.append(contest.speed(f"speed, {label}", precision))
            section.figures.extend(contest.memory(f"memory, {label}", precision))
        section.results.extend(contest.results)

    for precision in options.precisions if bench.on_gpu else ():
        ours, theirs = (fastest(side(section.results, precision)) for side in (magnets, rivals))
        detail = f"{ours} at {ours.batch} / {theirs} at {theirs.batch}"
        name = f"speed, {precision}, best batches"
        section.figures.append(Figure(name, ours.rate / theirs.rate, detail))
    return section
