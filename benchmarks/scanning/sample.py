"""Prints pairs of functions, or of blocks, at random and without scores, for someone to judge.

python -m scanning.sample TREE [--weak | --blocks] [OPTION OF SCAN...]
"""

import argparse
import random
from collections import Counter
from pathlib import Path
from typing import Any

from scanning.scans import TYPES, magnet, place

MOST_FROM_ONE_FILE = 2


def draw_spread_out(pairs: list[Any], count: int, draw: random.Random) -> list[Any]:
    drawn = []
    taken: Counter[str] = Counter()
    for pair in draw.sample(pairs, len(pairs)):
        files = {pair[side]["file"] for side in "ab"}
        if all(taken[file] < MOST_FROM_ONE_FILE for file in files):
            taken.update(files)
            drawn.append(pair)
    return drawn[:count]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--blocks", action="store_true")
    parser.add_argument("--weak", action="store_true", help="only MT3 and T4")
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    args, options = parser.parse_known_args()
    pairs = magnet("scan", args.tree, *options).report()["pairs"]
    if args.blocks:
        pairs = [pair for pair in pairs if pair["kind"] == "block"]
    else:
        types = ("MT3", "T4") if args.weak else TYPES
        pairs = [pair for pair in pairs if pair["kind"] == "function" and pair["type"] in types]
    drawn = draw_spread_out(pairs, args.count, random.Random(args.seed))
    for number, pair in enumerate(drawn, 1):
        print(f"==== {number} of {len(pairs)}: {pair['type']}")
        for side in (place(pair["a"]), place(pair["b"])):
            print(f"---- {side.file}:{side.start}\n{side.code(args.tree)}")


if __name__ == "__main__":
    main()
