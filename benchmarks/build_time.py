"""Estimates how long a rehearsed build would take on more cores.

Usage: packaging/bundle/rehearse.sh ROOT python3 benchmarks/build_time.py build/cuda
"""

import argparse
import re
import subprocess
from collections import defaultdict
from functools import cache
from pathlib import Path

NINJA = Path(__file__).resolve().parents[1] / "offline/bin/ninja"


def processor_seconds(build: Path) -> dict[str, float]:
    """By output, from the last time that packaging/bundle/timed.sh saw it made."""
    lines = (line.split(" ", 2) for line in (build / "processor-seconds.txt").open())
    return {output.strip(): float(user) + float(system) for user, system, output in lines}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--cores", type=int, default=16)
    args = parser.parse_args()

    graph = subprocess.check_output([NINJA, "-C", args.build, "-t", "graph", "magnet"], text=True)
    names = dict(re.findall(r'^"(\w+)" \[label="([^"]*)"', graph, re.MULTILINE))
    timed = processor_seconds(args.build)
    seconds = {node: timed.get(name, 0) for node, name in names.items()}
    inputs = defaultdict(list)
    for source, target in re.findall(r'^"(\w+)" -> "(\w+)"', graph, re.MULTILINE):
        inputs[target].append(source)

    def length(path: list[str]) -> float:
        return sum(seconds[node] for node in path)

    @cache
    def longest_path(node: str) -> list[str]:
        return [*max(map(longest_path, inputs[node]), key=length, default=[]), node]

    path = max(map(longest_path, names), key=length)
    for node in filter(seconds.get, path):
        print(f"{seconds[node]:6.1f} s  {names[node]}")
    critical, total = length(path), sum(seconds.values())
    print(f"{critical:6.1f} s  on the critical path, of {total:.1f} s in all")
    # Graham's bound holds for any order in which no core idles while a job is ready.
    least, most = max(critical, total / args.cores), critical + (total - critical) / args.cores
    print(f"{args.cores} such cores would take between {least:.0f} and {most:.0f} s")


if __name__ == "__main__":
    main()
