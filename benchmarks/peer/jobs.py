"""Describes a job for the peer, and prepares its steps, alone or as one rank of several."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, distributed

from peer.arrays import Indices
from peer.attention import ATTENTIONS
from peer.balance import deal, deal_by_cost
from peer.batched import Batched
from peer.contrast import ANY_ENCODER, Embedder
from peer.contrast_step import ContrastTrainer, loss_of
from peer.features import Fragments, node_counts
from peer.form import Form, Scorer
from peer.loop import Loop
from peer.model_file import ModelFile
from peer.network import Encoder, Magnet
from peer.parallel import ParallelTrainer
from peer.shards import Members, Pairs
from peer.training import Loss, Trainer, autocast
from peer.tuned import Tuned, Tuning

FORMS = ["loop", "batched", "compiled", *ATTENTIONS]
TUNED_FORMS = ("tuned", "compiled")
EMBEDDING_TASKS = ("contrast", "embed")
# On a CPU, which wants small activations, this is for each thread. At the paper's size a node keeps
# 42 kB for the backward pass in fp32, so a chunk takes about half of an 80 GB GPU.
CHUNK_NODES = {"cpu": 1024, "cuda": 800_000}
# CUDA's attention takes at most 65,535 graphs a call, and a pair has six.
SCORING_BATCH = 8192
# An embedding with more weights than this gets a sparse gradient, to add up and to exchange.
LARGE_TABLE = 1 << 20

# Does work whose input is already on the device, and returns a number for each pair or fragment.
type Step = Callable[[], Tensor]
type Batches = Sequence[Pairs] | Sequence[Members]


@dataclass(frozen=True)
class Job:
    task: str  # train, score, contrast, or embed, which scores pairs by their embeddings
    model: Path
    fragments: Fragments
    warm_up: Batches
    timed: Batches  # each is a training step, or is scored as a whole
    form: str = "batched"
    device: str = "cpu"
    precision: str = "fp32"
    chunk_nodes: int | None = None
    library: str = "MKL"
    bf16_attention: bool = False
    loss: Mapping[str, Any] = field(default_factory=dict)  # of the task contrast


def resolve_form(form: str, device: str, precision: str) -> str:
    has_flash = (device, precision) == ("cuda", "bf16")
    if form == "varlen" and not has_flash:
        raise ValueError("the form varlen needs --device cuda --precision bf16")
    if form == "compiled" and device != "cpu":
        raise ValueError("the form compiled needs --device cpu")
    if form != "batched":
        return form
    return "tuned" if device == "cpu" else "varlen" if has_flash else "padded"


def own_places(fragments: Fragments, items: Indices) -> Indices:
    """This rank's places among `items`, [items, fragments of each], which cost by their nodes."""
    if not distributed.is_initialized():
        return np.arange(len(items))
    costs = np.array([sum(node_counts(fragments[i]).sum() for i in row) for row in items.tolist()])
    return deal_by_cost(costs, distributed.get_world_size())[distributed.get_rank()]


def own_share(pairs: Pairs, fragments: Fragments) -> Pairs:
    if not distributed.is_initialized():
        return pairs
    nodes = np.array(
        [[node_counts(fragments[side]) for side in pair] for pair in pairs.sides.tolist()]
    )
    return pairs[deal(nodes, distributed.get_world_size())[distributed.get_rank()]]


def training_steps(
    trainer: Trainer, form: Form, fragments: Fragments, batches: Sequence[Pairs]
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


def contrast_steps(
    trainer: ContrastTrainer, form: Tuned, fragments: Fragments, batches: Sequence[Members]
) -> list[Step]:
    def prepare(batch: Members) -> Step:
        places = own_places(fragments, batch.fragments[:, None])
        embed = form.for_embedding(batch.fragments[places]) if len(places) else None
        return partial(trainer.step, embed, *map(torch.from_numpy, (places, batch.classes)))

    return [prepare(batch) for batch in batches]


def scoring_step(model: Encoder, form: Form, share: Pairs, bf16: bool) -> Step:
    if not len(share):
        return partial(torch.empty, 0, device=model.device)
    scorer = form.for_scoring(share.sides, SCORING_BATCH)

    def step() -> Tensor:
        with torch.no_grad(), autocast(model, bf16):
            return scorer()

    return step


def make_form(job: Job, model: Magnet | Embedder) -> Form:
    name = resolve_form(job.form, job.device, job.precision)
    threads = torch.get_num_threads() if job.device == "cpu" else 1
    chunk_nodes = threads * (job.chunk_nodes or CHUNK_NODES[job.device])
    if name in TUNED_FORMS:
        model.embedding.sparse = model.embedding.weight.numel() > LARGE_TABLE
        compiles, bf16 = name == "compiled", job.precision == "bf16"
        tuning = Tuning(chunk_nodes, job.library, compiles, bf16, job.bf16_attention)
        return Tuned(model, job.fragments, tuning)
    assert isinstance(model, Magnet)
    if name == "loop":
        return Loop(model, job.fragments)
    return Batched(model, job.fragments, ATTENTIONS[name], chunk_nodes)


def steps_of(job: Job, model: Magnet | Embedder, form: Form) -> list[Step]:
    bf16, batches = job.precision == "bf16", [*job.warm_up, *job.timed]
    pairs = cast(list[Pairs], batches)
    if job.task == "score":
        return [scoring_step(model, form, own_share(b, job.fragments), bf16) for b in pairs]
    if job.task == "embed":
        shares = (b[own_places(job.fragments, b.sides)] for b in pairs)
        return [scoring_step(model, form, share, bf16) for share in shares]
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-4, fused=True)
    if job.task == "train":
        trainer = Trainer(model, optimizer, Loss(), bf16=bf16)
        return training_steps(trainer, form, job.fragments, pairs)
    assert isinstance(model, Embedder) and isinstance(form, Tuned)
    contrast = ContrastTrainer(model, optimizer, loss_of(job.loss), bf16)
    return contrast_steps(contrast, form, job.fragments, cast(list[Members], batches))


def warm_steps(job: Job) -> list[Step]:
    """Does all that comes before the clock starts, and returns the steps that are timed."""
    trains = job.task in ("train", "contrast")
    model: Magnet | Embedder
    if job.task in EMBEDDING_TASKS:
        model = Embedder(ModelFile.read(job.model, ANY_ENCODER))
    else:
        model = Magnet(ModelFile.read(job.model))
    form = make_form(job, model.to(job.device).train(trains))
    steps = steps_of(job, model, form)

    def rehearse(scorer: Scorer) -> None:
        with torch.set_grad_enabled(trains), autocast(model, job.precision == "bf16"):
            result = scorer()
        if trains:
            torch.autograd.backward(result.sum())

    if isinstance(form, Tuned):
        form.rehearse(rehearse)
    for step in steps[: len(job.warm_up)]:
        step()
    return steps[len(job.warm_up) :]
