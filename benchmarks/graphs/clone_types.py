"""Compares computed clone types with BigCloneBench's own, and prints the confusion matrix."""

import argparse
import csv
import json
import subprocess
from collections import Counter
from pathlib import Path
from typing import NamedTuple

TYPES = ["T1", "T2", "VST3", "ST3", "MT3", "T4"]
EXPORTS = ["T1", "T2", "VST3", "ST3", "MT3", "WT3_4"]


class Clone(NamedTuple):
    a: str
    b: str
    truth: str


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def published_type(row: dict[str, str]) -> str:
    similarity = min(float(row["similarity_line"]), float(row["similarity_token"]))
    if row["syntactic_type"] == "1":
        return "T1"
    # The database files clones with inconsistent renaming as type 3 with a similarity of 1.
    if row["syntactic_type"] == "2" or similarity == 1:
        return "T2"
    bands = {"VST3": 0.9, "ST3": 0.7, "MT3": 0.5, "T4": 0.0}
    return next(name for name, least in bands.items() if similarity >= least)


def typed_pairs(bcb: Path) -> list[Clone]:
    with (bcb / "data.jsonl").open(encoding="utf-8") as file:
        code = {row["idx"]: row["func"] for row in map(json.loads, file)}
    clones = []
    for row in read_rows(bcb / "typed_pairs.csv"):
        a, b = row["function_id_one"], row["function_id_two"]
        clones.append(Clone(code[a], code[b], published_type(row)))
    return clones


def exported_pairs(export: Path) -> list[Clone]:
    return [
        Clone(row["FUNCTION_ONE"], row["FUNCTION_TWO"], truth)
        for name, truth in zip(EXPORTS, TYPES, strict=True)
        for row in read_rows(export / "raw" / f"{name}.csv")
    ]


def compute_types(program: Path, clones: list[Clone]) -> list[str]:
    index: dict[str, int] = {}
    pairs = [[index.setdefault(text, len(index)) for text in (c.a, c.b)] for c in clones]
    job = json.dumps({"sources": list(index), "pairs": pairs})
    return subprocess.check_output([program, "--types"], input=job, text=True).split()


def report(title: str, clones: list[Clone], computed: list[str]) -> None:
    outcomes = list(zip(clones, computed, strict=True))
    matrix = Counter((clone.truth, found) for clone, found in outcomes)
    print(f"{title}\n\n| Published \\ computed | {' | '.join(TYPES)} |\n|---|{'--:|' * len(TYPES)}")
    for truth in TYPES:
        if any(clone.truth == truth for clone in clones):
            print(f"| {truth} | {' | '.join(f'{matrix[truth, found]:,}' for found in TYPES)} |")
    print()
    groups = {
        "all": outcomes,
        "T1 and T2": [pair for pair in outcomes if pair[0].truth in ("T1", "T2")],
        "T4": [pair for pair in outcomes if pair[0].truth == "T4"],
    }
    for name, group in groups.items():
        if group:
            agreed = sum(clone.truth == found for clone, found in group)
            print(f"{name}: {agreed:,} of {len(group):,} agree ({agreed / len(group):.2%})")
    print(f"without graphs: {computed.count('-')}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the built graphs_benchmark")
    parser.add_argument("data", type=Path, help="the folder that holds bcb and bcb-export")
    arguments = parser.parse_args()
    csv.field_size_limit(1 << 24)
    for name, read in (("bcb", typed_pairs), ("bcb-export", exported_pairs)):
        clones = read(arguments.data / name)
        report(name, clones, compute_types(arguments.program, clones))


if __name__ == "__main__":
    main()
