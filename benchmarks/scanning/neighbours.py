"""How many of each program's ten best matches are among its nearest neighbours by embedding.

    python -m scanning.neighbours MODEL DATA

The split must list all pairs of its programs.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from throughput import program
from throughput.tables import table

BEST = 10


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        scores_file, vectors_file = Path(scratch, "scores"), Path(scratch, "vectors")
        files = ("--scores", scores_file, "--embeddings", vectors_file)
        program.run(
            "eval", args.model, "--data", args.data, "--split", args.split, "--brief", *files
        )
        scores: dict[str, dict[str, float]] = defaultdict(dict)
        for a, b, score in (line.split("\t") for line in scores_file.read_text().splitlines()):
            scores[a][b] = scores[b][a] = float(score)
        rows = [line.split("\t") for line in vectors_file.read_text().splitlines()]
    ids = [row[0] for row in rows]
    if any(len(scores[name]) != len(ids) - 1 for name in ids):
        raise SystemExit(f"error: {args.split} does not list all pairs of its programs")
    vectors = np.array([row[1:] for row in rows], dtype=np.float32)
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -np.inf)

    places = []  # of each best match among its program's neighbours
    for name, order in zip(ids, np.argsort(-cosines), strict=True):
        place_of = {ids[other]: place for place, other in enumerate(order)}
        best = sorted(scores[name], key=scores[name].__getitem__, reverse=True)[:BEST]
        places += [place_of[other] for other in best]
    shares = {
        f"{count} neighbours": f"{np.mean(np.array(places) < count):.4f}"
        for count in (10, 20, 50, 100)
    }
    print(table([{"Programs": str(len(ids)), **shares}]))


if __name__ == "__main__":
    main()
