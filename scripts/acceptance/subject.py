"""The build that is being accepted, and the ways to start it."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from importlib import util
from pathlib import Path
from typing import Any

from .machine import ROOT
from .runner import Finished, Skipped, Stage

CORPUS = ROOT / "examples/corpus"
PAPER = ROOT / "configs/paper.yaml"
NO_EVALUATION = ("eval.split=", "eval.final_splits=", "checkpoint.every_steps=0", "train.epochs=0")


@dataclass(frozen=True)
class Subject:
    kind: str  # cuda, emulated or cpu
    on_real_gpu: bool
    build: Path
    prebuilt: bool
    cmake_options: list[str]
    work: Path
    data: Path | None
    settings: list[str]  # of the last stage's trainings

    @property
    def device(self) -> str:
        return "cpu" if self.kind == "cpu" else "cuda"

    @property
    def caveat(self) -> str:
        return "" if self.on_real_gpu else f" ({self.kind} rehearsal: not a GPU figure)"

    def program(self, name: str) -> Path:
        if not (self.build / name).is_file():
            remedy = "" if self.prebuilt else ": run the stages build and build-tests first"
            raise Skipped(f"{self.build / name} is missing{remedy}")
        return self.build / name

    def magnet(
        self,
        stage: Stage,
        *words: object,
        ranks: int = 1,
        env: Mapping[str, object] | None = None,
        resumable: bool = False,
    ) -> Finished:
        program = self.program("magnet")
        start = [program] if ranks == 1 else [ROOT / "launch/local.sh", ranks]
        env = {"MAGNET_BUILD": self.build, **(env or {})}
        return stage.run(*start, *words, env=env, resumable=resumable)

    def doctor(self, stage: Stage, *settings: str, **launch: Any) -> dict[str, Any]:
        words = ("doctor", "--json", f"train.device={self.device}", *settings)
        report: dict[str, Any] = json.loads(self.magnet(stage, *words, **launch).output)
        return report

    def preprocessed(self, stage: Stage, source: Path) -> Path:
        if (source / "manifest.json").is_file():
            return source
        folder = self.work / "data" / name_for(source)
        words: list[object] = ["preprocess", source, "--out", folder, "--semantic", "none"]
        # CodeXGLUE's test list has few clones above T4; docs/results.md describes this one.
        if (typed := source / "test_clones_by_type.txt").is_file():
            words += ["--pairs", f"test_types={typed}"]
        self.magnet(stage, *words)
        return folder

    def fresh_folder(self, name: str) -> Path:
        folder = self.work / "scratch" / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder


def name_for(source: Path) -> str:
    return f"{source.name}-{sha256(bytes(source)).hexdigest()[:8]}"


def rows_of(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def require_modules(*names: str) -> None:
    if missing := [name for name in names if not util.find_spec(name)]:
        raise Skipped(f"python3 lacks {', '.join(missing)}")
