"""The command line."""

import argparse
import os
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, cast

import torch

from peer.jobs import CHUNK_NODES, EMBEDDING_TASKS, FORMS, resolve_form
from peer.products import LIBRARIES
from peer.throughput import positive
from throughput.program import ROOT

TASKS = ["train", "scaling", "score", "largest", "f1", *EMBEDDING_TASKS]
DEFAULTS: dict[str, dict[str, object]] = {
    "cpu": {
        "tasks": ["train", "scaling", "score", "largest"],
        "precisions": ["fp32", "bf16"],
        "forms": ["batched", "compiled", "loop"],
        "peer_chunks": [1024, 4096],
        "batches": [10, 64],
        "train_pairs": 128,
        "warm_up": 1,
        "score_fragments": 32,
        "race_pairs": 20,
        "rounds": 2,
    },
    "cuda": {
        "tasks": ["train", "score"],
        "precisions": ["bf16"],
        "forms": ["batched"],
        "peer_chunks": [CHUNK_NODES["cuda"]],
        "batches": [128, 512, 1024],
        "train_pairs": 12288,
        "warm_up": 4,
        "score_fragments": 400,
        "race_pairs": 1024,
        "rounds": 1,
    },
}
# For the tasks contrast and embed, whose model is far smaller.
EMBEDDING_DEFAULTS: dict[str, object] = {
    "config": ROOT / "configs/contrastive.yaml",
    "forms": ["batched", "compiled"],
    "peer_chunks": [4096, 16384],
    "batches": [64],
    "warm_up": 4,
}


@dataclass(frozen=True)
class Options:
    data: Path
    config: Path
    settings: list[str]
    model: Path | None
    json: Path | None
    device: str
    cores: list[int]
    tasks: list[str]
    precisions: list[str]  # those that can be measured
    lacks_bf16: bool
    forms: list[str]
    batches: list[int]
    scaling_batch: int
    train_pairs: int
    race_pairs: int
    peer_chunks: list[int]
    warm_up: int
    score_split: str
    score_fragments: int
    loop_pairs: int
    f1_pairs: int
    train_fragments: int
    embed_fragments: int
    peer_library: str | None
    rounds: int
    seed: int

    @property
    def embeds(self) -> bool:
        return self.tasks[0] in EMBEDDING_TASKS


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m throughput",
        description="Runs magnet and the PyTorch peer in turn on the same pairs, model and cores. "
        "benchmarks/peer/README.md gives the method.",
    )
    add = parser.add_argument

    def by_device(flag: str, dest: str, text: str, **more: Any) -> None:
        cpu, cuda = (DEFAULTS[device][dest] for device in ("cpu", "cuda"))
        own = f"; for contrast and embed {small}" if (small := EMBEDDING_DEFAULTS.get(dest)) else ""
        add(flag, dest=dest, help=f"{text} (default {cpu}; with cuda {cuda}{own})", **more)

    def size(flag: str, default: int, text: str) -> None:
        add(flag, type=positive, default=default, metavar="N", help=f"{text} (default {default})")

    add("data", type=Path, help="a preprocessed data set, or a source to preprocess")
    add("--config", type=Path, help="default paper.yaml; for contrast and embed contrastive.yaml")
    add("--set", dest="settings", nargs="+", default=[], metavar="KEY=VALUE", help="of the config")
    add("--model", type=Path, help="a trained model or run: adds the task f1")
    add("--json", type=Path, metavar="FILE", help="also write every figure here")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    size("--cores", 2, "CPU cores to use, from the first allowed one")
    by_device("--tasks", "tasks", "tables", nargs="+", choices=TASKS)
    by_device("--precision", "precisions", "of magnet", nargs="+", choices=["fp32", "bf16"])
    add("--force-bf16", action="store_true", help="run bf16 even where the CPU only emulates it")
    by_device("--forms", "forms", "of the peer", nargs="+", choices=FORMS)
    by_device("--batch", "batches", "global batches", nargs="+", type=positive, metavar="N")
    size("--scaling-batch", 64, "the global batch of the task scaling")
    by_device("--train-pairs", "train_pairs", "timed in each run", type=positive, metavar="N")
    by_device(
        "--peer-chunks",
        "peer_chunks",
        "nodes at once in the batched peer, for each thread",
        nargs="+",
        type=positive,
        metavar="N",
    )
    add("--peer-library", choices=LIBRARIES, help="for fp32 on a CPU (default the faster one)")
    by_device("--race-pairs", "race_pairs", "that choose a variant", type=positive, metavar="N")
    by_device("--rounds", "rounds", "of magnet and the peer in turn", type=positive, metavar="N")
    by_device("--warm-up", "warm_up", "steps before the clock starts", type=positive, metavar="N")
    add("--score-split", default="test")
    by_device(
        "--score-fragments",
        "score_fragments",
        "all pairs among at most this many are scored",
        type=positive,
        metavar="N",
    )
    size("--loop-pairs", 48, "the sample of them on which the per-pair loop is timed")
    size("--f1-pairs", 4000, "at most this many pairs of the scoring split give F1")
    size("--train-fragments", 2048, "timed in each run of the task contrast")
    size("--embed-fragments", 2048, "at most this many of the scoring split are embedded")
    add("--seed", type=int, default=1, help="of the order of training pairs and of the samples")
    return parser


def has_bf16(device: str) -> bool:
    if device == "cuda":
        return torch.cuda.get_device_capability()[0] >= 8
    return "avx512_bf16" in Path("/proc/cpuinfo").read_text()


def parse_options() -> Options:
    parser = make_parser()
    args = parser.parse_args()
    if args.model and args.tasks is None:
        args.tasks = [*cast(list[str], DEFAULTS[args.device]["tasks"]), "f1"]
    defaults = {"config": ROOT / "configs/paper.yaml"} | DEFAULTS[args.device]
    if set(args.tasks or ()) & set(EMBEDDING_TASKS):
        defaults |= EMBEDDING_DEFAULTS
        if set(args.tasks) - set(EMBEDDING_TASKS):
            parser.error("contrast and embed have a model of their own: run other tasks apart")
        if args.device != "cpu" or set(args.forms or ()) - {"batched", "compiled"}:
            parser.error("contrast and embed run only on a CPU, in the forms batched and compiled")
    for name, default in defaults.items():
        if getattr(args, name) is None:
            setattr(args, name, default)

    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("--device cuda: this PyTorch sees no GPU")
    if "f1" in args.tasks and not args.model:
        parser.error("the task f1 needs --model")
    if args.model and not args.model.exists():
        parser.error(f"--model: there is no {args.model}")
    if args.json and not args.json.absolute().parent.is_dir():
        parser.error(f"--json: the folder of {args.json} does not exist")
    if args.score_fragments < 3:
        parser.error("--score-fragments must be at least 3")

    args.cores = sorted(os.sched_getaffinity(0))[: args.cores]
    args.lacks_bf16 = not (vars(args).pop("force_bf16") or has_bf16(args.device))
    args.precisions = [p for p in args.precisions if p == "fp32" or not args.lacks_bf16]
    if not args.precisions:
        parser.error("bf16 is not measured: this hardware has none (--force-bf16 emulates it)")
    try:
        for form, precision in product(args.forms, args.precisions):
            resolve_form(form, args.device, precision)
    except ValueError as error:
        parser.error(str(error))
    return Options(**vars(args))
