"""Training: the first steps of a run on the whole training split."""

import math
from collections.abc import Iterator

from throughput import magnet_runs, peer_runs
from throughput.bench import Bench
from throughput.peer_runs import Work
from throughput.results import Figure, Result, Section, fastest, magnets, rivals, speed_ratio

# The loop is run in full unless it takes this much longer than the best batched form.
RACE_MARGIN = 1.05
TINY_STEP_PAIRS = 4


def peer_results(bench: Bench, batch: int) -> list[Result]:
    """Batched forms run in full, for their memory too. The loop must earn that in a race."""
    warm_up, timed = magnet_runs.planned_steps(bench, batch)
    # DDP rebuilds its buckets in its second step, which must not be on the clock.
    tiny = warm_up[0][:TINY_STEP_PAIRS]
    full = Work("train", [tiny, *warm_up], timed, bench.training_flops(timed), batch)
    first = timed[: math.ceil(bench.options.race_pairs / batch)]
    race = Work("train", [tiny, tiny], first, bench.training_flops(first), batch, partial=True)

    results = []
    to_beat = dict.fromkeys(bench.peer_precisions, math.inf)
    for variant in sorted(peer_runs.variants(bench), key=lambda variant: variant.form == "loop"):
        if variant.form == "loop" and len(first) < len(timed):
            result, _ = peer_runs.run(bench, race, variant)
            if result.seconds > RACE_MARGIN * to_beat[variant.precision]:
                results.append(result)
                continue
        result, step_ends = peer_runs.run(bench, full, variant)
        results.append(result)
        to_beat[variant.precision] = min(to_beat[variant.precision], step_ends[len(first) - 1])
    return results


def memory_ratio(name: str, ours: Result, theirs: Result) -> Figure:
    ratio = ours.peak_bytes / theirs.peak_bytes if ours.peak_bytes and theirs.peak_bytes else None
    return Figure(name, ratio, f"{ours} / {theirs}")


def compare(results: list[Result], precision: str, label: str) -> Iterator[Figure]:
    ours, theirs = magnets(results, precision), rivals(results, precision)
    yield speed_ratio(f"speed, {label}", fastest(ours), fastest(theirs))
    batched = [result for result in theirs if result.contender != "loop"]
    if not batched:
        return
    if len(ours) > 1:
        yield memory_ratio(f"memory, {label}, the fastest", fastest(ours), fastest(batched))
    for own in ours:
        alike = fastest(result for result in batched if result.layout == own.layout)
        yield memory_ratio(f"memory, {label}, {own.layout}", own, alike)


def run(bench: Bench) -> Section:
    options = bench.options
    section = Section("Training")
    for batch in options.batches:
        results = [
            magnet_runs.train(bench, batch, precision, layout)
            for precision in options.precisions
            for layout in bench.layouts
        ]
        results += peer_results(bench, batch)
        section.results.extend(results)
        whole = [result for result in results if not result.partial]
        for precision in options.precisions:
            section.figures.extend(compare(whole, precision, f"{precision}, batch {batch}"))

    if bench.on_gpu:
        whole = [result for result in section.results if not result.partial]
        for precision in options.precisions:
            ours, theirs = fastest(magnets(whole, precision)), fastest(rivals(whole, precision))
            ratio = ours.pairs_per_second / theirs.pairs_per_second
            detail = f"{ours} at {ours.batch} / {theirs} at {theirs.batch}"
            section.figures.append(Figure(f"speed, {precision}, best batches", ratio, detail))
    return section
