"""Times the peer."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from peer.jobs import EMBEDDING_TASKS, TUNED_FORMS, Batches, Job, resolve_form
from peer.ranks import on_ranks
from peer.shards import Pairs
from peer.timing import Timing, measure
from throughput.bench import Bench
from throughput.results import Layout, Result


@dataclass(frozen=True)
class Variant:
    form: str
    precision: str
    layout: Layout
    chunk_nodes: int | None
    bf16_attention: bool = False

    @property
    def name(self) -> str:
        chunks = f"/{self.chunk_nodes}" if self.chunk_nodes else ""
        return f"{self.form}{chunks}{'+attention' if self.bf16_attention else ''}"


@dataclass(frozen=True)
class Work:
    task: str
    warm_up: Batches
    timed: Batches
    flops: float | None
    batch: int | None = None
    partial: bool = False


def variants(bench: Bench, task: str) -> list[Variant]:
    plain = [
        Variant(form, precision, layout, chunk_nodes)
        for form in bench.peer_forms
        for precision in bench.peer_precisions
        for layout in bench.layouts
        for chunk_nodes in ([None] if form == "loop" else bench.options.peer_chunks)
    ]
    if task != "score":
        return plain
    # Without a backward pass, attention is faster in bf16 on some processors and slower on others.
    return plain + [
        replace(variant, bf16_attention=True)
        for variant in plain
        if variant.precision == "bf16"
        and resolve_form(variant.form, bench.options.device, "bf16") in TUNED_FORMS
    ]


def measure_on_gpu(jobs: list[Job]) -> list[Timing]:
    """In this process, since a new one would spend seconds on starting CUDA."""
    timings = measure(jobs)
    # magnet runs next, and needs the memory.
    gc.collect()
    torch.cuda.empty_cache()
    return timings


def result_of(bench: Bench, work: Work, variant: Variant, ranks: Sequence[Timing]) -> Result:
    count = sum(rank.count for rank in ranks)
    scores = work.task in ("score", "embed")
    return Result(
        contender=variant.name,
        precision=variant.precision,
        layout=variant.layout,
        batch=work.batch,
        count=2 * count if work.task == "embed" else count,
        unit="fragments" if work.task in EMBEDDING_TASKS else "pairs",
        seconds=max(rank.seconds for rank in ranks),
        flops=work.flops,
        host_bytes=None if bench.on_gpu else sum(rank.peak_host_bytes for rank in ranks),
        device_bytes=ranks[0].peak_device_bytes,
        partial=work.partial,
        mean_score=sum(rank.total for rank in ranks) / count if scores else None,
        compile_seconds=max(rank.compile_seconds for rank in ranks) or None,
    )


def run(bench: Bench, work: Work, entrants: Sequence[Variant]) -> list[Result]:
    """Variants of one layout. Several take turns in the same processes, and share memory."""
    # With these fragments alone, the peer's peak memory holds no data set.
    parts = [*work.warm_up, *work.timed]
    used = np.concatenate([p.sides if isinstance(p, Pairs) else p.fragments for p in parts], None)
    fragments = {index: bench.featuriser[index] for index in np.unique(used).tolist()}
    jobs = [
        Job(
            task=work.task,
            model=bench.model,
            fragments=fragments,
            warm_up=work.warm_up,
            timed=work.timed,
            form=variant.form,
            device=bench.options.device,
            precision=variant.precision,
            chunk_nodes=variant.chunk_nodes,
            library=bench.machine.peer_library or "MKL",
            bf16_attention=variant.bf16_attention,
            loss=bench.config["loss"],
        )
        for variant in entrants
    ]
    (layout,) = {variant.layout for variant in entrants}
    if bench.on_gpu:
        ranks = [measure_on_gpu(jobs)]
    else:
        ranks = on_ranks(partial(measure, jobs), layout.processes, layout.threads)
    results = list(map(partial(result_of, bench, work), entrants, zip(*ranks, strict=True)))
    if len(results) > 1:
        results = [replace(result, host_bytes=None, device_bytes=None) for result in results]
    return [bench.announce(result) for result in results]
