"""Plants clones of each type in a copy of a Java tree, and counts those that a scan reports.

    python -m scanning.planted TREE [--model MODEL] [--bcb FOLDER]

Each is a changed copy of a random function, in a file of its own. Those of type 3 also have half of
their variables renamed. No rule writes a clone of type 4, so those are test clones of --bcb.
"""

import argparse
import json
import random
import shutil
import tempfile
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import h5py

from scanning import mutations
from scanning.scans import Place, functions_of, scan
from throughput import program
from throughput.tables import table

TYPES = ["T1", "T2", "VST3", "ST3", "MT3", "T4"]
PLANTED = "zz_planted"
TRIES = 40  # for each that is wanted: few edits give the type VST3

Clone = tuple[Place | str, str]  # of a function in the tree, or of code that is planted too


def mutants(tree: Path, functions: list[Place], count: int) -> list[Clone]:
    draw = random.Random(0)
    originals = draw.sample(functions, min(len(functions), TRIES * count))
    codes = [mutations.without_comments(place.code(tree)) for place in originals]
    names = sorted(
        {name for code in codes for name in mutations.DECLARED.findall(code)} - mutations.NOT_NAMES
    )
    split = [code.split("\n") for code in codes]
    foreign = [lines[at] for lines in split for at in mutations.whole_statements(lines)]
    clones: list[Clone] = []
    for number, (place, code) in enumerate(zip(originals, codes, strict=True)):
        if number < 1.1 * count:
            copy = mutations.reformatted(code, draw)
        elif number < 2.2 * count:
            copy = mutations.renamed(code, draw, names)
        else:
            copy = mutations.edited(code, draw, foreign, draw.random() ** 2)
            copy = mutations.renamed(copy, draw, names, 0.5)
        clones.append((place, copy))
    return clones


def labelled_clones(bcb: Path) -> list[Clone]:
    """No function occurs twice, or its copies would be found by their hash."""
    rows = map(json.loads, (bcb / "data.jsonl").read_text().splitlines())
    code = {str(row["idx"]): row["func"] for row in rows}
    clones: list[Clone] = []
    for a, b, label in map(str.split, (bcb / "test.txt").read_text().splitlines()):
        if label == "1" and a != b and a in code and b in code:
            clones.append((code.pop(a), code.pop(b)))
    return clones


def by_type(tree: Path, clones: list[Clone], scratch: Path) -> dict[str, list[Clone]]:
    """As `preprocess` types them. Both sides must parse, and have the minimum size."""
    fragments = scratch / "source/fragments"
    fragments.mkdir(parents=True)
    for number, (original, copy) in enumerate(clones):
        code = original.code(tree) if isinstance(original, Place) else original
        (fragments / f"{number}a.java").write_text(code)
        (fragments / f"{number}b.java").write_text(copy)
    rows = [f"{number}a,{number}b,1\n" for number in range(len(clones))]
    (scratch / "source/test.csv").write_text("".join(["a,b,label\n", *rows]))
    program.run("preprocess", scratch / "source", "--out", scratch / "data", "--semantic", "none")
    fit = {place.file.removesuffix(".java") for place in functions_of(fragments)}
    fit -= {row["id"] for row in program.rows_of(scratch / "data/recovered.jsonl")}

    with h5py.File(scratch / "data/index.h5") as index:
        text = index["id_bytes"][:].tobytes().decode()
        ids = [text[start:end] for start, end in pairwise(index["id_offsets"][:])]
    typed = defaultdict(list)
    for path in sorted(scratch.glob("data/pairs-test-*.h5")):
        with h5py.File(path) as shard:
            listed = zip(shard["a"][:], shard["b"][:], shard["types"][:], strict=True)
        for a, b, kind in listed:
            clone = clones[int(ids[a][:-1])]
            if {ids[a], ids[b]} <= fit and isinstance(clone[0], str) == (TYPES[kind] == "T4"):
                typed[TYPES[kind]].append(clone)
    return typed


def plant(tree: Path, name: str, code: str) -> Place:
    (tree / PLANTED).mkdir(exist_ok=True)
    (tree / PLANTED / f"{name}.java").write_text(f"class Planted {{\n{code.strip()}\n}}\n")
    return Place(f"{PLANTED}/{name}.java", 2, 2 + code.strip().count("\n"))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model", type=Path)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--bcb", type=Path, help="BigCloneBench in CodeXGLUE's layout")
    parser.add_argument("--count", type=int, default=200, help="of each type")
    parser.add_argument("--ranks", type=int, default=1)
    args = parser.parse_args()
    clones = mutants(args.tree, functions_of(args.tree), args.count)
    clones += labelled_clones(args.bcb) if args.bcb else []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        tree = shutil.copytree(args.tree, scratch / "tree")
        wanted = defaultdict(list)
        for kind, typed in by_type(tree, clones, scratch).items():
            for number, (original, copy) in enumerate(typed[: args.count]):
                name = f"{kind}_{number}"
                first = (
                    original if isinstance(original, Place) else plant(tree, f"{name}_", original)
                )
                wanted[kind].append(tuple(sorted([first, plant(tree, name, copy)])))
        found = scan(args.model, tree, "--no-cache", ranks=args.ranks).pairs()
    rows = [
        {
            "Type": kind,
            "Planted": str(len(wanted[kind])),
            "Found": str(sum(pair in found for pair in wanted[kind])),
        }
        for kind in TYPES
    ]
    print(table(rows))


if __name__ == "__main__":
    main()
