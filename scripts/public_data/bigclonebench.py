"""BigCloneBench, in the forms in which it has been published."""

import hashlib
import json
import sys
from pathlib import Path

from .downloads import copy, find, numbered_files, utf8_of

FUNCTIONS = "yy462/Expanding-Software-Horizons-Code-Clone-Detection-via-Data-driven-Methods"
SAMPLES = "soarsmu/attack-pretrain-models-of-code"

# Each list's place in SAMPLES, and the SHA-256 of the one that the manual's figures come from.
SAMPLED_LISTS = {
    "train.txt": (
        "CodeXGLUE/Clone-detection-BigCloneBench/dataset/train_sampled.txt",
        "f966679dbc67bded4936c39b9f6ec5832146f3ba445ee029f5d6354cd4243ab4",
    ),
    "valid.txt": (
        "GraphCodeBERT/clonedetection/dataset/valid_sampled.txt",
        "8b78e85c002ccf10810f4ff76384a8342999f16d4d1363ef77b4e3a8ce2b7074",
    ),
    "test.txt": (
        "CodeXGLUE/Clone-detection-BigCloneBench/dataset/test_sampled.txt",
        "7aba89432c62c493e1a1e272c09b99947f24fd93d09141e5609e9ec0c9603b32",
    ),
}


def bcb(downloads: Path, out: Path) -> None:
    functions = find(downloads, FUNCTIONS, "BCB/bigclonebenchdata")
    for name, (path, checksum) in SAMPLED_LISTS.items():
        source = find(downloads, SAMPLES, path)
        pairs = source.read_bytes().replace(b"\r\n", b"\n")  # as git may check it out
        if hashlib.sha256(pairs).hexdigest() != checksum:
            print(f"warning: {source} is not the list of the manual's figures", file=sys.stderr)
        (out / name).write_bytes(pairs)
    with (out / "data.jsonl").open("w") as lines:
        for file in numbered_files(functions, ".txt"):
            print(json.dumps({"func": utf8_of(file), "idx": file.stem}), file=lines)


def bcb_full(downloads: Path, out: Path) -> None:
    folder = "Code-Code/Clone-detection-BigCloneBench/dataset"
    copy(downloads, "microsoft/CodeXGLUE", folder, ["data.jsonl", *SAMPLED_LISTS], out)


def bcb_faast(downloads: Path, out: Path) -> None:
    copy(downloads, FUNCTIONS, "BCB", ["bigclonebenchdata", "traindata.txt", "devdata.txt"], out)


def bcb_export(downloads: Path, out: Path) -> None:
    folders = ["ref", "raw", "ref_neg", "raw_neg"]
    copy(downloads, "lifelongcoding/code-clone-detection", "data", folders, out)


def bcb406(downloads: Path, out: Path) -> None:
    repository = "jkrinke/BigCloneBench-Sample-Validation"
    copy(downloads, repository, "BCB406", ["snippets", "finaltruth.csv"], out)
