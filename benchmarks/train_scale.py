"""Trains a tiny model on two ranks over millions of pairs, from data/preprocess_scale.py --keep.

Times the start, up to the end of the first step. With --epoch it goes on through one epoch, with a
restart in the middle, and checks that every pair was taken once.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BATCH = 1024
TINY = {
    "model.views": "cfg",
    "model.width": 8,
    "model.heads": 1,
    "model.head_size": 8,
    "model.ffn_width": 8,
    "model.gcn_layers": 1,
    "model.set2set_steps": 1,
    "train.precision": "fp32",
    "train.batch_size": BATCH,
    "train.epochs": 1,
    "eval.split": "",
    "eval.final_splits": "",
}


def train(label: str, settings: dict[str, object]) -> None:
    words = [f"{key}={value}" for key, value in {**TINY, **settings}.items()]
    command = [f"{ROOT}/launch/local.sh", "2", "train", f"{ROOT}/configs/paper.yaml", *words]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status != 0:
        sys.exit("training failed")
    seconds, mebibytes = time.perf_counter() - start, usage.ru_maxrss / 1024
    print(f"{label}: {seconds:.1f} s, {mebibytes:.0f} MiB in the larger rank", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--epoch", action="store_true")
    parser.add_argument("--cache-mb", type=int, default=64)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as run:
        settings = {"data": args.data, "out": run, "train.cache_mb": args.cache_mb}
        train("first step", {**settings, "train.max_steps": 1})
        if not args.epoch:
            return
        pairs = json.loads((args.data / "manifest.json").read_text())["splits"]["train"]["pairs"]
        train("first half", {**settings, "train.max_steps": math.ceil(pairs / BATCH / 2)})
        train("second half", settings)
        rows = [json.loads(line) for line in Path(run, "metrics.jsonl").read_text().splitlines()]

    # Imported late: a child's peak memory starts from its parent's.
    from pair_digest import listed_in, seen_in

    if seen_in(rows, 1) != listed_in(args.data):
        sys.exit("the epoch did not take every pair once")
    print(f"each of {pairs:,} pairs was taken once")


if __name__ == "__main__":
    main()
