"""Measures the memory of preprocessing generated functions, of reading them, and of training.

Three data sets: few short functions, as many long ones, and a million short ones. The exit status
is 1 if memory grows with the length of the functions.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import astuple, dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CLASS_SIZE = 10
HELD_OUT = 2000  # in valid, and in test
SHORT, LONG = 2, 32  # statements
READS = 30_000
CACHE_MEBIBYTES = 16
# Beyond a shard in the making and the first signatures, which are bounded.
MAX_GROWTH_MEBIBYTES = 100
STATEMENTS = ["x {op}= {n};", "y = x {op} {n};", "if (x > {n}) y{op}=x;", "x = g(y {op} {n});"]


@dataclass(frozen=True)
class Peaks:
    preprocessing: float
    reading: float
    training: float


def function_of(number: int, statements: int) -> str:
    """Those of a class have the same statements, and differ in their names and one constant."""
    draw = random.Random(number // CLASS_SIZE)
    body = "".join(
        draw.choice(STATEMENTS).format(op=draw.choice("+-*/%^|&"), n=draw.randrange(500))
        for _ in range(statements)
    )
    return f"int f{number % 1000}(int x, int y) {{ {body} return y + {number % CLASS_SIZE}; }}"


def write_source(folder: Path, fragments: int, statements: int) -> None:
    ends = {"train": fragments - 2 * HELD_OUT, "valid": fragments - HELD_OUT, "test": fragments}
    start = 0
    for split, end in ends.items():
        with (folder / f"{split}.jsonl").open("w") as file:
            for i in range(start, end):
                record = {"index": i, "label": i // CLASS_SIZE, "code": function_of(i, statements)}
                print(json.dumps(record), file=file)
        start = end


def measure(*words: object) -> tuple[bytes, float, float]:
    """A program's output, its seconds of CPU, and its peak memory in MiB."""
    process = subprocess.Popen([str(word) for word in words], stdout=subprocess.PIPE)
    assert process.stdout is not None
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{words[0]} ended with status {process.returncode}")
    return output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def run(build: Path, fragments: int, statements: int, keep: Path | None = None) -> Peaks:
    with tempfile.TemporaryDirectory() as scratch:
        data = keep or Path(scratch, "data")
        write_source(Path(scratch), fragments, statements)
        _, seconds, making = measure(
            *(build / "magnet", "preprocess", scratch, "--out", data),
            *("--language=java", "--semantic=none", "--threads=1", "--clone-share=0.5"),
            *("--max-pairs=train=200000", "--max-pairs=10000"),
        )
        size = sum(file.stat().st_size for file in data.iterdir()) / 2**20
        output, _, reading = measure(build / "random_reads", data, READS, CACHE_MEBIBYTES)
        _, _, training = measure(
            *(build / "magnet", "train", ROOT / "configs/contrastive.yaml", f"data={data}"),
            *(f"out={scratch}/run", "train.max_steps=50", f"train.cache_mb={CACHE_MEBIBYTES}"),
            *("train.threads=1", "eval.split=", "eval.final_splits="),
        )
    times = json.loads(output)
    print(
        f"{fragments:>9,} functions of {times['nodes'] / READS:4.0f} nodes, {size:4.0f} MiB on disk"
        f" | preprocess: {seconds:5.1f} s of CPU, {making:4.0f} MiB"
        f" | open: {times['open_seconds']:4.2f} s"
        f" | read: {times['read_seconds'] / READS * 1e6:4.0f} us each, {reading:4.0f} MiB"
        f" | train: {training:4.0f} MiB",
        flush=True,
    )
    return Peaks(making, reading, training)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--few", type=int, default=40_000, help="functions in the first two")
    parser.add_argument("--many", type=int, default=1_000_000, help="in the third; 0 for none")
    parser.add_argument("--keep", type=Path, help="a new folder for the third")
    arguments = parser.parse_args()
    if arguments.keep and arguments.keep.exists():
        parser.error(f"{arguments.keep} exists, and a run that keeps shards would seem too quick")
    build = Path(os.environ.get("MAGNET_BUILD", ROOT / "build/cpu"))

    short, long = (run(build, arguments.few, statements) for statements in (SHORT, LONG))
    if arguments.many:
        run(build, arguments.many, SHORT, arguments.keep)
    growth = max(b - a for a, b in zip(astuple(short), astuple(long), strict=True))
    verdict = "within" if growth <= MAX_GROWTH_MEBIBYTES else "OVER"
    print(f"{growth:.0f} MiB more for long functions: {verdict} the {MAX_GROWTH_MEBIBYTES} allowed")
    return int(growth > MAX_GROWTH_MEBIBYTES)


if __name__ == "__main__":
    sys.exit(main())
