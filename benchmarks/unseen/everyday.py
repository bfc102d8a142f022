"""Validation on the packages that scripts/everyday_code.py set aside.

They have no labels. Functions of different packages whose names have the same two or more words
count as clones, with that name hidden. Many of those do different things, so the figure is low and
serves only to compare recipes. Other functions, each a class of its own, stand between them.
"""

import random
import re
import textwrap
from pathlib import Path

import h5py
import numpy as np

from peer.shards import strings_of
from throughput import program
from unseen.corpora import Corpus
from unseen.measures import Vectors, class_of, cosines

STRANGERS = 4000
MOST_OF_ONE_NAME = 6
STRANGER_PREFIX = "stranger"


def names_by_id(packages: Path, dataset: Path) -> dict[str, str]:
    """Of each distinct function."""
    if not (dataset / "manifest.json").is_file():
        program.run("preprocess", packages, "--format=tree", "--out", dataset, "--semantic=none")
    with h5py.File(dataset / "index.h5") as file:
        index = {name: file[name][:] for name in file if name.startswith(("id_", "name_"))}
        firsts = sorted(np.unique(file["token_hashes"][:], return_index=True)[1])
    ids, names = strings_of(index, "id"), strings_of(index, "name")
    return {ids[at].decode(): names[at].decode() for at in firsts}


def text_of(packages: Path, function: str) -> str:
    path, _, lines = function.rpartition(":")
    first, last = (int(number) for number in re.findall(r"\d+", lines)[:2])
    whole = (packages / path).read_bytes().decode(errors="replace").split("\n")
    return textwrap.dedent("\n".join(whole[first - 1 : last]))


def everyday(packages: Path, work: Path) -> Corpus:
    """A source's name starts with its package."""
    names = names_by_id(packages, work / "everyday-functions")
    by_words: dict[str, dict[str, str]] = {}
    for function in random.Random(0).sample(sorted(names), len(names)):
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", names[function])
        if len(words) > 1:
            by_words.setdefault("_".join(words).lower(), {})[function.split("/")[0]] = function
    sources: dict[str, bytes] = {}

    def add(folder: str, package: str, function: str, text: str) -> None:
        sources[f"{folder}/{package}{Path(function.rpartition(':')[0]).suffix}"] = text.encode()

    strangers = [own for own in by_words.values() if len(own) == 1][:STRANGERS]
    for number, own in enumerate(strangers):
        for package, function in own.items():
            add(f"{STRANGER_PREFIX}{number}", package, function, text_of(packages, function))
    for name, own in by_words.items():
        for package, function in list(own.items())[: MOST_OF_ONE_NAME if len(own) > 1 else 0]:
            hidden = re.sub(rf"\b{re.escape(names[function])}\b", "f", text_of(packages, function))
            add(f"named_{name}", package, function, hidden)
    return Corpus("everyday", sources)


def threshold_for(vectors: Vectors, false_alarms: float) -> float:
    """That which this share of pairs of strangers from different packages exceeds."""
    strangers = {k: v for k, v in vectors.items() if class_of(k).startswith(STRANGER_PREFIX)}
    packages = np.unique([Path(source).stem for source in strangers], return_inverse=True)[1]
    apart = packages[:, None] < packages
    return float(np.quantile(cosines(strangers, strangers)[apart], 1 - false_alarms))
