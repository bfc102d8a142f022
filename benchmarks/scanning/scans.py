"""Runs `magnet scan`, and reads what it finds."""

import json
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from throughput import program


@dataclass(frozen=True, order=True)
class Place:
    file: str
    start: int
    end: int

    def code(self, tree: Path) -> str:
        lines = (tree / self.file).read_text(errors="replace").split("\n")
        return "\n".join(lines[self.start - 1 : self.end])


@dataclass(frozen=True)
class Scan:
    report: dict[str, Any]
    seconds: float
    peak_bytes: int

    def pairs(self) -> dict[tuple[Place, Place], str]:
        """With their types."""
        return {(place(pair["a"]), place(pair["b"])): pair["type"] for pair in self.report["pairs"]}


def place(side: dict[str, Any]) -> Place:
    return Place(side["file"], side["start"], side["end"])


def scan(model: Path | None, *words: object, ranks: int = 1) -> Scan:
    words += ("--model", model) if model else ()
    start = time.perf_counter()
    finished = program.run("scan", *words, "--json", ranks=ranks)
    seconds = time.perf_counter() - start
    return Scan(json.loads(finished.output), seconds, finished.host_bytes or 0)


def functions_of(tree: Path) -> list[Place]:
    """Those of the minimum size: each is an exact clone of itself in a copy of the tree."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(tree, Path(scratch, "copy"))
        found = scan(None, tree, copy, "--weakest", "T1", "--no-blocks", "--no-cache")
    return sorted({a for a, _ in found.pairs()})
