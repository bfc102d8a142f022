"""Runs stages one after another, each against a clock, and keeps their results in one file."""

import json
import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, TextIO

FORMAT_VERSION = 1
STOPPED = 75  # as magnet's own exit status: the same command goes on
GRACE_SECONDS = 25  # from asking a command to stop until it is killed
QUOTED_LINES = 15

interrupted = threading.Event()


class Skipped(Exception):
    """This machine lacks what the stage needs."""


class Failed(Exception):
    pass


class Unfinished(Exception):
    """The stage was stopped, and goes on from there when it is run again."""


@dataclass(frozen=True)
class Finished:
    output: str
    log: str


class Stage:
    """What a stage works with. Its figures are kept however it ends."""

    def __init__(self, log: TextIO, seconds: float) -> None:
        self.figures: dict[str, Any] = {}
        self.failures: list[str] = []
        self._log, self._deadline = log, time.monotonic() + seconds

    def run(
        self, *words: object, env: Mapping[str, object] | None = None, resumable: bool = False
    ) -> Finished:
        """Runs a command, which must succeed in the time that the stage has left."""
        command = [str(word) for word in words]
        print("$", shlex.join(command), file=self._log, flush=True)
        stopped = Unfinished("stopped; run the stage again to go on")
        if self._must_stop():
            raise stopped if resumable or interrupted.is_set() else Failed("out of time")
        start = self._log.tell()
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=self._log,
                env=os.environ | {name: str(value) for name, value in (env or {}).items()},
                start_new_session=True,
            )
            was_stopped = self._wait(process)
            output.seek(0)
            printed = output.read()
        self._log.seek(start)
        finished = Finished(printed, self._log.read())
        print(printed, end="", file=self._log, flush=True)

        status = process.returncode
        if status == 0:
            return finished
        left_in_order = was_stopped and status in (STOPPED, -signal.SIGTERM)
        if (resumable and left_in_order) or interrupted.is_set():
            raise stopped
        ending = "ran out of time" if was_stopped else f"ended with status {status}"
        last_lines = (finished.log + finished.output).splitlines()[-QUOTED_LINES:]
        raise Failed("\n".join([f"{shlex.join(command)} {ending}", *last_lines]))

    @contextmanager
    def part(self, name: str) -> Iterator[None]:
        """A failure in here fails the stage, but its other parts still run."""
        try:
            yield
        except Failed as failure:
            self.failures.append(f"{name}: {failure}")

    def _must_stop(self) -> bool:
        return interrupted.is_set() or time.monotonic() >= self._deadline

    def _wait(self, process: subprocess.Popen[bytes]) -> bool:
        """Returns whether the process had to be stopped."""
        while process.poll() is None and not self._must_stop():
            time.sleep(0.05)
        if process.returncode is not None:
            return False
        os.killpg(process.pid, signal.SIGTERM)
        try:
            process.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        return True


def run_stage(work: Callable[[Stage], None], log_path: Path, seconds: float) -> dict[str, Any]:
    start = time.monotonic()
    with log_path.open("a+", errors="replace") as log:
        stage = Stage(log, seconds)
        status, reason = "passed", None
        try:
            work(stage)
        except (Skipped, Unfinished) as ending:
            status, reason = type(ending).__name__.lower(), str(ending)
        except Failed as failure:
            stage.failures.append(str(failure))
        except Exception as error:  # a fault of one stage's own must not cost the later ones
            traceback.print_exc(file=log)
            stage.failures.append(f"{type(error).__name__}: {error}")
    if stage.failures:
        status, reason = "failed", "\n".join(stage.failures)
    seconds = round(time.monotonic() - start, 1)
    return {"status": status, "reason": reason, "seconds": seconds, "figures": stage.figures}


def read_results(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {"format": FORMAT_VERSION, "stages": {}}
    try:
        results: dict[str, Any] = json.loads(path.read_bytes())
        if results["format"] == FORMAT_VERSION and isinstance(results["stages"], dict):
            return results
    except (ValueError, LookupError, TypeError):
        pass
    raise ValueError(f"{path} holds no results of this script: move it, or name another file")


def record(path: Path, heading: dict[str, Any], name: str, entry: dict[str, Any]) -> None:
    results = read_results(path)
    stages = results.pop("stages") | {name: entry}
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(json.dumps(results | heading | {"stages": stages}, indent=1) + "\n")
    draft.replace(path)


def run_stages(
    stages: Mapping[str, Callable[[Stage], None]],
    *,
    results: Path,
    logs: Path,
    seconds: float,
    heading: dict[str, Any],
    marks: dict[str, Any],
) -> int:
    """Returns the exit status. Each stage gets `marks`, since later calls replace `heading`."""
    statuses = set()
    for name, work in stages.items():
        if interrupted.is_set():
            statuses.add("unfinished")
            break
        print(f"== {name}", flush=True)
        entry = {"started": datetime.now().astimezone().isoformat(timespec="seconds"), **marks}
        # If this process is killed, an earlier pass must not stand for this attempt.
        record(results, heading, name, {"status": "started", **entry})
        outcome = run_stage(work, logs / f"{name}.log", seconds)
        record(results, heading, name, outcome | entry)
        statuses.add(outcome["status"])
        reason = f": {outcome['reason']}" if outcome["reason"] else ""
        print(f"{name} {outcome['status']} after {outcome['seconds']} s{reason}", flush=True)
    return 1 if "failed" in statuses else STOPPED if "unfinished" in statuses else 0
