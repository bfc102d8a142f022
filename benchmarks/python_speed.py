"""Times batches from the Python package against the commands, on the same files and model.

Run it with a Python that has the package. Neither side is charged for starting: the command's time
on two files is taken off its time on all.
"""

import argparse
import itertools
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import magnet
import numpy as np


def seconds(work: Callable[[], object]) -> Any:
    """By the clock, and of the processor."""
    start, before = time.perf_counter(), sum(os.times()[:4])
    work()
    return np.array([time.perf_counter() - start, sum(os.times()[:4]) - before])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds source files, and nothing else")
    parser.add_argument("--language", default="java")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--pairs", type=int, default=20_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    model, language = magnet.load(arguments.model), arguments.language
    files = sorted(arguments.folder.resolve().iterdir())
    pairs = list(itertools.pairwise(random.Random(1).choices(files, k=arguments.pairs + 1)))
    with tempfile.TemporaryDirectory() as folder:

        def command(*words: object) -> None:
            program = Path(sys.executable).with_name("magnet")
            shared = (f"--model={model.path}", f"--language={language}")
            subprocess.run([program, *map(str, words), *shared], check=True, capture_output=True)

        def embed_command(*paths: Path) -> None:
            command("embed", "--whole-files", f"--out={folder}/vectors.npy", *paths)

        def score_command(listed: list[tuple[Path, Path]]) -> None:
            Path(folder, "pairs.csv").write_text("".join(f"{a}\t{b}\n" for a, b in listed))
            command("score", "--keep-going", f"--out={folder}/scores.csv", f"{folder}/pairs.csv")

        def embed_here() -> None:
            model.embed((file.read_bytes() for file in files), language, skip_unreadable=True)

        def score_here() -> None:
            code = {file: file.read_bytes() for file in files}
            model.score(((code[a], code[b]) for a, b in pairs), language, skip_unreadable=True)

        jobs = {
            f"embed {len(files)} files": (
                embed_here,
                lambda: embed_command(arguments.folder),
                lambda: embed_command(*files[:2]),
            ),
            f"score {len(pairs)} pairs": (
                score_here,
                lambda: score_command(pairs),
                lambda: score_command(pairs[:1]),
            ),
        }
        for name, (here, whole, start) in jobs.items():
            times = [
                (seconds(here), seconds(whole) - seconds(start)) for _ in range(arguments.repeats)
            ]
            for i, measure in enumerate(("clock", "processor")):
                ours, theirs = (statistics.median(t[side][i] for t in times) for side in (0, 1))
                print(
                    f"{name}, {measure} time: Python {ours:.2f} s, the command {theirs:.2f} s, "
                    f"so Python has {theirs / ours:.0%} of its speed"
                )


if __name__ == "__main__":
    main()
