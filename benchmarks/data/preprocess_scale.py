"""Times `magnet preprocess` on millions of random pairs over the BigCloneBench functions.

Half of the pairs are labelled as clones, so half are typed. The labels mean nothing. The exit
status is 1 if a target is missed.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MAX_SECONDS = 120
MAX_MEBIBYTES = 1024
MAX_TIME_RATIO = 11
MAX_MEMORY_RATIO = 1.5
HELD_OUT_PAIRS = 4000


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mebibytes: float


def write_source(functions: Path, folder: Path, pairs: int) -> None:
    """Makes a CodeXGLUE folder, with small valid and test lists so that it can be trained on."""
    folder.mkdir()
    shutil.copyfile(functions, folder / "data.jsonl")
    with functions.open(encoding="utf-8") as lines:
        ids = [json.loads(line)["idx"] for line in lines]
    draw = random.Random(0).choice
    for split, count in {"train": pairs, "valid": HELD_OUT_PAIRS, "test": HELD_OUT_PAIRS}.items():
        with (folder / f"{split}.txt").open("w") as file:
            file.writelines(f"{draw(ids)}\t{draw(ids)}\t{i % 2}\n" for i in range(count))


def measure(command: list[str]) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{' '.join(command)} ended with status {process.returncode}")
    seconds = time.perf_counter() - start
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def preprocess(program: Path, functions: Path, pairs: int, keep: Path | None) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        source, data = Path(scratch, "source"), keep or Path(scratch, "data")
        write_source(functions, source, pairs)
        cost = measure([str(program), "preprocess", str(source), "--out", str(data)])
        size = sum(file.stat().st_size for file in data.iterdir()) / 2**20
    print(
        f"{pairs:>12,} pairs  {cost.seconds:6.1f} s  {cost.cpu_seconds:6.1f} s of CPU  "
        f"{cost.peak_mebibytes:5.0f} MiB in memory  {size:5.0f} MiB on disk",
        flush=True,
    )
    return cost


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bcb", type=Path, help="a CodeXGLUE folder with data.jsonl")
    parser.add_argument("--pairs", type=int, default=10_000_000, help="of the larger run")
    parser.add_argument("--keep", type=Path, help="a new folder for the larger run's data set")
    arguments = parser.parse_args()
    program = Path(os.environ.get("MAGNET_BUILD", ROOT / "build/cpu")) / "magnet"
    functions = arguments.bcb / "data.jsonl"
    for needed in (program, functions):
        if not needed.is_file():
            parser.error(f"{needed} is missing")
    if arguments.keep and arguments.keep.exists():
        parser.error(f"{arguments.keep} exists, and a run that keeps shards would seem too quick")

    small = preprocess(program, functions, arguments.pairs // 10, None)
    large = preprocess(program, functions, arguments.pairs, arguments.keep)
    targets = [
        ("seconds", large.seconds, MAX_SECONDS),
        ("MiB in memory", large.peak_mebibytes, MAX_MEBIBYTES),
        ("times the time", large.seconds / small.seconds, MAX_TIME_RATIO),
        ("times the memory", large.peak_mebibytes / small.peak_mebibytes, MAX_MEMORY_RATIO),
    ]
    for name, value, most in targets:
        print(f"{value:8.2f} {name}: {'within' if value <= most else 'OVER'} the target of {most}")
    return int(any(value > most for _, value, most in targets))


if __name__ == "__main__":
    sys.exit(main())
