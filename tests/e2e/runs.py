"""Short training runs, and what they leave behind."""

import json
import shutil

from program import ROOT, Job, magnet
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
    return (
        "train",
        ROOT / "tests/e2e/config.yaml",
        f"data={data}",
        f"out={run}",
        *SMALL,
        *settings,
    )


def train(data, run, *settings, ranks=None, status=0):
    return magnet(*train_arguments(data, run, *settings), ranks=ranks, status=status)


def endless_job(data, run, *settings, ranks=None):
    return Job(*train_arguments(data, run, "train.max_steps=1000000000", *settings), ranks=ranks)


def steps_logged(run, name="metrics.jsonl"):
    path = run / name
    return path.read_text().count("\n") if path.exists() else 0


def checkpoint_steps(run):
    return sorted(int(path.stem[5:]) for path in run.glob("checkpoints/*.safetensors"))


def checkpoint_path(run, step):
    return run / f"checkpoints/step-{step:09}.safetensors"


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


def preprocess_with(folder, **splits):
    """The bundled fragments with the given rows of each split's file, and no other split."""
    source = folder / "source"
    shutil.copytree(ROOT / "examples/corpus/fragments", source / "fragments")
    for name, chosen in splits.items():
        header, *lines = (ROOT / f"examples/corpus/{name}.csv").read_text().splitlines()
        (source / f"{name}.csv").write_text("\n".join([header, *lines[chosen]]))
    magnet("preprocess", source, "--out", folder / "data")
    return folder / "data"


def printed_types(text):
    """The clones and the found ones of each type, from the table in `text`."""
    cells = (line.split() for line in text.partition("type     clones")[2].splitlines()[1:7])
    return {row[0]: row[1:3] for row in cells}
