"""Prints findings beyond T2, drawn at random and without their scores, for someone to judge.

python -m scanning.sample MODEL TREE [OPTION OF SCAN...]
"""

import argparse
import random
from pathlib import Path

from scanning.scans import scan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    args, options = parser.parse_known_args()
    found = scan(args.model, args.tree, *options).pairs()
    beyond = sorted(pair for pair, kind in found.items() if kind not in ("T1", "T2"))
    drawn = random.Random(args.seed).sample(beyond, min(args.count, len(beyond)))
    for number, pair in enumerate(drawn, 1):
        print(f"==== {number} of {len(beyond)}: {found[pair]}")
        for place in pair:
            print(f"---- {place.file}:{place.start}\n{place.code(args.tree)}")


if __name__ == "__main__":
    main()
