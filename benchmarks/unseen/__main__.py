"""Scores a model's embedding on public code that it was not trained on.

    python -m unseen [MODEL] --work DIR [--threshold T] [--columns FIRST END]
    python -m unseen MODEL --work DIR --validation PACKAGES
    python -m unseen --pretrained NAME --work DIR

MODEL is the one that ships, unless given. MAGNET_DATA holds the data sets, and DIR keeps them
preprocessed for the next time. A recipe is chosen with --validation alone, which scores the
validation problems of the contests, and the `valid` folder of scripts/everyday_code.py.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from throughput import program
from throughput.tables import table
from unseen import corpora, everyday, measures
from unseen.embedders import Columns, Embedder, Magnet, Pretrained
from unseen.measures import Scored, Vectors, map_at_r

LANGUAGES = {"java": "Java", "c": "C", "cpp": "C++", "python": "Python"}
RENAMABLE = ("java", "python")
FALSE_ALARMS = (1e-3, 1e-4, 1e-5)
CLONE_SHARES = (0.137, 0.01)

type Figure = tuple[str, str, float]


def in_language(vectors: Vectors, language: str) -> Vectors:
    return {k: v for k, v in vectors.items() if PurePosixPath(k).name.startswith(f"{language}_")}


class Examination:
    def __init__(self, embedder: Embedder, data: Path) -> None:
        self.embedder, self.data = embedder, data
        self.scored: dict[str, Scored] = {}

    def has(self, name: str) -> bool:
        if not (found := (self.data / name).is_dir()):
            print(f"{name}: skipped, since {self.data} lacks it", file=sys.stderr)
        return found

    def contests(self, split: str) -> Iterator[Figure]:
        if self.has("atcoder"):
            yield from self.atcoder(split)
        # Only magnet can hide names.
        if isinstance(self.embedder, Magnet) and self.has("leetcode"):
            corpus = corpora.contest(self.data, "leetcode", split, "--hide-names", language="java")
            yield "leetcode, Java, names hidden", "MAP@R", map_at_r(self.embedder.vectors(corpus))

    def atcoder(self, split: str) -> Iterator[Figure]:
        vectors = self.embedder.vectors(corpora.contest(self.data, "atcoder", split))
        for language, title in LANGUAGES.items():
            yield f"atcoder, {title}", "MAP@R", map_at_r(in_language(vectors, language))
        java, python = in_language(vectors, "java"), in_language(vectors, "python")
        yield "atcoder, Java among Python", "MAP@R", map_at_r(java, python)
        self.scored["atcoder"] = measures.score_all_pairs(vectors)
        if split == "test" and isinstance(self.embedder, Magnet):  # which alone can rename
            for language in RENAMABLE:
                option = "--rename-locals"
                corpus = corpora.contest(self.data, "atcoder", split, option, language=language)
                figure = map_at_r(self.embedder.vectors(corpus))
                yield f"atcoder, {LANGUAGES[language]}, locals renamed", "MAP@R", figure

    def validation(self, packages: Path, work: Path) -> Iterator[Figure]:
        yield from self.contests("valid")
        vectors = self.embedder.vectors(everyday.everyday(packages, work))
        yield "everyday, names hidden", "MAP@R", map_at_r(vectors)
        for share in FALSE_ALARMS:
            figure = everyday.threshold_for(vectors, share)
            yield "everyday", f"Threshold for {share:g} false alarms", figure

    def tests(self) -> Iterator[Figure]:
        yield from self.contests("test")
        for name, read in (("gcj", corpora.code_jam), ("poj104", corpora.poj)):
            if self.has(name):
                vectors = self.embedder.vectors(read(self.data))
                self.scored[name] = measures.score_all_pairs(vectors)
                yield name, "MAP@R", map_at_r(vectors)
        if self.has("bcb"):
            corpus = corpora.test_pairs(self.data / "bcb", "bcb", "java")
            self.scored["bcb"] = measures.score_pairs(self.embedder.vectors(corpus), corpus.pairs)
            yield "bcb", "Average precision", measures.average_precision(self.scored["bcb"])
        if self.has("scb"):
            yield from self.answers()

    def answers(self) -> Iterator[Figure]:
        for language in corpora.SUFFIXES:
            corpus = corpora.test_pairs(self.data / "scb" / language, f"scb-{language}", language)
            vectors = self.embedder.vectors(corpus)
            self.scored[corpus.name] = measures.score_pairs(vectors, corpus.pairs)
            yield corpus.name, "MRR", measures.mean_reciprocal_rank(vectors, corpus.pairs)
        yield "scb-java", "Functions a second on one core", self.speed()

    def speed(self) -> float:
        """From their text, in processor time."""
        corpus = corpora.test_pairs(self.data / "scb/java", "speed", "java")
        return len(corpus.sources) / self.embedder.seconds_to_embed(corpus)

    def verdicts(self, threshold: float) -> Iterator[dict[str, str]]:
        for name, scored in self.scored.items():
            recall, alarms = measures.recall_and_false_alarms(scored, threshold)
            row = {"Data": name, "Recall": f"{recall:.3f}", "False alarms": f"{alarms:.5f}"}
            for share in CLONE_SHARES:
                figure = measures.precision(recall, alarms, share)
                row[f"Precision at {share:.1%} clones"] = f"{figure:.3f}"
            yield row


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    shipped = program.ROOT / "models/general.safetensors"
    parser.add_argument("model", type=Path, nargs="?", default=shipped)
    parser.add_argument("--work", type=Path, required=True, metavar="DIR")
    parser.add_argument("--validation", type=Path, metavar="PACKAGES")
    parser.add_argument("--threshold", type=float, help="also give precision and recall at it")
    parser.add_argument("--columns", type=int, nargs=2, metavar=("FIRST", "END"), help="to keep")
    parser.add_argument("--pretrained", metavar="NAME", help="a Hugging Face encoder instead")
    parser.add_argument("--tokens", type=int, default=512, help="that such an encoder reads")
    args = parser.parse_args()
    if not os.environ.get("MAGNET_DATA"):
        parser.error("set MAGNET_DATA to the folder of the public data sets")
    args.work.mkdir(parents=True, exist_ok=True)
    embedder: Embedder = Magnet(args.model, args.work)
    if args.pretrained:
        embedder = Pretrained(args.pretrained, args.tokens)
    elif args.columns:
        embedder = Columns(args.model, args.work, *args.columns)
    examination = Examination(embedder, Path(os.environ["MAGNET_DATA"]))
    figures = (
        examination.validation(args.validation, args.work)
        if args.validation
        else examination.tests()
    )
    rows = [{"Data": a, "Measure": b, "Figure": f"{c:.3f}"} for a, b, c in figures]
    if not rows:
        parser.error("MAGNET_DATA has none of the data sets; docs/public-data.md has their sources")
    print(table(rows))
    if args.threshold is not None and examination.scored:
        print(f"\n{table(list(examination.verdicts(args.threshold)))}")


if __name__ == "__main__":
    main()
