"""Scores a model's embedding on public code that it was not trained on.

    python -m unseen MODEL --work DIR [--validation]

MAGNET_DATA holds the data sets, and DIR keeps them preprocessed for the next time. With
--validation it scores the validation splits that exist, by which a recipe may be chosen.
"""

import argparse
import json
import os
import random
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray

from throughput import program
from throughput.tables import table

CONTEST = "--languages=java,cpp --max-pairs train=0"
# The folder under MAGNET_DATA, and the options of `magnet preprocess`.
SOURCES = {
    "atcoder": ("atcoder", CONTEST),
    "leetcode": ("leetcode", f"{CONTEST} --hide-names"),
    "gcj": ("gcj", "--split-by=given --max-pairs=2000"),
    "poj104": ("poj104", "--classes valid=65-80 --classes test=81-104 --no-pairs"),
    "scb-java": ("scb/java", ""),
    "scb-c": ("scb/c", ""),
    "bcb": ("bcb", ""),
}
POJ_PROGRAMS_OF_EACH_PROBLEM = 100

type Vectors = dict[str, NDArray[np.float32]]


def cosines_with_others(vectors: Vectors) -> NDArray[np.float32]:
    matrix = np.stack(list(vectors.values()))
    cosines: NDArray[np.float32] = matrix @ matrix.T
    np.fill_diagonal(cosines, -np.inf)
    return cosines


def problem_of(fragment: str) -> str:
    return PurePosixPath(fragment).parent.name


def map_at_r(vectors: Vectors) -> float:
    problems = np.array([problem_of(fragment) for fragment in vectors])
    scores = []
    for problem, cosines in zip(problems, cosines_with_others(vectors), strict=True):
        if mates := int((problems == problem).sum()) - 1:
            hits = problems[np.argsort(-cosines, kind="stable")[:mates]] == problem
            scores.append((hits * hits.cumsum() / np.arange(1, mates + 1)).mean())
    return float(np.mean(scores))


def mean_reciprocal_rank(vectors: Vectors, pair_list: Path) -> float:
    """Of each clone's partner among all fragments. A tie, or a lost fragment, counts against it."""
    place = {fragment: number for number, fragment in enumerate(vectors)}
    cosines = cosines_with_others(vectors)
    clones = [
        row[:2] for row in map(str.split, pair_list.read_text().splitlines()) if row[2] == "1"
    ]
    found = [(place[a], place[b]) for a, b in clones if a in place and b in place]
    ranks = [(cosines[a] >= cosines[a, b]).sum() for pair in found for a, b in (pair, pair[::-1])]
    return float(sum(1 / rank for rank in ranks) / (2 * len(clones)))


def only(vectors: Vectors, keeps: Callable[[str], bool]) -> Vectors:
    return {fragment: vector for fragment, vector in vectors.items() if keeps(fragment)}


def in_language(vectors: Vectors, language: str) -> Vectors:
    return only(vectors, lambda fragment: fragment.startswith(f"{language}/"))


def some_of_each_problem(vectors: Vectors, count: int) -> Vectors:
    problems: dict[str, list[str]] = {}
    for fragment in random.Random(0).sample(sorted(vectors), len(vectors)):
        problems.setdefault(problem_of(fragment), []).append(fragment)
    return only(vectors, {one for own in problems.values() for one in own[:count]}.__contains__)


class Examination:
    def __init__(self, model: Path, sources: Path, work: Path) -> None:
        self.model, self.sources, self.work = model, sources, work

    def evaluate(self, name: str, split: str, *options: object) -> str:
        data = self.work / name
        if not (data / "manifest.json").is_file():
            folder, words = SOURCES[name]
            source = self.sources / folder
            program.run("preprocess", source, "--out", data, "--semantic=none", *words.split())
        return program.run("eval", self.model, "--data", data, "--split", split, *options).output

    def vectors(self, name: str, split: str) -> Vectors:
        path = self.work / f"embeddings-{os.getpid()}.tsv"
        self.evaluate(name, split, "--brief", "--embeddings", path)
        rows = [line.split("\t") for line in path.read_text().splitlines()]
        path.unlink()
        return {fragment: np.array(values, np.float32) for fragment, *values in rows}

    def with_validation_splits(self, split: str) -> Iterator[tuple[str, str, float]]:
        contests = self.vectors("atcoder", split)
        yield "atcoder, Java", "MAP@R", map_at_r(in_language(contests, "java"))
        yield "atcoder, C++", "MAP@R", map_at_r(in_language(contests, "cpp"))
        exercises = in_language(self.vectors("leetcode", split), "java")
        yield "leetcode, Java, names hidden", "MAP@R", map_at_r(exercises)
        some = some_of_each_problem(self.vectors("poj104", split), POJ_PROGRAMS_OF_EACH_PROBLEM)
        yield "poj104", "MAP@R", map_at_r(some)
        result = json.loads(self.evaluate("bcb", split, "--json"))
        yield "bcb", "Average precision", result["average_precision"]

    def for_testing_only(self) -> Iterator[tuple[str, str, float]]:
        yield "gcj", "MAP@R", map_at_r(self.vectors("gcj", "all"))
        for name in ("scb-java", "scb-c"):
            pair_list = self.sources / SOURCES[name][0] / "test.txt"
            yield name, "MRR", mean_reciprocal_rank(self.vectors(name, "test"), pair_list)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path)
    parser.add_argument("--work", type=Path, required=True, metavar="DIR")
    parser.add_argument("--validation", action="store_true")
    args = parser.parse_args()
    if not os.environ.get("MAGNET_DATA"):
        parser.error("set MAGNET_DATA to the folder of the public data sets")
    args.work.mkdir(parents=True, exist_ok=True)
    examination = Examination(args.model, Path(os.environ["MAGNET_DATA"]), args.work)
    figures = list(examination.with_validation_splits("valid" if args.validation else "test"))
    if not args.validation:
        figures += examination.for_testing_only()
    print(table([{"Data": a, "Measure": b, "Figure": f"{c:.3f}"} for a, b, c in figures]))


if __name__ == "__main__":
    main()
