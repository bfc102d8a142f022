"""The code of each test, as texts under paths whose folder is their class."""

import json
import random
from dataclasses import dataclass, field
from pathlib import Path

from unseen.measures import LabelledPair

POJ_PROBLEMS = range(81, 105)
POJ_PROGRAMS_OF_EACH_PROBLEM = 100
SUFFIXES = {"java": ".java", "c": ".c"}


@dataclass(frozen=True)
class Corpus:
    name: str
    sources: dict[str, bytes]
    pairs: list[LabelledPair] = field(default_factory=list)
    options: tuple[str, ...] = ()  # of `magnet preprocess`


def contest(data: Path, name: str, split: str, *options: str, language: str = "") -> Corpus:
    """A source's name starts with its language."""
    rows = [line.split("\t") for line in (data / name / "splits.tsv").read_text().splitlines()]
    problems = [problem for problem, own in rows if own == split]
    patterns = (f"{language or '*'}/{one}/*" for one in problems)
    files = [file for pattern in patterns for file in sorted((data / name).glob(pattern))]
    sources = {f"{f.parent.name}/{f.parent.parent.name}_{f.name}": f.read_bytes() for f in files}
    return Corpus("".join((f"{name}-{split}{language}", *options)), sources, options=options)


def in_folders(name: str, files: list[Path]) -> Corpus:
    return Corpus(name, {f"{file.parent.name}/{file.name}": file.read_bytes() for file in files})


def code_jam(data: Path) -> Corpus:
    return in_folders("gcj", sorted((data / "gcj").glob("*/*.java")))


def poj(data: Path) -> Corpus:
    draws = random.Random(0)
    problems = (sorted((data / "poj104" / str(number)).iterdir()) for number in POJ_PROBLEMS)
    chosen = [file for own in problems for file in draws.sample(own, POJ_PROGRAMS_OF_EACH_PROBLEM)]
    return in_folders("poj104", chosen)


def test_pairs(folder: Path, name: str, language: str) -> Corpus:
    """Of a folder in CodeXGLUE's layout."""
    entries = map(json.loads, (folder / "data.jsonl").read_bytes().splitlines())
    functions = {str(entry["idx"]): entry["func"].encode() for entry in entries}
    # These have no classes, but `magnet preprocess` wants some.
    paths = {one: f"{at % 2}/{at}{SUFFIXES[language]}" for at, one in enumerate(functions)}
    rows = [line.split() for line in (folder / "test.txt").read_text().splitlines()]
    sources = {paths[one]: functions[one] for row in rows for one in row[:2]}
    return Corpus(name, sources, [(paths[a], paths[b], label == "1") for a, b, label in rows])
