"""Short training runs, and what they leave behind."""

import json

from program import ROOT, magnet
from safetensors.numpy import load_file

SMALL = (
    "model.width=16",
    "model.heads=2",
    "model.head_size=8",
    "model.ffn_width=24",
    "schedule.warmup_steps=5",
    "train.batch_size=8",
    "train.max_steps=20",
    "train.log_every=1",
    "train.precision=fp32",
    "train.device=cpu",
    "train.threads=1",
)


def train_arguments(data, run, *settings):
    return ("train", ROOT / "configs/fast.yaml", f"data={data}", f"out={run}", *SMALL, *settings)


def train(data, run, *settings, ranks=None, status=0):
    return magnet(*train_arguments(data, run, *settings), ranks=ranks, status=status)


def rows(run, name="metrics.jsonl"):
    return [json.loads(line) for line in (run / name).read_text().splitlines()]


def losses(run):
    return [row["loss"] for row in rows(run)]


def last_checkpoint(run):
    return load_file(max((run / "checkpoints").glob("*.safetensors")))


def scores(model, data, folder, *options, ranks=None):
    path = folder / "scores.tsv"
    magnet("eval", model, "--data", data, "--scores", path, *options, ranks=ranks)
    return [float(line.split("\t")[2]) for line in path.read_text().splitlines()]
