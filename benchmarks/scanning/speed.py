"""Times scans of a Java tree: of a tenth of it, whole, after one file changes, and by the index.

python -m scanning.speed TREE [--model MODEL]
"""

import argparse
import random
import shutil
import tempfile
from pathlib import Path

from scanning.scans import Scan, place, scan
from throughput.tables import table


def row(name: str, run: Scan) -> dict[str, str]:
    return {
        "Scan": name,
        "Files": str(run.report["files"]),
        "Functions": str(run.report["functions"]),
        "Compared": str(run.report["compared"]),
        "Pairs scored": str(run.report["work"]["scored_pairs"]),
        "Found": str(len(run.report["pairs"])),
        "Seconds": f"{run.seconds:.1f}",
        "MiB": str(run.peak_bytes >> 20),
    }


def copy_a_tenth(tree: Path, copy: Path) -> Path:
    files = sorted(tree.rglob("*.java"))
    for file in random.Random(0).sample(files, len(files) // 10):
        target = copy / file.relative_to(tree)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, target)
    return copy


def change_a_function(tree: Path, found: Scan) -> None:
    function = place(found.report["pairs"][-1]["a"])
    path = tree / function.file
    lines = path.read_bytes().split(b"\n")
    lines.insert(function.end - 1, b"for (int added = 0; added < 3; added++) count(added);")
    path.write_bytes(b"\n".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--ranks", type=int, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tenth = copy_a_tenth(args.tree, Path(scratch, "tenth"))
        tree = shutil.copytree(args.tree, Path(scratch, "whole"))
        cached = (args.model, tree, "--cache", Path(scratch, "cache"))
        small = scan(args.model, tenth, "--cache", Path(scratch, "small"), ranks=args.ranks)
        whole = scan(*cached, ranks=args.ranks)
        change_a_function(tree, whole)
        again = scan(*cached, ranks=args.ranks)
        indexed = scan(*cached, "--exact-up-to", 0, ranks=args.ranks)
    runs = {"A tenth": small, "Whole": whole, "One file changed": again, "By the index": indexed}
    print(table([row(name, run) for name, run in runs.items()]))
    growth = whole.report["compared"] / small.report["compared"]
    print(
        f"\n{growth:.1f} times the functions take {whole.seconds / small.seconds:.1f} times as long"
    )
    exact = {pair for pair, kind in again.pairs().items() if kind not in ("T1", "T2")}
    print(
        f"The index finds {len(exact & indexed.pairs().keys())} of the {len(exact)} pairs beyond T2"
    )


if __name__ == "__main__":
    main()
