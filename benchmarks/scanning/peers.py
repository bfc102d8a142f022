"""Counts the planted clones that magnet, PMD CPD and jscpd find, each on one core.

    python -m scanning.peers PLANTED [--cpd JARS] [--jscpd PROGRAM] [OPTION OF SCAN...]

PLANTED comes from `scanning.planted`. magnet must report the two whole functions as a pair. A peer
reports stretches, so it need only cover 70% of the copy's lines, with any number of findings and
any partners. In brackets are the copies of which it reports anything at all.
"""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from xml.etree import ElementTree

from scanning.scans import PLANTED_TYPES, Place, Run, magnet, on_one_core, pairs_of
from throughput.tables import table

LEAST_COVER = 0.7  # as in BigCloneEval
MIN_TOKENS = 50
LOOSE = ("--ignore-identifiers", "--ignore-literals")
# Of jscpd's ways to find edited copies, with the bound of ST3.
NEAR_MISSES = ("--max-gap-lines=3", "--similarity=0.7")
JSCPD_FORMATS = {"java": "java", "cpp": "c,cpp,c-header,cpp-header", "python": "python"}


class Planted:
    def __init__(self, folder: Path) -> None:
        record = json.loads((folder / "planted.json").read_text())
        self.tree = (folder / "tree").resolve()
        self.language: str = record["language"]
        self.clones = [
            (one["type"], Place(*one["original"]), Place(*one["copy"])) for one in record["clones"]
        ]

    def counts(self, types: Iterable[str]) -> dict[str, str]:
        counted = Counter(types)
        return {kind: str(counted[kind]) for kind in PLANTED_TYPES}

    def found_whole(self, scan: Run) -> dict[str, str]:
        pairs = pairs_of(scan)
        return self.counts(kind for kind, *sides in self.clones if frozenset(sides) in pairs)

    def found_in_part(self, stretches: Iterable[Place]) -> dict[str, str]:
        reported: dict[Path, set[int]] = defaultdict(set)
        for one in stretches:
            reported[self.tree / one.file].update(range(one.start, one.end + 1))
        shares = []
        for kind, _, copy in self.clones:
            numbered = enumerate(copy.code(self.tree).split("\n"), copy.start)
            lines = {number for number, line in numbered if line.strip()}
            shares.append((kind, len(lines & reported[self.tree / copy.file]) / len(lines)))
        covered = self.counts(kind for kind, share in shares if share >= LEAST_COVER)
        touched = self.counts(kind for kind, share in shares if share > 0)
        return {kind: f"{covered[kind]} ({touched[kind]})" for kind in PLANTED_TYPES}


def cpd_command(jars: Path, tree: Path, language: str) -> list[object]:
    words: list[object] = ["java", "-cp", jars / "*", "net.sourceforge.pmd.cli.PmdCli", "cpd"]
    words += ["--minimum-tokens", MIN_TOKENS, "--language", language, "--dir", tree]
    return [*words, "--no-fail-on-violation", "--no-fail-on-error"]


def run_cpd(jars: Path, planted: Planted, patience: int, *options: str) -> dict[str, str]:
    with tempfile.NamedTemporaryFile() as report:
        words = [*cpd_command(jars, planted.tree, planted.language), *options]
        run = on_one_core([*words, "--format=xml", "--report-file", report.name], patience)
        stretches = [
            Place(one.attrib["path"], int(one.attrib["line"]), int(one.attrib["endline"]))
            for one in ElementTree.parse(report.name).iterfind("{*}duplication/{*}file")
        ]
    return planted.found_in_part(stretches) | run.costs()


def run_jscpd(program: Path, planted: Planted, patience: int, *options: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as out:
        words = [program, planted.tree, "--min-tokens", MIN_TOKENS, "--skip-comments", *options]
        words += ["--format", JSCPD_FORMATS[planted.language], "--absolute", "--workers=1"]
        run = on_one_core([*words, "--reporters=json", "--output", out], patience)
        found = json.loads(Path(out, "jscpd-report.json").read_text())["duplicates"]
    sides = [pair[side] for pair in found for side in ("firstFile", "secondFile")]
    stretches = [Place(side["name"], side["start"], side["end"]) for side in sides]
    return planted.found_in_part(stretches) | run.costs()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("planted", type=Path)
    parser.add_argument("--cpd", type=Path, help="a folder with PMD's jars")
    parser.add_argument("--jscpd", type=Path, help="the program")
    parser.add_argument("--patience", type=int, default=60, help="seconds, for a peer's run")
    args, options = parser.parse_known_args()
    planted = Planted(args.planted)
    rows = {"Planted": planted.counts(kind for kind, _, _ in planted.clones)}
    with tempfile.TemporaryDirectory() as scratch:
        scan = magnet("scan", planted.tree, "--cache", Path(scratch, "cache"), *options)
    rows["magnet"] = planted.found_whole(scan) | scan.costs()
    peers: list[tuple[str, Callable[..., dict[str, str]], Path | None, tuple[str, ...]]] = [
        ("CPD", run_cpd, args.cpd, ()),
        ("CPD, loose", run_cpd, args.cpd, LOOSE),
    ]
    if planted.language == "python":  # for which it has no such options
        peers.pop()
    peers += [
        ("jscpd", run_jscpd, args.jscpd, ()),
        ("jscpd, loose", run_jscpd, args.jscpd, (*LOOSE, *NEAR_MISSES)),
    ]
    for name, run, path, settings in peers:
        try:
            if path:
                rows[name] = run(path, planted, args.patience, *settings)
        except TimeoutError:
            rows[name] = {"Seconds": f"over {args.patience}"}
    print(table([{"Tool": name, **row} for name, row in rows.items()]))


if __name__ == "__main__":
    main()
