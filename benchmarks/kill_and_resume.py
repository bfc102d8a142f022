"""Kills a training job again and again, and checks that it ends exactly like an unbroken one.

Usage: python benchmarks/kill_and_resume.py DATA [--kills 50] [--ranks 1 2]
"""

import argparse
import contextlib
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
RECIPE = (
    "model.width=16",
    "model.heads=2",
    "model.head_size=8",
    "model.ffn_width=24",
    "model.dropout=0.1",
    "loss.embedding_steps=12",
    "loss.matched_share=0.5",
    "schedule.warmup_steps=5",
    "schedule.plateau_factor=0.5",
    "train.batch_size=8",
    "train.log_every=3",
    "train.device=cpu",
    "train.threads=1",
    "eval.every_steps=10",
    "eval.every_epoch=true",
    "checkpoint.every_steps=4",
)
ENDLESS = 10**9
# The fields of the logs that describe the job that wrote a row, and not the run.
OF_THE_JOB = {
    *("time", "seconds", "pairs_per_second", "fragments_per_second", "data_wait_share"),
    *("host_memory_mb", "gpu_memory_mb", "gpu_utilisation", "hyperparameters"),
    *("slowest_rank", "slowest_host", "slowest_ratio"),
}
PATIENCE_SECONDS = 300


def require(condition: object, failure: str) -> None:
    if not condition:
        raise RuntimeError(failure)


def saved_step(run: Path) -> int:
    names = [path.stem for path in run.glob("checkpoints/*.safetensors")]
    return max((int(name.removeprefix("step-")) for name in names), default=0)


def outcome(run: Path) -> dict[str, Any]:
    """All that a run leaves behind, but for what tells its jobs apart."""
    stored = max(run.glob("checkpoints/*.safetensors")).read_bytes()
    found: dict[str, Any] = {
        "weights and optimiser": stored[8 + int.from_bytes(stored[:8], "little") :],
        "files": sorted(path.relative_to(run) for path in run.rglob("*.safetensors*")),
    }
    for name in ("model.safetensors", "results.json"):
        found[name] = (run / name).read_bytes()
    for log in set(run.glob("*.jsonl")) - {run / "jobs.jsonl"}:
        rows = map(json.loads, log.read_text().splitlines())
        found[log.name] = [{key: row[key] for key in row.keys() - OF_THE_JOB} for row in rows]
    return found


def rank_pids(launcher: int) -> dict[int, int]:
    """By rank, the processes that are running below a launcher."""
    pids: dict[int, int] = {}
    with contextlib.suppress(OSError):  # it has just ended
        for entry in Path(f"/proc/{launcher}/environ").read_bytes().split(b"\0"):
            if entry.startswith(b"PMIX_RANK="):
                return {int(entry.removeprefix(b"PMIX_RANK=")): launcher}
        for children in Path(f"/proc/{launcher}/task").glob("*/children"):
            for child in children.read_text().split():
                pids |= rank_pids(int(child))
    return pids


class Job:
    """One launch of `magnet train`."""

    def __init__(self, data: Path, run: Path, ranks: int, steps: int) -> None:
        self.run = run
        self.log = run.with_suffix(".log")
        self.first_step = saved_step(run)
        launch = [ROOT / "launch/local.sh", ranks, "train", ROOT / "configs/fast.yaml"]
        settings = [f"data={data}", f"out={run}", *RECIPE, f"train.max_steps={steps}"]
        with self.log.open("w") as log:
            self.launcher = subprocess.Popen([*map(str, launch), *settings], stdout=log, stderr=log)

    def wait_until(self, ready: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not ready():
            require(self.launcher.poll() is None, f"the job ended:\n{self.log.read_text()}")
            require(time.monotonic() < deadline, f"the job hangs:\n{self.log.read_text()}")
            time.sleep(0.0002)

    def send(self, number: int) -> None:
        for pid in rank_pids(self.launcher.pid).values():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def is_saving(self) -> bool:
        return any(self.run.glob("checkpoints/*.partial"))

    def freeze_in_a_save(self) -> None:
        while True:
            self.wait_until(self.is_saving)
            self.send(signal.SIGSTOP)
            time.sleep(0.1)  # for a rename that was under way
            if self.is_saving():
                return
            self.send(signal.SIGCONT)

    def kill(self) -> None:
        """Kills the ranks, so that their launcher lives to clear away their shared memory."""
        while self.launcher.poll() is None:
            with contextlib.suppress(OSError):
                self.send(signal.SIGKILL)
            time.sleep(0.01)

    def finish(self) -> None:
        require(self.launcher.wait(PATIENCE_SECONDS) == 0, self.log.read_text())

    def check_resume(self) -> None:
        log = self.log.read_text()
        require("damaged" not in log, f"a kill damaged a checkpoint:\n{log}")
        for step in re.findall(r"resuming after step (\d+)", log):
            require(int(step) == self.first_step, f"step {self.first_step} was saved:\n{log}")
        require(saved_step(self.run) >= self.first_step, "the newest checkpoint is gone")


def kill_once(job: Job, turn: int, chance: random.Random) -> str:
    """Returns when the kill came. A half-written checkpoint is the proof of a save."""
    starting = turn % 5 == 4
    try:
        if not starting:
            job.wait_until(lambda: saved_step(job.run) > job.first_step)
        time.sleep(chance.uniform(0, 1.5 if starting else 0.3))
        if turn % 5 in (0, 2):
            job.freeze_in_a_save()
    finally:
        job.kill()
    job.check_resume()
    if starting:
        return "at the start"
    return "during a save" if job.is_saving() else "between saves"


def kill_and_resume(data: Path, folder: Path, ranks: int, kills: int, seed: int) -> dict[str, Any]:
    chance = random.Random(seed)
    broken, unbroken = folder / "broken", folder / "unbroken"
    moments = Counter(
        kill_once(Job(data, broken, ranks, ENDLESS), turn, chance) for turn in range(kills)
    )
    # The budget is set last, so that no machine is fast enough to finish before the kills do.
    steps = saved_step(broken) + 9
    for run in (broken, unbroken):
        job = Job(data, run, ranks, steps)
        job.finish()
        job.check_resume()
    found, expected = outcome(broken), outcome(unbroken)
    differences = [name for name in expected if found[name] != expected[name]]
    return {"ranks": ranks, "steps": steps, "kills": moments, "differences": differences}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a small data set, such as examples/corpus gives")
    parser.add_argument("--kills", type=int, default=50, help="for each number of ranks")
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    same = True
    for ranks in arguments.ranks:
        with tempfile.TemporaryDirectory() as folder:
            result = kill_and_resume(
                arguments.data, Path(folder), ranks, arguments.kills, arguments.seed
            )
        print(json.dumps(result), flush=True)
        same &= not result["differences"]
    return 0 if same else 1


if __name__ == "__main__":
    sys.exit(main())
