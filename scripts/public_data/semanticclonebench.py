"""SemanticCloneBench in CodeXGLUE's layout, with one non-clone drawn for each clone."""

import json
import random
import re
from pathlib import Path
from typing import NamedTuple

from .downloads import BadDownload, find, utf8_of


class Clone(NamedTuple):
    question: str
    answers: list[str]


def read_clone(file: Path) -> Clone:
    """A comment names the question. Blank lines follow the answers, and lie nowhere else."""
    comment, _, code = utf8_of(file).replace("\r\n", "\n").partition("*/\n")
    question = re.search(r"Question #:(\d+)", comment)
    # A lone brace closes the class that wraps the answers in Java.
    answers = [f"{text}\n" for text in code.strip().split("\n\n") if text != "}"]
    if not question or len(answers) != 2:
        raise BadDownload(f"{file} does not hold a question's number and two answers")
    return Clone(question[1], answers)


def read_clones(folder: Path) -> list[Clone]:
    files = [file for file in folder.iterdir() if re.fullmatch(r"Clone\d+", file.stem)]
    files.sort(key=lambda file: int(file.stem.removeprefix("Clone")))
    clones = [read_clone(file) for file in files]
    if len({clone.question for clone in clones}) < 2:
        raise BadDownload(f"{folder} has the answers to fewer than two questions")
    return clones


def pairs_of(clones: list[Clone]) -> list[tuple[int, int, int]]:
    """Clone n has the answers 2n and 2n + 1."""
    pairs = [(2 * number, 2 * number + 1, 1) for number in range(len(clones))]
    draws = random.Random(0)
    for number, clone in enumerate(clones):
        other = number
        while clones[other].question == clone.question:
            other = draws.randrange(len(clones))
        pairs.append((2 * number, 2 * other + 1, 0))
    return pairs


def scb(downloads: Path, out: Path) -> None:
    for language in ("Java", "C"):
        path = f"datasets/scb/{language}/Stand Alone Clones"
        clones = read_clones(find(downloads, "kitsiosk/unseen-clones", path))
        answers = [(clone.question, code) for clone in clones for code in clone.answers]
        files = {
            "data.jsonl": [
                json.dumps({"func": code, "idx": str(at)}) for at, (_, code) in enumerate(answers)
            ],
            "functionality.tsv": [f"{at}\t{question}" for at, (question, _) in enumerate(answers)],
            "test.txt": [f"{a}\t{b}\t{label}" for a, b, label in pairs_of(clones)],
        }
        folder = out / language.lower()
        folder.mkdir()
        for name, lines in files.items():
            (folder / name).write_text("".join(f"{line}\n" for line in lines))
