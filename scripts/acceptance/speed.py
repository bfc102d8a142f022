"""Stages that time magnet at the paper's size. A missed aim is recorded, and fails nothing."""

import json
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from .machine import ROOT
from .runner import Failed, Skipped, Stage
from .subject import CORPUS, NO_EVALUATION, PAPER, Subject, require_modules, rows_of

# For one H100, on BigCloneBench.
TRAINED_AIM = 10_000
SCORED_AIM = 50_000
PEER_RATIO_AIM = 2

TRAINING_VARIANTS = {
    "defaults": [],
    "grouped_attention": ["train.group_attention=true"],
    "ungrouped_attention": ["train.group_attention=false"],
    "streamed_graphs": ["train.resident_mb=0"],
}
SCORING_VARIANTS = {
    "defaults": [],
    "grouped_attention": ["--group-attention=true"],
    "ungrouped_attention": ["--group-attention=false"],
}


@dataclass(frozen=True)
class Size:
    precision: str
    batch: int
    steps_a_row: int
    rows: int  # of metrics.jsonl; the first warms up
    scored_split: str
    peer_options: str


FULL = Size("bf16", 512, 40, 5, "train", "--device cuda --batch 128 512 1024")
REHEARSAL = Size(
    precision="fp32",
    batch=4,
    steps_a_row=2,
    rows=2,
    scored_split="test",
    peer_options="--device cpu --cores 1 --batch 4 --train-pairs 8 --score-fragments 6 "
    "--forms batched --peer-chunks 1024 --rounds 1",
)


def size_and_data(subject: Subject, stage: Stage) -> tuple[Size, Path]:
    """A rehearsal is only to try the commands, so it takes the least that will do."""
    source = (subject.on_real_gpu and subject.data) or CORPUS
    size = FULL if subject.on_real_gpu else REHEARSAL
    stage.figures.update(data=str(source), precision=size.precision)
    if source == CORPUS:
        stage.figures["note"] = "the bundled corpus is too small to fill a GPU or to judge an aim"
    return size, subject.preprocessed(stage, source)


def beside_aim(subject: Subject, stage: Stage, name: str, value: float, aim: float) -> None:
    met = value >= aim if subject.on_real_gpu and subject.data else None
    stage.figures[name] = {"value": value, "aim_on_h100": aim, "met": met}
    print(f"{name}: {value:,.2f}; the aim on an H100 is {aim:,}{subject.caveat}")


def time_training(
    subject: Subject, stage: Stage, size: Size, data: Path, run: Path, settings: list[str]
) -> dict[str, Any]:
    words = [f"data={data}", f"out={run}", *NO_EVALUATION, f"train.device={subject.device}"]
    words += [f"train.precision={size.precision}", f"train.batch_size={size.batch}"]
    words += [f"train.log_every={size.steps_a_row}"]
    words += [f"train.max_steps={size.steps_a_row * size.rows}"]
    subject.magnet(stage, "train", PAPER, *words, *settings)
    rows = rows_of(run / "metrics.jsonl")[1:]
    if any(row["skipped_steps"] for row in rows):
        raise Failed("some steps were not finite")
    seconds = sum(row["pairs"] / row["pairs_per_second"] for row in rows)
    return {
        "pairs_per_second": sum(row["pairs"] for row in rows) / seconds,
        "data_wait_share": fmean(row["data_wait_share"] for row in rows),
        "seconds_a_step": {p: fmean(row["seconds"][p] for row in rows) for p in rows[0]["seconds"]},
        "last_loss": rows[-1]["loss"],
    }


def time_scoring(
    subject: Subject, stage: Stage, size: Size, data: Path, model: Path, options: list[str]
) -> dict[str, Any]:
    # Choosing the threshold comes first, and warms the device up.
    words = ["--data", data, "--split", size.scored_split, "--tune-on", "valid", "--brief"]
    words += ["--device", subject.device, "--precision", size.precision]
    log = subject.magnet(stage, "eval", model, *words, *options).log
    pairs, rate = re.findall(r"scored (\d+) pairs at ([\d.]+) pairs/s", log)[-1]
    return {"pairs_per_second": float(rate), "pairs": int(pairs)}


def speed(subject: Subject, stage: Stage) -> None:
    size, data = size_and_data(subject, stage)
    folder = subject.fresh_folder("speed")
    trained: dict[str, dict[str, Any]] = {}
    scored: dict[str, dict[str, Any]] = {}
    stage.figures.update(batch=size.batch, training=trained, scoring=scored)

    for name, settings in TRAINING_VARIANTS.items():
        with stage.part(f"training, {name}"):
            trained[name] = time_training(subject, stage, size, data, folder / name, settings)
    for name, options in SCORING_VARIANTS.items() if trained else ():
        with stage.part(f"scoring, {name}"):
            model = folder / next(iter(trained))
            scored[name] = time_scoring(subject, stage, size, data, model, options)

    for task, timings, aim in (("trained", trained, TRAINED_AIM), ("scored", scored, SCORED_AIM)):
        rates = {name: timing["pairs_per_second"] for name, timing in timings.items()}
        for name, rate in rates.items():
            print(f"{task}, {name}: {rate:,.1f} pairs/s{subject.caveat}")
        if "defaults" in rates:
            beside_aim(subject, stage, f"{task}_pairs_per_second", rates["defaults"], aim)


def peer(subject: Subject, stage: Stage) -> None:
    if sys.version_info < (3, 12):  # noqa: UP036 (only the peer needs it)
        raise Skipped("the peer needs Python 3.12")
    require_modules("torch", "torch_geometric", "numpy", "safetensors", "h5py", "xxhash")
    size, data = size_and_data(subject, stage)
    report = subject.work / "throughput.json"
    report.unlink(missing_ok=True)
    paths = os.pathsep.join([str(ROOT / "benchmarks"), os.environ["PYTHONPATH"]])
    options = [*size.peer_options.split(), "--precision", size.precision, "--json", report]
    options += ["--tasks", "train", "score", "--score-split", "train"]
    with stage.part("the benchmark"):
        env = {"PYTHONPATH": paths, "MAGNET_BUILD": subject.build}
        print(stage.run(sys.executable, "-m", "throughput", data, *options, env=env).output)

    # The benchmark writes after each task, so a failure may leave the first.
    tasks = json.loads(report.read_bytes())["tasks"] if report.exists() else {}
    stage.figures["benchmark"] = tasks
    for task, label, aim in (("train", "trained", TRAINED_AIM), ("score", "scored", SCORED_AIM)):
        if task not in tasks:
            continue
        rates = [(r["contender"], r["pairs_per_second"]) for r in tasks[task]["results"]]
        ours = max(rate for contender, rate in rates if contender == "magnet")
        theirs = max(rate for contender, rate in rates if contender != "magnet")
        beside_aim(subject, stage, f"{label}_pairs_per_second", ours, aim)
        beside_aim(subject, stage, f"{label}_times_the_peer", ours / theirs, PEER_RATIO_AIM)
