"""Times the start-up and the checkpoints of a training job, on more and more local ranks.

Usage: PYTHONPATH=benchmarks python -m cluster.ranks DATA [--ranks 1 2 4 8 16]
"""

import argparse
import json
import os
import resource
import subprocess
import tempfile
import time
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
STEPS = 8
SETTINGS = (
    "train.batch_size=16",
    "train.threads=1",
    "train.log_every=1",
    "checkpoint.every_steps=1",
    f"checkpoint.keep={STEPS}",
    "eval.every_epoch=false",
    "schedule.plateau_factor=1",
    "eval.final_splits=",
)


def rows_of(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def moment_of(row: dict[str, Any]) -> float:
    return datetime.fromisoformat(row["time"]).timestamp()


def processor_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def seconds_to_start(config: Path, data: Path, run: Path, ranks: int) -> float:
    """Trains to the end, and returns the time from the launch until all were ready for a step."""
    words = [ROOT / "launch/local.sh", ranks, "train", config, f"data={data}", f"out={run}"]
    launched = time.time()
    command = [*map(str, words), *SETTINGS, f"train.max_steps={STEPS}"]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(result.stderr)
    starts = [row for row in rows_of(run / "jobs.jsonl") if row["event"] == "started"]
    return moment_of(starts[-1]) - launched


def seconds_to_save(run: Path, rows: list[dict[str, Any]]) -> float:
    """From a step's row until its checkpoint is flushed and renamed, which sets its ctime."""
    return median(
        (run / f"checkpoints/step-{row['step']:09}.safetensors").stat().st_ctime - moment_of(row)
        for row in rows[:-1]  # the last is saved again after the validation
    )


def seconds_to_write(content: bytes, path: Path) -> float:
    start = time.monotonic()
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return time.monotonic() - start


def measure(config: Path, data: Path, run: Path, ranks: int) -> dict[str, float]:
    start = seconds_to_start(config, data, run, ranks)
    rows = rows_of(run / "metrics.jsonl")
    checkpoint = max(run.glob("checkpoints/*.safetensors")).read_bytes()
    plain_write = median(seconds_to_write(checkpoint, run / f"copy{i}") for i in range(5))
    # The finished run is resumed, takes no step and ends.
    before = processor_seconds()
    resume = seconds_to_start(config, data, run, ranks)
    return {
        "ranks": ranks,
        "start_seconds": start,
        "resume_seconds": resume,
        "resumed_job_processor_seconds_a_rank": (processor_seconds() - before) / ranks,
        "checkpoint_seconds": seconds_to_save(run, rows),
        "plain_write_seconds": plain_write,
        "checkpoint_mb": len(checkpoint) / 2**20,
        "host_memory_mb": rows[-1]["host_memory_mb"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a data set with pairs")
    parser.add_argument("--config", type=Path, default=ROOT / "configs/paper.yaml")
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2, 4, 8, 16])
    parser.add_argument("--folder", type=Path, help="on the file system that is to be timed")
    arguments = parser.parse_args()
    for ranks in arguments.ranks:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            figures = measure(arguments.config, arguments.data, Path(folder), ranks)
        print(json.dumps({name: round(value, 3) for name, value in figures.items()}), flush=True)


if __name__ == "__main__":
    main()
