#!/usr/bin/env python3
"""Sends the config, the curves and the results of a run to MLflow or to Weights & Biases.

It only reads the run's files, so it can stay on a login node. A second call sends what is new. For
a sweep it sends each trial. The tracker's own variables, such as MLFLOW_TRACKING_URI or WANDB_MODE,
say where everything goes.
"""

import argparse
import hashlib
import json
import sys
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

Row = dict[str, Any]
LOGS = {"train": "metrics.jsonl", "valid": "validation.jsonl"}
SECONDS_BETWEEN_LOOKS = 5


def read_rows(path: Path) -> Iterator[Row]:
    """Without the line that is being written, or one that a full disk has torn."""
    if not path.exists():
        return
    with path.open("rb") as lines:
        for line in lines:
            try:
                yield json.loads(line)
            except ValueError:
                continue


def numbers_in(row: Row, prefix: str) -> dict[str, float]:
    numbers: dict[str, float] = {}
    for key, value in row.items():
        if isinstance(value, dict) and key != "hyperparameters":
            numbers |= numbers_in(value, f"{prefix}/{key}")
        elif isinstance(value, int | float):
            numbers[f"{prefix}/{key}"] = float(value)
    return numbers


def identity(run: Path) -> str:
    """Lasts when the folder moves, and differs for a new run in the same place."""
    first_job = next(read_rows(run / "jobs.jsonl"), str(run.resolve()))
    return hashlib.sha256(json.dumps(first_job).encode()).hexdigest()[:16]


class Tracker(Protocol):
    def last_step(self, log: str) -> int:
        """Of the rows that an earlier call has sent."""

    def configure(self, hyperparameters: Row) -> None: ...

    def send(self, log: str, rows: list[Row]) -> None: ...

    def close(self, results: dict[str, float] | None) -> None:
        """`results` are None unless the run has finished."""


class Mlflow:
    def __init__(self, project: str, name: str, run_identity: str) -> None:
        from mlflow import MlflowClient

        self.client = MlflowClient()
        known = self.client.get_experiment_by_name(project)
        experiment = known.experiment_id if known else self.client.create_experiment(project)
        earlier = self.client.search_runs([experiment], f"tags.magnet_run = '{run_identity}'")
        tags = {"magnet_run": run_identity}
        run = earlier[0] if earlier else self.client.create_run(experiment, None, tags, name)
        self.id, self.earlier = run.info.run_id, run.data
        self.parameters = dict(run.data.params)

    def last_step(self, log: str) -> int:
        return int(self.earlier.metrics.get(f"{log}/step", 0))

    def configure(self, hyperparameters: Row) -> None:
        from mlflow.entities import Param, RunTag

        values = {key: str(value) for key, value in hyperparameters.items()}
        new = [Param(key, value) for key, value in values.items() if key not in self.parameters]
        self.parameters = values | self.parameters
        # MLflow never lets a parameter change, as a budget may when a run is resumed.
        changed = [RunTag(*item) for item in values.items() if item not in self.parameters.items()]
        self.client.log_batch(self.id, params=new, tags=changed)

    def send(self, log: str, rows: list[Row]) -> None:
        from mlflow.entities import Metric

        metrics = []
        for row in rows:
            when = datetime.fromisoformat(row["time"]).timestamp() if "time" in row else time.time()
            for key, value in numbers_in(row, log).items():
                metrics.append(Metric(key, value, round(1000 * when), row["step"]))
        self.client.log_batch(self.id, metrics)

    def close(self, results: dict[str, float] | None) -> None:
        from mlflow.entities import Metric

        now, known = round(1000 * time.time()), self.earlier.metrics.items()
        news = [item for item in (results or {}).items() if item not in known]
        self.client.log_batch(self.id, [Metric(*item, now, 0) for item in news])
        self.client.update_run(self.id, "RUNNING" if results is None else "FINISHED")


class Wandb:
    def __init__(self, project: str, name: str, run_identity: str) -> None:
        import wandb

        # This machine's load and code would be taken for the job's.
        settings = wandb.Settings(x_disable_stats=True, x_disable_meta=True, console="off")
        self.run = wandb.init(
            project=project, name=name, id=run_identity, resume="allow", settings=settings
        )
        # W&B's own steps must rise, whereas the two logs are sent one after the other.
        for log in LOGS:
            self.run.define_metric(f"{log}/*", step_metric=f"{log}/step")

    def last_step(self, log: str) -> int:
        return int(self.run.summary.get(f"{log}/step", 0))

    def configure(self, hyperparameters: Row) -> None:
        self.run.config.update(hyperparameters, allow_val_change=True)

    def send(self, log: str, rows: list[Row]) -> None:
        for row in rows:
            self.run.log(numbers_in(row, log))

    def close(self, results: dict[str, float] | None) -> None:
        self.run.summary.update(results or {})
        self.run.finish()


TRACKERS: dict[str, Callable[[str, str, str], Tracker]] = {"mlflow": Mlflow, "wandb": Wandb}


def forward(run: Path, tracker: Tracker, follow: bool) -> None:
    sent = {log: tracker.last_step(log) for log in LOGS}
    results = None
    try:
        while True:
            # Before the rows, which are complete once there are results.
            if (run / "results.json").exists():
                results = numbers_in(json.loads((run / "results.json").read_text()), "final")
            for log, name in LOGS.items():
                rows = [row for row in read_rows(run / name) if row["step"] > sent[log]]
                for row in rows:
                    if "hyperparameters" in row:
                        tracker.configure(row["hyperparameters"])
                if rows:
                    tracker.send(log, rows)
                    sent[log] = rows[-1]["step"]
            if results is not None or not follow:
                return
            time.sleep(SECONDS_BETWEEN_LOOKS)
    finally:
        tracker.close(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tracker", choices=TRACKERS)
    parser.add_argument("folder", type=Path, help="of a run or a sweep")
    parser.add_argument("--project", default="magnet", help="in MLflow, the experiment")
    parser.add_argument("--follow", action="store_true", help="go on until the run has finished")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    is_sweep = (folder / "plan.json").exists()
    if is_sweep and arguments.follow:
        parser.error("--follow is for one run; call this again to send what is new in a sweep")
    folders = sorted(folder.glob("trials/*")) if is_sweep else [folder]
    runs = [run for run in folders if (run / LOGS["train"]).exists()]
    if not runs:
        parser.error(f"{arguments.folder} holds no run that has started")

    for run in runs:
        name = f"{folder.name}/{run.name}" if is_sweep else folder.name
        try:
            tracker = TRACKERS[arguments.tracker](arguments.project, name, identity(run))
        except ModuleNotFoundError as missing:
            parser.error(f"{missing}: install it with `pip install {arguments.tracker}`")
        forward(run, tracker, arguments.follow)
        print(f"sent {name}", file=sys.stderr)


if __name__ == "__main__":
    main()
