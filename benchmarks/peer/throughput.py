"""Measures how many pairs a second the peer trains on or scores, and prints one JSON object."""

import argparse
import json
import resource
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from peer.attention import ATTENTIONS
from peer.batched import Batched
from peer.features import Featuriser
from peer.form import Form
from peer.loop import Loop
from peer.model_file import ModelFile
from peer.network import Magnet
from peer.shards import Dataset, Pairs
from peer.training import Loss, Trainer, autocast

# A CPU wants small activations. At the size of the paper, a node keeps 42 kB for the backward pass
# in fp32, so a chunk takes about half of an 80 GB GPU.
CHUNK_NODES = {"cpu": 4096, "cuda": 800_000}
CLIP_NORM = 1.0

# Does the work that is timed, and returns the scores.
type Job = Callable[[], Tensor]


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
    forms = ["loop", "batched", *ATTENTIONS]
    add("--form", choices=forms, default="batched", help="batched picks an attention by device")
    add("--task", choices=["train", "score"], default="train")
    add("--batch", type=positive, default=32, help="pairs a step")
    add("--steps", type=positive, default=10, help="timed training steps")
    add("--warm-up", type=positive, default=2, help="batches before the clock starts")
    add("--pairs", type=positive, help="score this many random pairs instead of the whole split")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--precision", choices=["fp32", "bf16"], default="fp32")
    add("--threads", type=positive)
    add("--chunk-nodes", type=positive, help="nodes in the network at once; bounds memory")
    add("--seed", type=int, default=1)
    args = parser.parse_args()

    has_flash = (args.device, args.precision) == ("cuda", "bf16")
    if args.form == "batched":
        args.form = "unpadded" if args.device == "cpu" else "varlen" if has_flash else "padded"
    if args.form == "varlen" and not has_flash:
        parser.error("--form varlen needs --device cuda --precision bf16")
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("--device cuda: this PyTorch sees no GPU")
    args.chunk_nodes = args.chunk_nodes or CHUNK_NODES[args.device]
    return args


def draw(pairs: Pairs, count: int, random: np.random.Generator) -> Pairs:
    return pairs[random.choice(len(pairs), count, replace=count > len(pairs))]


def training_job(trainer: Trainer, form: Form, pairs: Pairs, batch: int) -> Job:
    model = trainer.model
    batches = [pairs[first : first + batch] for first in range(0, len(pairs), batch)]
    steps = [
        (form.for_training(part.sides), torch.from_numpy(part.clones).to(model.device, model.dtype))
        for part in batches
    ]
    return lambda: torch.cat([trainer.step(scorers, clones) for scorers, clones in steps])


def scoring_job(model: Magnet, form: Form, pairs: Pairs, batch: int, bf16: bool) -> Job:
    scorer = form.for_scoring(pairs.sides, batch)

    def job() -> Tensor:
        with torch.no_grad(), autocast(model, bf16):
            return scorer()

    return job


def prepare_jobs(args: argparse.Namespace) -> list[Job]:
    """The warm-up and the timed job, with all their input on the device."""
    file, data = ModelFile.read(args.model), Dataset(args.data)
    pairs, fragments = data.pairs(args.split), Featuriser(file, data)
    model = Magnet(file).to(args.device).train(args.task == "train")
    form: Form = Loop(model, fragments)
    if args.form != "loop":
        form = Batched(model, fragments, ATTENTIONS[args.form], args.chunk_nodes)

    bf16 = args.precision == "bf16"
    random = np.random.default_rng(args.seed)
    warm_up = draw(pairs, args.warm_up * args.batch, random)
    if args.task == "score":
        timed = draw(pairs, args.pairs, random) if args.pairs else pairs
        return [scoring_job(model, form, part, args.batch, bf16) for part in (warm_up, timed)]
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-4, fused=True)
    trainer = Trainer(model, optimizer, Loss(), CLIP_NORM, bf16)
    timed = draw(pairs, args.steps * args.batch, random)
    return [training_job(trainer, form, part, args.batch) for part in (warm_up, timed)]


def main() -> None:
    args = parse_arguments()
    torch.manual_seed(args.seed)
    if args.threads:
        torch.set_num_threads(args.threads)
    # cuDNN builds a plan for each new shape, and here hardly any shape recurs.
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        warm_up, timed = prepare_jobs(args)
    except (OSError, ValueError) as error:
        raise SystemExit(f"error: {error}") from error

    # Fetching the scores waits for the device.
    warm_up().cpu()
    start = time.perf_counter()
    scores = timed().cpu()
    seconds = time.perf_counter() - start

    on_gpu = args.device == "cuda"
    settings = ("task", "form", "device", "precision", "batch", "chunk_nodes")
    result = {name: getattr(args, name) for name in settings} | {
        "threads": torch.get_num_threads(),
        "torch": torch.__version__,
        "pairs": len(scores),
        "seconds": seconds,
        "pairs_per_second": len(scores) / seconds,
        "mean_score": scores.mean().item(),
        "peak_host_bytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
        "peak_device_bytes": torch.cuda.max_memory_allocated() if on_gpu else None,
    }
    print(json.dumps(result, allow_nan=False))


if __name__ == "__main__":
    main()
