"""Times the peer."""

import gc
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from peer.jobs import Job, Timing, measure
from peer.ranks import on_ranks
from peer.shards import Pairs
from throughput.bench import Bench, announce
from throughput.results import Layout, Result


@dataclass(frozen=True)
class Variant:
    form: str
    precision: str
    layout: Layout
    chunk_nodes: int | None


@dataclass(frozen=True)
class Work:
    task: str
    warm_up: list[Pairs]
    timed: list[Pairs]
    flops: float
    batch: int | None = None
    partial: bool = False


def variants(bench: Bench) -> list[Variant]:
    return [
        Variant(form, precision, layout, chunk_nodes)
        for form in bench.options.forms
        for precision in bench.peer_precisions
        for layout in bench.layouts
        for chunk_nodes in ([None] if form == "loop" else bench.options.peer_chunks)
    ]


def measure_on_gpu(job: Job) -> Timing:
    """In this process, since a new one would spend seconds on starting CUDA."""
    timing = measure(job)
    # magnet runs next, and needs the memory.
    gc.collect()
    torch.cuda.empty_cache()
    return timing


def run(bench: Bench, work: Work, variant: Variant) -> tuple[Result, list[float]]:
    """Also returns when each timed step ended."""
    # With these fragments alone, the peer's peak memory holds no data set.
    used = np.unique(np.concatenate([part.sides for part in work.warm_up + work.timed]))
    job = Job(
        task=work.task,
        model=bench.model,
        fragments={index: bench.featuriser[index] for index in used.tolist()},
        warm_up=work.warm_up,
        timed=work.timed,
        form=variant.form,
        device=bench.options.device,
        precision=variant.precision,
        chunk_nodes=variant.chunk_nodes,
    )
    if bench.on_gpu:
        ranks = [measure_on_gpu(job)]
    else:
        ranks = on_ranks(partial(measure, job), variant.layout.processes, variant.layout.threads)
    pairs = sum(rank.pairs for rank in ranks)
    result = Result(
        contender=f"{variant.form}/{variant.chunk_nodes}" if variant.chunk_nodes else variant.form,
        precision=variant.precision,
        layout=variant.layout,
        batch=work.batch,
        pairs=pairs,
        seconds=max(rank.seconds for rank in ranks),
        flops=work.flops,
        host_bytes=None if bench.on_gpu else sum(rank.peak_host_bytes for rank in ranks),
        device_bytes=ranks[0].peak_device_bytes,
        partial=work.partial,
        mean_score=sum(rank.score_sum for rank in ranks) / pairs if work.task == "score" else None,
    )
    return announce(result), ranks[0].step_ends
