"""Times the peer on given pairs, alone or as one rank of several."""

import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, distributed

from peer.attention import ATTENTIONS
from peer.balance import deal
from peer.batched import Batched
from peer.features import Fragments, node_counts
from peer.form import Form
from peer.loop import Loop
from peer.model_file import ModelFile
from peer.network import Magnet
from peer.parallel import ParallelTrainer
from peer.shards import Pairs
from peer.training import Loss, Trainer, autocast

FORMS = ["loop", "batched", *ATTENTIONS]
# On a CPU, which wants small activations, this is for each thread. At the paper's size a node keeps
# 42 kB for the backward pass in fp32, so a chunk takes about half of an 80 GB GPU.
CHUNK_NODES = {"cpu": 1024, "cuda": 800_000}
# CUDA's attention takes at most 65,535 graphs a call, and a pair has six.
SCORING_BATCH = 8192

# Does work whose input is already on the device, and returns the scores.
type Step = Callable[[], Tensor]


@dataclass(frozen=True)
class Job:
    task: str  # train or score
    model: Path
    fragments: Fragments
    warm_up: list[Pairs]
    timed: list[Pairs]  # each is a training step, or is scored as a whole
    form: str = "batched"
    device: str = "cpu"
    precision: str = "fp32"
    chunk_nodes: int | None = None


@dataclass(frozen=True)
class Timing:
    """Of one rank."""

    pairs: int
    score_sum: float
    seconds: float  # until all ranks had finished
    step_ends: list[float]  # on the host's clock, which a GPU may lag
    peak_host_bytes: int
    peak_device_bytes: int | None


def resolve_form(form: str, device: str, precision: str) -> str:
    has_flash = (device, precision) == ("cuda", "bf16")
    if form == "varlen" and not has_flash:
        raise ValueError("the form varlen needs --device cuda --precision bf16")
    if form != "batched":
        return form
    return "unpadded" if device == "cpu" else "varlen" if has_flash else "padded"


def own_share(pairs: Pairs, fragments: Fragments) -> Pairs:
    if not distributed.is_initialized():
        return pairs
    nodes = np.array(
        [[node_counts(fragments[side]) for side in pair] for pair in pairs.sides.tolist()]
    )
    return pairs[deal(nodes, distributed.get_world_size())[distributed.get_rank()]]


def training_steps(
    trainer: Trainer, form: Form, fragments: Fragments, batches: list[Pairs]
) -> list[Step]:
    parallel = ParallelTrainer(trainer) if distributed.is_initialized() else None

    def prepare(batch: Pairs) -> Step:
        share = own_share(batch, fragments)
        scorers = form.for_training(share.sides) if len(share) else []
        clones = torch.from_numpy(share.clones).to(trainer.model.device, trainer.model.dtype)
        if parallel:
            return partial(parallel.step, scorers, clones, len(batch))
        return partial(trainer.step, scorers, clones)

    return [prepare(batch) for batch in batches]


def scoring_step(model: Magnet, form: Form, share: Pairs, bf16: bool) -> Step:
    if not len(share):
        return partial(torch.empty, 0, device=model.device)
    scorer = form.for_scoring(share.sides, SCORING_BATCH)

    def step() -> Tensor:
        with torch.no_grad(), autocast(model, bf16):
            return scorer()

    return step


def prepare_steps(job: Job) -> list[Step]:
    model = Magnet(ModelFile.read(job.model)).to(job.device).train(job.task == "train")
    name = resolve_form(job.form, job.device, job.precision)
    form: Form = Loop(model, job.fragments)
    if name != "loop":
        threads = torch.get_num_threads() if job.device == "cpu" else 1
        chunk_nodes = threads * (job.chunk_nodes or CHUNK_NODES[job.device])
        form = Batched(model, job.fragments, ATTENTIONS[name], chunk_nodes)

    bf16, batches = job.precision == "bf16", job.warm_up + job.timed
    if job.task == "score":
        return [scoring_step(model, form, own_share(b, job.fragments), bf16) for b in batches]
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-4, fused=True)
    return training_steps(
        Trainer(model, optimizer, Loss(), bf16=bf16), form, job.fragments, batches
    )


def wait_for_all(device: str) -> None:
    if device == "cuda":
        torch.cuda.synchronize()
    if distributed.is_initialized():
        distributed.barrier()


def measure(job: Job) -> Timing:
    on_gpu = job.device == "cuda"
    if on_gpu:
        # cuDNN builds a plan for each new shape, and here hardly any shape recurs.
        torch.backends.cuda.enable_cudnn_sdp(False)
        torch.cuda.reset_peak_memory_stats()
    steps = prepare_steps(job)
    for step in steps[: len(job.warm_up)]:
        step()

    wait_for_all(job.device)
    start = time.perf_counter()
    parts, step_ends = [], []
    for step in steps[len(job.warm_up) :]:
        parts.append(step())
        step_ends.append(time.perf_counter() - start)
    wait_for_all(job.device)
    seconds = time.perf_counter() - start

    scores = torch.cat(parts)
    return Timing(
        pairs=len(scores),
        score_sum=scores.double().sum().item(),
        seconds=seconds,
        step_ends=step_ends,
        peak_host_bytes=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
        peak_device_bytes=torch.cuda.max_memory_reserved() if on_gpu else None,
    )
