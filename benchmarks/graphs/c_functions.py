"""Compares the functions that magnet finds in C and C++ trees with those of Universal Ctags.

docs/results.md has the trees, the rules and the results.
"""

import argparse
import random
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ENDINGS = {".c", ".h", ".cc", ".cpp", ".hpp", ".tcc", ".cu", ".cuh"}
COLUMNS = [
    "ctags",
    "agreed",
    "other name",
    "other lines",
    "missed",
    "extra",
    "confirmed",
    "disputed",
    "lost",
]
LITERAL = re.compile(r""""(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])'""")


class Function(NamedTuple):
    name: str
    line: int  # Ctags gives that of the name, and magnet the first
    end: int


Functions = dict[str, list[Function]]


def sample(tree: Path, megabytes: float) -> list[str]:
    files = sorted(path for path in tree.rglob("*") if path.suffix in ENDINGS and path.is_file())
    random.Random(1).shuffle(files)
    chosen: list[str] = []
    size = 0
    for path in files:
        if size < megabytes * 1e6:
            chosen.append(str(path))
            size += path.stat().st_size
    return sorted(chosen)


def rows_of(command: list[str], files: list[str]) -> list[list[str]]:
    done = subprocess.run(
        command, input="\n".join(files), stdout=subprocess.PIPE, errors="replace", check=True
    )
    return [line.split("\t", 4) for line in done.stdout.split("\n") if line.count("\t") >= 4]


def ask_ctags(files: list[str]) -> Functions:
    command = ["ctags", "--quiet", "--options=NONE", "-x", "--sort=no", "-L", "-"]
    command += ["--langmap=C++:+.tcc.cu.cuh", "--kinds-C=f", "--kinds-C++=f"]
    command += ["--extras=-{anonymous}", "--_xformat=%K\t%F\t%n\t%e\t%N"]  # lambdas have no name
    found: Functions = defaultdict(list)
    for _, file, line, end, name in rows_of(command, files):
        found[file].append(Function(name, int(line), int(end or 0)))
    return found


def lines_of(file: str) -> list[str]:
    return Path(file).read_text(errors="replace").split("\n")


def plain(name: str) -> str:
    """Without scopes, template arguments and spaces, in which the two programs differ."""
    if operator := re.search(r"\boperator\b.*", name):
        return re.sub(r"\s", "", operator[0])
    name = name.split("(")[0] if name.endswith(")") and "::" not in name else name
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    return re.sub(r"\s", "", name.split("::")[-1])


def starts_rightly(ours: Function, theirs: Function, lines: list[str]) -> bool:
    """Ctags gives no first line. Ours must reach the name past no gap and no declaration."""
    before = lines[ours.line - 1 : theirs.line - 1]
    ends = any(re.search(r"^[^/*]*(;|^\s*})\s*(//.*|/\*.*)?$", line) for line in before)
    return ours.line <= theirs.line and not ends and all(line.strip() for line in before)


def compare(
    file: str, ours: list[Function], judged: list[Function]
) -> Iterator[tuple[str, Function | None, Function | None]]:
    lines = lines_of(file)
    left = list(ours)
    unmatched = []
    for theirs in judged:
        same = (
            one for one in left if one.end == theirs.end and plain(one.name) == plain(theirs.name)
        )
        if one := next((one for one in same if starts_rightly(one, theirs, lines)), None):
            left.remove(one)
            yield "agreed", theirs, one
        else:
            unmatched.append(theirs)
    for theirs in unmatched:
        around = [
            one for one in left if one.line <= theirs.line <= one.end or one.end == theirs.end
        ]
        if not around:
            yield "missed", theirs, None
            continue
        one = around[-1]
        left.remove(one)
        yield "other lines" if plain(one.name) == plain(theirs.name) else "other name", theirs, one
    for one in left:
        yield "extra", None, one


def confirmed_alone(doubtful: list[tuple[str, Function]]) -> set[tuple[str, Function]]:
    """Ctags can lose its way before a function, and passes over those with a literal in the head,
    such as TEST_CASE("a"). So it is shown each one by itself, with a word for every string."""
    with tempfile.TemporaryDirectory() as folder:
        cuts = [str(Path(folder, f"{index}.cpp")) for index in range(len(doubtful))]
        for cut, (file, one) in zip(cuts, doubtful, strict=True):
            code = "\n".join(lines_of(file)[one.line - 1 : one.end])
            Path(cut).write_text(LITERAL.sub("s", code) + "\n")
        judged = ask_ctags(cuts)
    return {
        (file, one)
        for cut, (file, one) in zip(cuts, doubtful, strict=True)
        for theirs in judged[cut][:1]
        if plain(theirs.name) == plain(one.name) and theirs.end == one.end - one.line + 1
    }


def lies_within(one: Function, others: list[Function]) -> bool:
    return any(other.line < one.line and one.end < other.end for other in others)


def score(program: str, files: list[str], listing: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    ours: Functions = defaultdict(list)
    for kind, file, line, end, name in rows_of([program], files):
        counts[kind] += 1
        if kind == "function":
            ours[file].append(Function(name, int(line), int(end)))
        elif listing:
            print(f"{kind}\t{file}:{line}\t{name}")
    judged = ask_ctags(files)
    results = [
        (file, *result) for file in files for result in compare(file, ours[file], judged[file])
    ]
    # By itself, a loop macro within a function would pass for one.
    confirmed = confirmed_alone(
        [
            (file, one)
            for file, verdict, _, one in results
            if one and verdict != "agreed" and not lies_within(one, ours[file])
        ]
    )
    for file, verdict, theirs, one in results:
        counts[verdict] += 1
        if one and (file, one) in confirmed:
            counts["confirmed"] += 1
        elif verdict != "agreed":
            counts["disputed"] += 1
            if listing:
                sides = [
                    f"{side.name} {side.line}-{side.end}" if side else "-" for side in (theirs, one)
                ]
                line = str(next(side.line for side in (theirs, one) if side))
                print(f"{verdict}\t{file}:{line}\tctags: {sides[0]}\tmagnet: {sides[1]}")
    counts["ctags"] = sum(map(len, judged.values()))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="list_functions, from the build folder")
    parser.add_argument("trees", nargs="+", type=Path)
    parser.add_argument("--megabytes", type=float, default=3, help="of each tree's seeded sample")
    parser.add_argument("--list", action="store_true", help="print what is disputed or lost")
    arguments = parser.parse_args()

    table = [["tree", "files", *COLUMNS, "agreed %"]]
    for tree in arguments.trees:
        files = sample(tree, arguments.megabytes)
        counts = score(arguments.program, files, arguments.list)
        numbers = [len(files), *(counts[column] for column in COLUMNS)]
        share = counts["agreed"] / max(counts["ctags"], 1)
        table.append([tree.name, *map(str, numbers), f"{share:.2%}"])
    for row in table:
        print("| " + " | ".join(row) + " |")


if __name__ == "__main__":
    main()
