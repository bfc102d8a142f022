"""Runs the chosen tasks, and prints each one's table as it ends."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from throughput import machine, report
from throughput.bench import Bench
from throughput.options import Options, parse_options
from throughput.tasks import accuracy, contrast, embedding, largest, scaling, scoring, training

TASKS = {
    "train": training.run,
    "scaling": scaling.run,
    "score": scoring.run,
    "largest": largest.run,
    "f1": accuracy.run,
    "contrast": contrast.run,
    "embed": embedding.run,
}


def run(options: Options, folder: Path) -> None:
    if options.device == "cpu":
        # Every process that starts from here inherits the cores.
        os.sched_setaffinity(0, options.cores)
    facts = machine.measure(options)
    print(report.heading(options, facts), flush=True)
    bench = Bench(options, facts, folder)
    if not bench.peer_forms:
        raise ValueError("no form of the peer is left to run: add batched to --forms")

    record: dict[str, Any] = {"options": vars(options), "machine": vars(facts), "tasks": {}}
    for name in options.tasks:
        section = TASKS[name](bench)
        print(report.as_text(section, facts), flush=True)
        record["tasks"][name] = report.as_json(section, facts)
        # After each task, so that a failure loses none of the earlier ones.
        if options.json:
            options.json.write_text(json.dumps(record, indent=1, default=str) + "\n")


def main() -> None:
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory() as folder:
            run(options, Path(folder))
    except (OSError, ValueError) as error:
        raise SystemExit(f"error: {error}") from error


if __name__ == "__main__":
    main()
