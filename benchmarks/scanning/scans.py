"""Runs `magnet scan` and its peers, and reads what they find."""

import json
import os
import resource
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from throughput import program

TYPES = ["T1", "T2", "VST3", "ST3", "MT3", "T4"]
EXERCISES, ANSWERS = "T4, exercises", "T4, answers"
PLANTED_TYPES = [*TYPES[:-1], EXERCISES, ANSWERS]


@dataclass(frozen=True, order=True)
class Place:
    file: str
    start: int
    end: int

    def code(self, tree: Path) -> str:
        lines = (tree / self.file).read_text(errors="replace").split("\n")
        return "\n".join(lines[self.start - 1 : self.end])


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float  # of the processor, which others on the machine disturb less than the clock's
    peak_bytes: int

    def report(self) -> dict[str, Any]:
        return dict(json.loads(self.output))

    def costs(self) -> dict[str, str]:
        return {"Seconds": f"{self.seconds:.1f}", "MiB": str(self.peak_bytes >> 20)}


def on_one_core(words: Iterable[object], most_seconds: int = resource.RLIM_INFINITY) -> Run:
    """Raises TimeoutError if it takes more processor time."""
    command = [str(word) for word in words]
    core = {max(os.sched_getaffinity(0))}

    def confine() -> None:
        os.sched_setaffinity(0, core)
        resource.setrlimit(resource.RLIMIT_CPU, (most_seconds, most_seconds))

    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, stdout=output, stderr=log, preexec_fn=confine)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        log.seek(0)
        seconds = usage.ru_utime + usage.ru_stime
        if process.returncode != 0 and 0 < most_seconds <= seconds + 1:
            raise TimeoutError
        if process.returncode != 0:
            raise SystemExit(f"{log.read()}error: {command[0]} ended with {process.returncode}")
        return Run(output.read(), seconds, usage.ru_maxrss << 10)


def magnet(*words: object) -> Run:
    return on_one_core(program.command([*words, "--json"]))


def place(side: dict[str, Any]) -> Place:
    return Place(side["file"], side["start"], side["end"])


def pairs_of(scan: Run) -> dict[frozenset[Place], str]:
    """Those of whole functions, with their types."""
    pairs = [pair for pair in scan.report()["pairs"] if pair["kind"] == "function"]
    return {frozenset(map(place, (pair["a"], pair["b"]))): pair["type"] for pair in pairs}


def functions_of(tree: Path, ending: str, *options: str) -> list[Place]:
    """Those of the minimum size, outer ones first. A search for any code lists them all."""
    with tempfile.NamedTemporaryFile("w", suffix=ending) as query:
        print("def f(): pass" if ending == ".py" else "void f() {}", file=query, flush=True)
        every = ("--no-model", "--no-cache", f"--top={1 << 30}")
        found = magnet("search", query.name, tree, *every, *options).report()["matches"]
    return sorted(map(place, found), key=lambda one: (one.file, one.start, -one.end))
