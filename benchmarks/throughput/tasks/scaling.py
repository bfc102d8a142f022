"""Scaling: a rank on each core against one rank on one core."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from throughput import magnet_runs
from throughput.bench import Bench
from throughput.results import Figure, Layout, Section, speed_ratio


@contextmanager
def pinned_to(core: int) -> Iterator[None]:
    """Else a lone rank would pack its batches on the idle cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def run(bench: Bench) -> Section:
    cores, batch = bench.options.cores, bench.options.scaling_batch
    section = Section("Scaling")
    if bench.on_gpu or len(cores) < 2:
        section.figures.append(Figure("speed-up", None, "it needs two CPU cores or more"))
        return section
    for precision in bench.options.precisions:
        rounds = []
        for number in range(1, bench.options.rounds + 1):
            with pinned_to(cores[0]):
                one = magnet_runs.train(bench, batch, precision, Layout(1, 1))
            several = magnet_runs.train(bench, batch, precision, Layout(len(cores), 1))
            section.results.extend(replace(result, round=number) for result in (one, several))
            rounds.append((several, one))
        section.figures.append(speed_ratio(f"speed-up, {precision}, batch {batch}", rounds))
    return section
