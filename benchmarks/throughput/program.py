"""Starts the program that MAGNET_BUILD holds (build/cpu by default)."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from throughput.memory import MemoryWatch

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MAGNET_BUILD", ROOT / "build/cpu")).resolve()
PROGRAM = BUILD / "magnet"
POLL_SECONDS = 0.05
# A run of `train.max_steps` plain steps, as the peer takes them, and nothing between.
ONLY_STEPS: dict[str, object] = {
    "optimizer.clip_norm": 0,
    "train.split": "train",
    "train.epochs": 0,
    "train.accumulate": 1,
    "checkpoint.every_steps": 0,
    "eval.split": "",
    "eval.final_splits": "",
}


@dataclass(frozen=True)
class Finished:
    output: str
    log: str
    host_bytes: int | None  # the ranks' peaks, summed
    device_bytes: int | None


def command(words: Iterable[object], ranks: int = 1) -> list[str]:
    if not PROGRAM.is_file():
        raise SystemExit(f"error: {PROGRAM} is missing: run `make build`, or set MAGNET_BUILD")
    launcher = ["env", f"MAGNET_BUILD={BUILD}", ROOT / "launch/local.sh", ranks]
    return [str(word) for word in (*([PROGRAM] if ranks == 1 else launcher), *words)]


def assignments(settings: Mapping[str, object]) -> list[str]:
    return [f"{key}={value}" for key, value in settings.items()]


def run(*words: object, ranks: int = 1, on_gpu: bool = False) -> Finished:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        watch = MemoryWatch(PROGRAM, ranks, on_gpu)
        arguments = command(words, ranks)
        process = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=output, stderr=log)
        try:
            while process.poll() is None:
                watch.sample(process.pid)
                time.sleep(POLL_SECONDS)
        finally:
            process.terminate()
            process.wait()
        output.seek(0)
        log.seek(0)
        if process.returncode != 0:
            raise SystemExit(
                f"{log.read()}error: magnet {words[0]} ended with {process.returncode}"
            )
        return Finished(output.read(), log.read(), watch.host_bytes, watch.device_bytes)


def preprocessed(data: Path, folder: Path) -> Path:
    """`data` if it is a data set, and else one that is made from it in `folder`."""
    if (data / "manifest.json").is_file():
        return data
    run("preprocess", data, "--out", folder)
    return folder


def rows_of(path: Path) -> list[dict[str, Any]]:
    """The whole lines of a log that may still be growing."""
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines]
