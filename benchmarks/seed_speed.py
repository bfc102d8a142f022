"""Trains SEED with magnet and with the PyTorch peer, on the same pairs and on one core.

    python -m seed_speed DATA

The peer packs its batches before its clock starts, and gets the best of several chunk sizes, in
fp32 and under autocast. Every fragment of the training split must have a semantic graph, so
preprocess with --semantic required.
"""

import argparse
import os
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import torch

from peer.processor import processor_name
from peer.seed import Seed, pack
from peer.shards import Dataset, Pairs
from peer.throughput import positive
from peer.training import Loss
from throughput import program
from throughput.magnet_runs import require_same_pairs
from throughput.options import has_bf16
from throughput.order import first_steps
from throughput.tables import table

CHUNK_PAIRS = [2, 8, 32]
BATCH, SEED = 32, 1


def magnet_rate(data: Path, run: Path, steps: list[Pairs], precision: str) -> float:
    settings = {"data": data, "out": run, "seed": SEED, **program.ONLY_STEPS}
    settings |= {"train.device": "cpu", "train.precision": precision, "train.sampler": "random"}
    settings |= {"train.batch_size": BATCH, "train.max_steps": len(steps), "train.log_every": 1}
    program.run("train", program.ROOT / "configs/seed.yaml", *program.assignments(settings))
    rows = program.rows_of(run / "metrics.jsonl")
    require_same_pairs(rows, steps, 1)
    seconds = sum(row["pairs"] / row["pairs_per_second"] for row in rows[1:])
    return float(sum(map(len, steps[1:])) / seconds)


def peer_rate(model: Seed, data: Dataset, steps: list[Pairs], chunk: int, bf16: bool) -> float:
    graph = cache(partial(model.graph, data))
    prepared = [
        [
            (pack([graph(side) for side in part.sides.flat]), torch.from_numpy(part.clones).float())
            for part in (step[at : at + chunk] for at in range(0, len(step), chunk))
        ]
        for step in steps
    ]
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    ends = []
    for chunks in prepared:
        optimizer.zero_grad()
        for batch, clones in chunks:
            with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
                scores = model(batch)
            torch.autograd.backward(Loss().total(scores, clones) / BATCH)
        optimizer.step()
        ends.append(time.perf_counter())
    return sum(map(len, steps[1:])) / (ends[-1] - ends[0])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="a preprocessed data set")
    parser.add_argument("--steps", type=positive, default=10, help="timed, after one more")
    args = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    data = Dataset(args.data)
    steps = first_steps(data.pairs("train"), SEED, BATCH, args.steps + 1)

    lines, best_peer = [], 0.0
    with tempfile.TemporaryDirectory() as folder:
        for precision in ["fp32", "bf16"] if has_bf16("cpu") else ["fp32"]:
            run = Path(folder, precision)
            ours = magnet_rate(args.data, run, steps, precision)
            for chunk in CHUNK_PAIRS:
                model = Seed(run / "model.safetensors")
                best_peer = max(
                    best_peer, peer_rate(model, data, steps, chunk, precision == "bf16")
                )
            cells = {"magnet": f"{ours:.1f}", "Peer": f"{best_peer:.1f}"}
            lines.append(
                {"Training pairs/s": precision, **cells, "Ratio": f"{ours / best_peer:.2f}"}
            )
    print(f"One core of {processor_name()}. The peer is eager, with MKL in fp32.\n")
    print(table(lines))


if __name__ == "__main__":
    main()
