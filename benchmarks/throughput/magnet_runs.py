"""Times magnet, by its own clock: starting, loading and saving are not on it."""

import math
import re
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any

from peer.shards import Pairs
from throughput.bench import Bench, announce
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


def train(bench: Bench, batch: int, precision: str, layout: Layout) -> Result:
    key = (batch, precision, layout)
    if key in bench.trained:
        return bench.trained[key]
    warm_up, timed = planned_steps(bench, batch)
    settings: dict[str, object] = {
        "train.batch_size": batch,
        "train.max_steps": len(warm_up) + len(timed),
        "train.log_every": len(warm_up),
    }
    finished, rows = bench.train(settings, precision, layout)
    require_same_pairs(rows, warm_up + timed, len(warm_up))

    rows = rows[1:]
    seconds = [row["pairs"] / row["pairs_per_second"] for row in rows]
    bench.trained[key] = Result(
        contender="magnet",
        precision=precision,
        layout=layout,
        batch=batch,
        pairs=sum(row["pairs"] for row in rows),
        seconds=sum(seconds),
        flops=bench.training_flops(timed),
        host_bytes=finished.host_bytes,
        device_bytes=finished.device_bytes,
        data_wait_share=fmean([row["data_wait_share"] for row in rows], seconds),
        step_shares=step_shares(rows),
    )
    return announce(bench.trained[key])


def score(bench: Bench, data: Path, flops: float, precision: str, layout: Layout) -> Result:
    """Scores the split `timed`. Choosing a threshold on the split `warm_up` comes first."""
    path = bench.folder / "scores.tsv"
    words = ("--split", "timed", "--tune-on", "warm_up", "--scores", path)
    finished = bench.evaluate(bench.model, data, precision, layout, *words)
    rates = re.findall(r"scored \d+ pairs at ([\d.]+) pairs/s", finished.log)
    if not rates or not float(rates[-1]):
        raise ValueError(f"magnet eval logged no rate:\n{finished.log}")
    scores = [float(line.rpartition("\t")[2]) for line in path.read_text().splitlines()]
    result = Result(
        contender="magnet",
        precision=precision,
        layout=layout,
        batch=None,
        pairs=len(scores),
        seconds=len(scores) / float(rates[-1]),
        flops=flops,
        host_bytes=finished.host_bytes,
        device_bytes=finished.device_bytes,
        mean_score=fmean(scores),
    )
    return announce(result)
