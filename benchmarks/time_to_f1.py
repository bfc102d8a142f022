"""Trains a config once for each set of overrides, and prints when validation first reaches an F1.

    python -m time_to_f1 configs/reduced.yaml DATA --f1 0.9 0.95 --set eval.every_steps=50 \\
        --trial train.sampler=random --trial train.sampler=block train.block_fragments=16

A trial whose first word is a YAML file trains that config instead.

Wall seconds run from the launch, and include validation and saving. Training seconds are magnet's
own count of its steps. Both are only as fine as `eval.every_steps`. A run is ended once it has
reached the highest F1, or after --most-seconds.
"""

import argparse
import json
import math
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from peer.processor import processor_name
from throughput import program
from throughput.tables import table

POLL_SECONDS = 0.1

type Row = dict[str, Any]


def validations(
    words: list[object], ranks: int, run: Path, goal: float, most_seconds: float
) -> list[Row]:
    """The rows of validation.jsonl, each with the `wall_seconds` at which it appeared."""
    command = program.command(["train", *words, f"out={run}", "eval.final_splits="], ranks)
    rows: list[Row] = []
    start = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    try:
        while True:
            status = process.poll()
            new = program.rows_of(run / "validation.jsonl")[len(rows) :]
            rows += [row | {"wall_seconds": time.perf_counter() - start} for row in new]
            if any(row["f1"] >= goal for row in new) or (status == 0 and rows):
                return rows
            if (seconds := time.perf_counter() - start) > most_seconds:
                steps = [row["step"] for row in program.rows_of(run / "metrics.jsonl")]
                return [*rows, {"f1": 0, "step": max(steps, default=0), "wall_seconds": seconds}]
            if status is not None:
                reason = f"ended with {status}" if status else "never validated"
                raise SystemExit(f"error: {' '.join(command)} {reason}")
            time.sleep(POLL_SECONDS)
    finally:
        process.terminate()
        process.wait()


def outcome(trial: list[str], rows: list[Row], goal: float) -> Row:
    """The first validation that reached the goal, or else the last, with the best F1."""
    row = next((row for row in rows if row["f1"] >= goal), None)
    reached = row is not None
    row = row or rows[-1] | {"f1": max(row["f1"] for row in rows)}
    facts = {name: row.get(name) for name in ("f1", "step", "seconds", "wall_seconds")}
    return {"trial": " ".join(trial), "goal": goal, "reached": reached} | facts


def cells(result: Row) -> dict[str, str]:
    beyond = "" if result["reached"] else "over "
    seconds = result["seconds"]
    return {
        "Overrides": result["trial"] or "none",
        "Goal": f"{result['goal']:g}",
        "Best F1": f"{result['f1']:.3f}" if result["f1"] else "",
        "Steps": f"{beyond}{result['step']:,}",
        "Training seconds": "" if seconds is None else f"{beyond}{seconds:,.1f}",
        "Wall seconds": f"{beyond}{result['wall_seconds']:,.1f}",
    }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("config", type=Path)
    add("data", type=Path, help="a preprocessed data set, or a source to preprocess")
    add("--f1", type=float, nargs="+", required=True, help="one goal or several, from 0 to 1")
    add("--set", dest="settings", nargs="+", default=[], metavar="KEY=VALUE", help="of every trial")
    add("--trial", nargs="*", action="append", metavar="KEY=VALUE", help="repeat it for each run")
    add("--ranks", type=int, default=1)
    add("--most-seconds", type=float, default=math.inf, help="of each trial, from its launch")
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    args = parser.parse_args()
    if not all(0 <= goal <= 1 for goal in args.f1):
        parser.error("--f1 runs from 0 to 1")
    if args.json and not args.json.absolute().parent.is_dir():
        parser.error(f"--json: the folder of {args.json} does not exist")
    return args


def main() -> None:
    args = parse_arguments()
    results: list[Row] = []
    with tempfile.TemporaryDirectory() as name:
        data = program.preprocessed(args.data, Path(name, "data"))
        try:
            for number, trial in enumerate(args.trial or [[]]):
                config, *own = (
                    trial if trial and trial[0].endswith(".yaml") else [args.config, *trial]
                )
                words = [config, f"data={data}", *args.settings, *own]
                rows = validations(
                    words, args.ranks, Path(name, str(number)), max(args.f1), args.most_seconds
                )
                results += [outcome(trial, rows, goal) for goal in sorted(args.f1)]
        finally:  # a trial that fails must not cost the earlier ones
            print(f"On {processor_name()}, with {args.ranks} rank(s).")
            print(table([cells(result) for result in results]))
            if args.json:
                args.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
