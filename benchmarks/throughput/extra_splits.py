"""Makes a data set with the graphs of another and pairs of our choosing (docs/formats.md).

`magnet preprocess --pairs` does this from a source, which a preprocessed set may have lost.
"""

import json
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from xxhash import xxh3_64_hexdigest

from peer.shards import Pairs

TYPES = ["T1", "T2", "VST3", "ST3", "MT3", "T4"]
NOT_A_CLONE = 255


def write_split(folder: Path, name: str, pairs: Pairs) -> dict[str, Any]:
    """Returns the manifest's entry. No task reads clone types, so every clone is T4."""
    path = folder / f"pairs-{name}-00000.h5"
    with h5py.File(path, "w") as file:
        file.attrs["version"] = np.uint32(1)
        file["a"], file["b"] = pairs.sides.T.astype(np.uint32)
        file["labels"] = pairs.clones.astype(np.uint8)
        file["types"] = np.where(pairs.clones, TYPES.index("T4"), NOT_A_CLONE).astype(np.uint8)
    image, clones = path.read_bytes(), int(pairs.clones.sum())
    hashes = dict.fromkeys(["checksum", "content", "recipe"], xxh3_64_hexdigest(image))
    return {
        "pairs": len(pairs),
        "clones": clones,
        "lost_pairs": 0,
        "types": dict.fromkeys(TYPES, 0) | {"T4": clones},
        "shards": [{"file": path.name, "count": len(pairs), "bytes": len(image), **hashes}],
    }


def fingerprint(manifest: dict[str, Any]) -> str:
    """As in src/data/store/manifest.cpp."""
    splits = manifest["splits"]
    pair_shards = [shard for split in splits.values() for shard in split["shards"]]
    facts = [manifest["fragments"], manifest["recovered"], manifest["skipped"]]
    for entry in [*manifest["graph_shards"], manifest["index"], *pair_shards]:
        facts += [entry["file"], entry["count"], int(entry["content"], 16)]
    for name, split in splits.items():
        facts += [name, split["pairs"], split["clones"], split["lost_pairs"]]
        facts += split["types"].values()
    return xxh3_64_hexdigest(" ".join(map(str, facts)).encode())


def with_splits(data: Path, folder: Path, splits: dict[str, Pairs]) -> Path:
    manifest = json.loads((data / "manifest.json").read_bytes())
    folder.mkdir()
    for entry in [*manifest["graph_shards"], manifest["index"]]:
        (folder / entry["file"]).symlink_to(data.resolve() / entry["file"])
    manifest["splits"] = {name: write_split(folder, name, pairs) for name, pairs in splits.items()}
    manifest["fingerprint"] = fingerprint(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder
