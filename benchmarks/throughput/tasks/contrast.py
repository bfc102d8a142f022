"""The contrastive step: the first steps of a run on the classes of the training split."""

import math
from dataclasses import replace
from functools import partial

from peer.contrast_step import loss_of
from throughput import magnet_runs, peer_runs
from throughput.bench import Bench
from throughput.contest import Contest, Race
from throughput.group_order import first_batches
from throughput.peer_runs import Work
from throughput.results import Section

RACE_STEPS = 4


def run(bench: Bench) -> Section:
    options, loss = bench.options, bench.config["loss"]
    loss_of(loss)  # refuses a loss that the peer lacks, before anything is timed
    classes = bench.data.members_by_class("train")
    per_class, row = int(bench.config["train"]["per_class"]), options.warm_up

    section = Section(f"The contrastive step, with {loss['name']}")
    for batch in options.batches:
        count = row * math.ceil(options.train_fragments / batch / row)
        steps = first_batches(classes, per_class, options.seed, batch, row + count)
        # Two steps, since DDP rebuilds its buckets in its second.
        work = Work("contrast", [steps[0], steps[row - 1]], steps[row:], None, batch)
        brief = replace(work, timed=work.timed[:RACE_STEPS])
        race = Race(bench, brief, peer_runs.variants(bench, "contrast"))
        contest = Contest(bench, race, work, partial(magnet_runs.contrast, bench, batch, steps))
        for precision in options.precisions:
            section.figures.append(contest.speed(f"speed, {precision}, batch {batch}", precision))
        section.race.extend(race.results)
        section.results.extend(contest.results)
    return section
