"""Times magnet, by its own clock: starting, loading and saving are not on it."""

import math
import re
from collections import Counter
from dataclasses import replace
from itertools import batched
from pathlib import Path
from statistics import fmean
from typing import Any

from peer.shards import Members, Pairs
from throughput import group_order
from throughput.bench import Bench
from throughput.order import digest, first_steps
from throughput.results import Layout, Result


def planned_steps(bench: Bench, batch: int) -> tuple[list[Pairs], list[Pairs]]:
    """The warm-up and the timed steps. The warm-up is one row of metrics, and the rest several."""
    options = bench.options
    row = options.warm_up
    timed = row * math.ceil(options.train_pairs / batch / row)
    steps = first_steps(bench.train_pairs, options.seed, batch, row + timed)
    return steps[:row], steps[row:]


def require_same_pairs(rows: list[dict[str, Any]], steps: list[Pairs], steps_a_row: int) -> None:
    expected = [digest(steps[at : at + steps_a_row]) for at in range(0, len(steps), steps_a_row)]
    if [int(row["pair_digest"], 16) for row in rows] != expected:
        raise ValueError(
            "magnet trained on other pairs than the peer would: use its random sampler, or bring "
            "benchmarks/throughput/order.py up to date"
        )


def step_shares(rows: list[dict[str, Any]]) -> dict[str, float] | None:
    seconds: Counter[str] = Counter()
    for row in rows:
        seconds.update(row.get("seconds", {}))
    return {part: spent / seconds.total() for part, spent in seconds.items()} or None


def require_same_fragments(
    rows: list[dict[str, Any]], steps: list[Members], steps_a_row: int
) -> None:
    expected = [group_order.digest(some) for some in batched(steps, steps_a_row)]
    if [int(row["fragment_digest"], 16) for row in rows] != expected:
        raise ValueError(
            "magnet trained on other fragments than the peer would: use train.groups=classes, or "
            "bring benchmarks/throughput/group_order.py up to date"
        )


def take_steps(
    bench: Bench, batch: int, steps: int, precision: str, layout: Layout, unit: str
) -> tuple[Result, list[dict[str, Any]]]:
    """Also returns the rows of metrics, of which the first is the warm-up."""
    settings: dict[str, object] = {
        "train.batch_size": batch,
        "train.max_steps": steps,
        "train.log_every": bench.options.warm_up,
    }
    finished, rows = bench.train(settings, precision, layout)
    timed = rows[1:]
    seconds = [row[unit] / row[f"{unit}_per_second"] for row in timed]
    result = Result(
        contender="magnet",
        precision=precision,
        layout=layout,
        batch=batch,
        count=sum(row[unit] for row in timed),
        unit=unit,
        seconds=sum(seconds),
        flops=None,
        host_bytes=finished.host_bytes,
        device_bytes=finished.device_bytes,
        data_wait_share=fmean([row["data_wait_share"] for row in timed], seconds),
        step_shares=step_shares(timed),
    )
    return bench.announce(result), rows


def train(bench: Bench, batch: int, precision: str, layout: Layout) -> Result:
    warm_up, timed = planned_steps(bench, batch)
    result, rows = take_steps(bench, batch, len(warm_up + timed), precision, layout, "pairs")
    require_same_pairs(rows, warm_up + timed, len(warm_up))
    return replace(result, flops=bench.training_flops(timed))


def contrast(
    bench: Bench, batch: int, steps: list[Members], precision: str, layout: Layout
) -> Result:
    result, rows = take_steps(bench, batch, len(steps), precision, layout, "fragments")
    require_same_fragments(rows, steps, bench.options.warm_up)
    return result


def score(bench: Bench, data: Path, flops: float | None, precision: str, layout: Layout) -> Result:
    """Scores the split `timed`. Choosing a threshold on the split `warm_up` comes first."""
    path = bench.folder / "scores.tsv"
    words = ("--split", "timed", "--tune-on", "warm_up", "--scores", path)
    finished = bench.evaluate(bench.model, data, precision, layout, *words)
    rates = re.findall(r"scored \d+ pairs at ([\d.]+) pairs/s", finished.log)
    if not rates or not float(rates[-1]):
        raise ValueError(f"magnet eval logged no rate:\n{finished.log}")
    scores = [float(line.rpartition("\t")[2]) for line in path.read_text().splitlines()]
    return Result(
        contender="magnet",
        precision=precision,
        layout=layout,
        batch=None,
        count=len(scores),
        seconds=len(scores) / float(rates[-1]),
        flops=flops,
        host_bytes=finished.host_bytes,
        device_bytes=finished.device_bytes,
        mean_score=fmean(scores),
    )
