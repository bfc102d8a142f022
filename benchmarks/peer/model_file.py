"""Reads magnet's model file."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor

WHOLE_MODEL: dict[str, object] = {
    "model.residual": True,
    "model.self_attention": True,
    "model.cross_attention": True,
    "model.pooling": "set2set",
    "model.head": "cosine",
}


@dataclass(frozen=True)
class Config:
    """The `model.` keys that shape the network and its input."""

    views: list[str]
    width: int
    gcn_layers: int
    heads: int
    head_size: int
    ffn_width: int
    set2set_steps: int
    dropout: float
    sub_tokens: bool
    statement_tokens: bool
    hash_buckets: int
    self_attention: bool = True
    pooling: str = "set2set"
    readout_width: int = 0


@dataclass(frozen=True)
class ModelFile:
    config: Config
    kinds: list[bytes]
    tokens: list[bytes]
    weights: dict[str, Tensor]

    @classmethod
    def read(cls, path: Path, needs: dict[str, object] | None = None) -> Self:
        """Refuses a model whose keys have other values than `needs`, or else the whole model's."""
        with safe_open(path, framework="pt") as file:
            metadata = file.metadata() or {}
        if (metadata.get("format"), metadata.get("version")) != ("magnet-model", "1"):
            raise ValueError(f"{path} is not a magnet model file of version 1")
        keys = json.loads(metadata["config"])
        if keys["model.name"] != "magnet":
            raise ValueError(f"{path} holds a {keys['model.name']} model; the peer runs MAGNET")
        for key, whole in (WHOLE_MODEL if needs is None else needs).items():
            if keys.get(key, whole) != whole:
                raise ValueError(f"{path} has {key}={keys[key]}; the peer runs only {whole}")
        vocabulary = json.loads(metadata["vocabulary"])
        given = {key.removeprefix("model."): value for key, value in keys.items()}
        known = {field.name for field in fields(Config)}
        return cls(
            config=Config(**{name: given[name] for name in given.keys() & known}),
            kinds=[kind.encode("latin-1") for kind in vocabulary["kinds"]],
            tokens=[token.encode("latin-1") for token in vocabulary["tokens"]],
            weights=load_file(path),
        )
