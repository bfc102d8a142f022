"""Measures how many pairs a second the peer trains on or scores, and prints one JSON object."""

import argparse
import json
from pathlib import Path

import numpy as np
import torch

from peer.compiling import compiler_fault
from peer.features import Featuriser
from peer.jobs import CHUNK_NODES, FORMS, TUNED_FORMS, Job, resolve_form
from peer.model_file import ModelFile
from peer.processor import processor_name
from peer.products import LIBRARIES, fastest_library, library_rates
from peer.shards import Dataset, Pairs
from peer.timing import measure


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m peer.throughput", description=__doc__)
    add = parser.add_argument
    add("model", type=Path, help="a model.safetensors")
    add("--data", type=Path, required=True, help="a preprocessed data set")
    add("--split", default="train")
    add("--form", choices=FORMS, default="batched", help="batched picks one by device")
    add("--task", choices=["train", "score"], default="train")
    add("--batch", type=positive, default=32, help="pairs a step")
    add("--steps", type=positive, default=10, help="timed training steps")
    add("--warm-up", type=positive, default=2, help="batches before the clock starts")
    add("--pairs", type=positive, help="score this many random pairs instead of the whole split")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--precision", choices=["fp32", "bf16"], default="fp32")
    add("--threads", type=positive)
    add("--chunk-nodes", type=positive, help="nodes in the network at once, for each thread")
    add("--library", choices=LIBRARIES, help="for fp32 on a CPU (default the faster one)")
    add("--seed", type=int, default=1)
    args = parser.parse_args()

    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("--device cuda: this PyTorch sees no GPU")
    args.chunk_nodes = args.chunk_nodes or CHUNK_NODES[args.device]
    return args


def make_job(args: argparse.Namespace) -> Job:
    form = resolve_form(args.form, args.device, args.precision)
    if form == "compiled" and (fault := compiler_fault()):
        raise ValueError(f"torch.compile cannot run here: {fault}")
    library = args.library or (fastest_library(library_rates()) if form in TUNED_FORMS else "MKL")
    data = Dataset(args.data)
    pairs, random = data.pairs(args.split), np.random.default_rng(args.seed)

    def draw(count: int) -> Pairs:
        return pairs[random.choice(len(pairs), count, replace=count > len(pairs))]

    warm_up = [draw(args.batch) for _ in range(args.warm_up)]
    if args.task == "train":
        timed = [draw(args.batch) for _ in range(args.steps)]
    else:
        timed = [draw(args.pairs) if args.pairs else pairs]
    fragments = Featuriser(ModelFile.read(args.model), data)
    settings = (form, args.device, args.precision, args.chunk_nodes, library)
    return Job(args.task, args.model, fragments, warm_up, timed, *settings)


def main() -> None:
    args = parse_arguments()
    torch.manual_seed(args.seed)
    if args.threads:
        torch.set_num_threads(args.threads)
    try:
        job = make_job(args)
    except (OSError, ValueError) as error:
        raise SystemExit(f"error: {error}") from error
    (timing,) = measure([job])

    settings = ("task", "form", "device", "precision", "chunk_nodes")
    result = {name: getattr(job, name) for name in settings} | {
        "batch": args.batch,
        "threads": torch.get_num_threads(),
        "library": job.library if job.device == "cpu" else None,
        "processor": processor_name(job.device),
        "compile_seconds": timing.compile_seconds,
        "torch": torch.__version__,
        "pairs": timing.count,
        "seconds": timing.seconds,
        "pairs_per_second": timing.count / timing.seconds,
        "mean_score": timing.total / timing.count,
        "peak_host_bytes": timing.peak_host_bytes,
        "peak_device_bytes": timing.peak_device_bytes,
    }
    print(json.dumps(result, allow_nan=False))


if __name__ == "__main__":
    main()
