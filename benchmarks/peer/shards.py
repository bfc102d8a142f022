"""Reads a preprocessed data set, as docs/formats.md describes it."""

import json
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np

from peer.arrays import Indices, offsets_of

VIEWS = ["ast", "cfg", "dfg", "semantic"]
GRAPH_ARRAYS = [
    *("node_offsets", "kinds", "token_counts"),
    *("token_offsets", "tokens"),
    *("edge_offsets", "sources", "targets"),
]


@dataclass(frozen=True)
class StoredGraph:
    """Kinds and tokens are numbers in the data set's strings."""

    kinds: Indices  # [nodes]
    token_offsets: Indices  # [nodes + 1] into `tokens`
    tokens: Indices
    edges: Indices  # [2, edges]


@dataclass(frozen=True)
class Pairs:
    sides: Indices  # [pairs, 2], fragment numbers
    clones: Indices  # [pairs], 1 or 0

    def __len__(self) -> int:
        return len(self.clones)

    def __getitem__(self, which: slice | Indices) -> Self:
        return type(self)(self.sides[which], self.clones[which])


@dataclass(frozen=True)
class Members:
    """Fragments with a number for the class of each."""

    fragments: Indices
    classes: Indices

    def __len__(self) -> int:
        return len(self.fragments)


class Dataset:
    """Holds every graph in memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        manifest = json.loads((folder / "manifest.json").read_bytes())
        if (manifest.get("format"), manifest.get("version")) != ("magnet-dataset", 2):
            raise ValueError(f"{folder} is not a magnet data set of version 2")
        self._splits, self._index = manifest["splits"], manifest["index"]

        names = ["string_bytes", "string_offsets", "string_maps", "string_map_offsets"]
        index = self._read(manifest["index"], [*names, "node_counts"])
        self._node_counts = index["node_counts"].reshape(-1, len(VIEWS))
        self.strings = strings_of(index, "string")

        self._places: list[tuple[dict[str, Indices], int]] = []
        for number, entry in enumerate(manifest["graph_shards"]):
            shard = self._read(entry, GRAPH_ARRAYS)
            string_map = index["string_maps"][piece(index["string_map_offsets"], number)]
            shard |= {name: string_map[shard[name]] for name in ("kinds", "tokens")}
            self._places += [(shard, position) for position in range(entry["count"])]

    def graph(self, fragment: int, view: str) -> StoredGraph:
        shard, position = self._places[fragment]
        number = len(VIEWS) * position + VIEWS.index(view)
        nodes, edges = piece(shard["node_offsets"], number), piece(shard["edge_offsets"], number)
        return StoredGraph(
            kinds=shard["kinds"][nodes],
            token_offsets=offsets_of(shard["token_counts"][nodes]),
            tokens=shard["tokens"][piece(shard["token_offsets"], number)],
            edges=np.stack([shard["sources"][edges], shard["targets"][edges]]),
        )

    def node_counts(self, views: list[str]) -> Indices:
        """[fragments, views]"""
        return self._node_counts[:, [VIEWS.index(view) for view in views]]

    def pairs(self, split: str) -> Pairs:
        usable = [name for name, facts in self._splits.items() if facts["pairs"]]
        if split not in usable:
            raise ValueError(f"{self._folder} has no pairs in {split!r}; try one of {usable}")
        names = ["a", "b", "labels"]
        shards = [self._read(entry, names) for entry in self._splits[split]["shards"]]
        a, b, labels = (np.concatenate([shard[name] for shard in shards]) for name in names)
        return Pairs(np.stack([a, b], axis=1), labels)

    def members(self, split: str) -> Indices:
        """The fragments that a split lists, or else those that its pairs name."""
        if not self._splits.get(split, {}).get("members"):
            return np.unique(self.pairs(split).sides)
        return self._read(self._index, [f"members-{split}"])[f"members-{split}"]

    def members_by_class(self, split: str) -> list[list[int]]:
        """Classes come in the order of their first members."""
        names = strings_of(self._read(self._index, ["class_bytes", "class_offsets"]), "class")
        classes: dict[bytes, list[int]] = {}
        for fragment in self.members(split).tolist():
            classes.setdefault(names[fragment], []).append(fragment)
        return [members for name, members in classes.items() if name]

    def _read(self, entry: dict[str, Any], names: list[str]) -> dict[str, Indices]:
        with h5py.File(self._folder / entry["file"], "r", locking=False) as file:
            return {name: file[name][:].astype(np.int64) for name in names}


def strings_of(arrays: dict[str, Indices], name: str) -> list[bytes]:
    text = arrays[f"{name}_bytes"].astype(np.uint8).tobytes()
    return [text[start:end] for start, end in pairwise(arrays[f"{name}_offsets"])]


def piece(offsets: Indices, number: int) -> slice:
    return slice(offsets[number], offsets[number + 1])
