"""Times scans of a Java tree on one core: of a tenth of it, of all, and after one edit.

python -m scanning.speed TREE [--cpd JARS] [OPTION OF SCAN...]
"""

import argparse
import random
import shutil
import tempfile
from pathlib import Path

from scanning.peers import cpd_command
from scanning.scans import Place, Run, magnet, on_one_core, pairs_of
from throughput.tables import table


def row(name: str, run: Run) -> dict[str, str]:
    report = run.report()
    counts = {key: str(len(report[key])) for key in ("pairs", "groups") if key in report}
    return {"run": name, "functions": str(report["compared"]), **counts, **run.costs()}


def copy_a_tenth(tree: Path, copy: Path) -> Path:
    files = sorted(tree.rglob("*.java"))
    for file in random.Random(0).sample(files, len(files) // 10):
        target = copy / file.relative_to(tree)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, target)
    return copy


def change(tree: Path, function: Place) -> None:
    path = tree / function.file
    lines = path.read_bytes().split(b"\n")
    lines.insert(function.end - 1, b"for (int added = 0; added < 3; added++) count(added);")
    path.write_bytes(b"\n".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--index", action="store_true", help="also compare it with exact search")
    parser.add_argument("--cpd", type=Path, help="a folder with PMD's jars, to time that too")
    args, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        tenth = copy_a_tenth(args.tree, scratch / "tenth")
        tree = shutil.copytree(args.tree, scratch / "whole", symlinks=True)
        cached = (tree, "--cache", scratch / "cache", *options)
        runs = {"A tenth": magnet("scan", tenth, "--cache", scratch / "small", *options)}
        runs["Whole"] = magnet("scan", *cached)
        function = max(map(min, pairs_of(runs["Whole"])))
        runs["Search"] = magnet("search", f"{tree / function.file}:{function.start}", *cached)
        (scratch / "Query.java").write_text(function.code(tree).replace("{", "{ start();", 1))
        runs["Search for new code"] = magnet("search", scratch / "Query.java", *cached)
        change(tree, function)
        runs["After one edit"] = magnet("scan", *cached)
        if args.index:
            runs["By the index"] = magnet("scan", *cached, "--exact-up-to=0")
    rows = [row(name, run) for name, run in runs.items()]
    if args.cpd:
        peer = on_one_core(cpd_command(args.cpd, args.tree, "java"))
        rows.append({"run": "CPD", **peer.costs()})
    print(table(rows))
    growth = runs["Whole"].report()["compared"] / runs["A tenth"].report()["compared"]
    slowing = runs["Whole"].seconds / runs["A tenth"].seconds
    print(f"\n{growth:.1f} times the functions take {slowing:.1f} times as long")
    if args.index:
        found = pairs_of(runs["After one edit"])
        exact = {pair for pair, kind in found.items() if kind not in ("T1", "T2")}
        kept = exact & pairs_of(runs["By the index"]).keys()
        print(f"The index finds {len(kept)} of the {len(exact)} pairs beyond T2")


if __name__ == "__main__":
    main()
