"""Plants clones of each type in a copy of a tree, for `scanning.peers` to search.

    python -m scanning.planted TREE OUT --language java --data $MAGNET_DATA

Up to MT3, each is a changed copy of a random function, in a file of its own. Those of type 3 also
have half of their variables renamed. No rule writes a clone of type 4, so those come from two data
sets, and are single functions. Exercises are two people's solutions of one LeetCode problem, in
which the names that the site dictates are replaced by random ones from the tree. Answers are to one
question on Stack Overflow (SemanticCloneBench), and exist only in Java and C.
"""

import argparse
import csv
import json
import random
import shutil
import tempfile
from collections import defaultdict
from dataclasses import astuple, dataclass
from itertools import combinations, pairwise
from pathlib import Path

import h5py

from scanning import mutations
from scanning.mutations import DIALECTS, Dialect
from scanning.scans import ANSWERS, EXERCISES, PLANTED_TYPES, TYPES, Place, functions_of
from throughput import program

PLANTED = "zz_planted"
TRIES = 14  # for each that is wanted: few edits give the types VST3 and MT3
PAIRS_OF_A_PROBLEM = 4
ANSWERS_IN = {"java": "java", "cpp": "c"}
SPLITS = ("test", "valid")


@dataclass(frozen=True)
class Clone:
    original: str
    copy: str
    source: Place | str  # where the original lies in the tree, or else the problem that both solve
    t4_kind: str = ""


class Planter:
    def __init__(self, tree: Path, dialect: Dialect, count: int, scratch: Path) -> None:
        self.dialect, self.count, self.scratch = dialect, count, scratch
        self.draw = random.Random(0)
        functions = functions_of(tree, dialect.ending)
        drawn = self.draw.sample(functions, min(len(functions), TRIES * count))
        codes = {place: dialect.cleaned(place.code(tree)) for place in drawn}
        self.originals = {place: code for place, code in codes.items() if code}
        self.names = sorted(set().union(*map(dialect.own_names, self.originals.values())))

    def mutants(self) -> list[Clone]:
        dialect, draw = self.dialect, self.draw
        foreign = [
            code.split("\n")[at].strip()
            for code in self.originals.values()
            for at in dialect.whole_statements(code)
        ]
        clones = []
        for number, (place, code) in enumerate(self.originals.items()):
            if number < 1.2 * self.count:
                copy = dialect.reformatted(code, draw)
            elif number < 2.4 * self.count:
                copy = mutations.disguised(dialect, code, draw, self.names)
            else:
                # Light edits come first, and then the heavy ones that MT3 takes.
                share = draw.random() ** 2 if number < 7 * self.count else draw.uniform(0.5, 1)
                edited = mutations.edited(dialect, code, draw, foreign, share)
                if dialect.cleaned(edited) is None:
                    continue
                copy = mutations.disguised(dialect, edited, draw, self.names, 0.5)
            clones.append(Clone(code, copy, place))
        return clones

    def solutions(self, leetcode: Path, split: str) -> list[Clone]:
        dialect, folder = self.dialect, self.scratch / "solutions"
        with (leetcode / "splits.tsv").open() as table:
            for row in csv.DictReader(table, delimiter="\t"):
                problem = leetcode / dialect.name / row["problem"]
                if row["split"] == split and problem.is_dir():
                    shutil.copytree(problem, folder / problem.name)
        by_file = defaultdict(list)
        for place in functions_of(folder, dialect.ending, "--min-tokens=0", "--min-lines=0"):
            by_file[place.file].append(place)
        by_problem = defaultdict(list)
        for file, [first, *others] in by_file.items():
            code = dialect.cleaned(first.code(folder))
            if code and all(other.end <= first.end for other in others):
                dictated = dialect.names_in_head(code)
                code = mutations.renamed(dialect, code, self.draw, dictated, self.names)
                author = Path(file).stem.rpartition("_")[0]
                by_problem[Path(file).parent.name].append((author, code))
        clones = []
        for name, solved in self.draw.sample(sorted(by_problem.items()), len(by_problem)):
            pairs = [(a, b) for (x, a), (y, b) in combinations(solved, 2) if x != y]
            drawn = self.draw.sample(pairs, min(len(pairs), PAIRS_OF_A_PROBLEM))
            clones += [Clone(a, b, name, EXERCISES) for a, b in drawn]
        return clones

    def answers(self, scb: Path, split: str) -> list[Clone]:
        """A question's number says whether it is for testing (even) or for choosing (odd)."""
        if self.dialect.name not in ANSWERS_IN:
            return []
        folder = scb / ANSWERS_IN[self.dialect.name]
        entries = map(json.loads, (folder / "data.jsonl").read_bytes().splitlines())
        codes = {str(one["idx"]): self.dialect.cleaned(one["func"]) for one in entries}
        questions = dict(map(str.split, (folder / "functionality.tsv").read_text().splitlines()))
        clones = []
        for a, b, label in map(str.split, (folder / "test.txt").read_text().splitlines()):
            first, second = codes[a], codes[b]
            if label == "1" and first and second and SPLITS[int(questions[a]) % 2] == split:
                clones.append(Clone(first, second, questions[a], ANSWERS))
        return self.draw.sample(clones, len(clones))

    def by_type(self, clones: list[Clone]) -> dict[str, list[Clone]]:
        """As `preprocess` types them. Both sides must parse, and have the minimum size."""
        source, data, ending = self.scratch / "source", self.scratch / "data", self.dialect.ending
        (source / "fragments").mkdir(parents=True)
        for number, clone in enumerate(clones):
            (source / f"fragments/{number}a{ending}").write_text(clone.original + "\n")
            (source / f"fragments/{number}b{ending}").write_text(clone.copy + "\n")
        rows = [f"{number}a,{number}b,1\n" for number in range(len(clones))]
        (source / "test.csv").write_text("".join(["a,b,label\n", *rows]))
        program.run("preprocess", source, "--out", data, "--semantic", "none")
        functions = functions_of(source / "fragments", ending)
        fit = {place.file.removesuffix(ending) for place in functions if place.start == 1}
        fit -= {row["id"] for row in program.rows_of(data / "recovered.jsonl")}

        with h5py.File(data / "index.h5") as index:
            text = index["id_bytes"][:].tobytes().decode()
            ids = [text[start:end] for start, end in pairwise(index["id_offsets"][:])]
        types = {}
        for path in data.glob("pairs-test-*.h5"):
            with h5py.File(path) as shard:
                for a, b, kind in zip(shard["a"][:], shard["b"][:], shard["types"][:], strict=True):
                    if {ids[a], ids[b]} <= fit:
                        types[int(ids[a][:-1])] = TYPES[kind]
        typed: dict[str, dict[Place | str, Clone]] = {kind: {} for kind in PLANTED_TYPES}
        for number, kind in sorted(types.items()):
            clone = clones[number]
            if bool(clone.t4_kind) == (kind == "T4"):
                typed[clone.t4_kind or kind].setdefault(clone.source, clone)
        return {kind: list(found.values())[: self.count] for kind, found in typed.items()}

    def plant(self, tree: Path, name: str, code: str) -> Place:
        dialect, code = self.dialect, code.strip()
        file = Path(PLANTED, name + dialect.ending)
        (tree / PLANTED).mkdir(exist_ok=True)
        (tree / file).write_text(dialect.head + code + dialect.foot)
        start = 1 + dialect.head.count("\n")
        return Place(str(file), start, start + code.count("\n"))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tree", type=Path)
    parser.add_argument("out", type=Path, help="a new folder")
    parser.add_argument("--language", choices=DIALECTS, default="java")
    parser.add_argument("--data", type=Path, help="holds leetcode and scb, for clones of type 4")
    parser.add_argument("--split", choices=SPLITS, default="test", help="of those")
    parser.add_argument("--count", type=int, default=200, help="of each type")
    args = parser.parse_args()
    if args.out.exists():
        parser.error(f"{args.out} exists")
    with tempfile.TemporaryDirectory() as scratch:
        planter = Planter(args.tree, DIALECTS[args.language], args.count, Path(scratch))
        clones = planter.mutants()
        for source, draw in (("leetcode", planter.solutions), ("scb", planter.answers)):
            if args.data and (args.data / source).is_dir():
                clones += draw(args.data / source, args.split)
            elif args.data:
                print(f"{source}: skipped, since {args.data} lacks it")
        typed = planter.by_type(clones)
    tree = shutil.copytree(args.tree, args.out / "tree", symlinks=True)
    listed: list[dict[str, object]] = []
    for kind, some in typed.items():
        print(f"{kind}: {len(some)}")
        for clone in some:
            original, name = clone.source, f"clone_{len(listed)}"
            if isinstance(original, str):
                original = planter.plant(tree, f"{name}_first", clone.original)
            copy = planter.plant(tree, name, clone.copy)
            listed.append({"type": kind, "original": astuple(original), "copy": astuple(copy)})
    record = {"language": args.language, "clones": listed}
    (args.out / "planted.json").write_text(json.dumps(record))


if __name__ == "__main__":
    main()
