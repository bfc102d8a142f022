"""Runs a function in new processes on the CPU, joined by gloo."""

import ctypes
import multiprocessing
import os
import pickle
import tempfile
from collections.abc import Callable
from pathlib import Path

import torch
from torch import distributed
from torch.multiprocessing.spawn import start_processes

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def keep_freed_memory() -> None:
    """As magnet does. It saves page faults."""
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def bound_kernel_caches() -> None:
    """As magnet does. Where hardly any shape recurs, oneDNN's kernels would only fill memory."""
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "64")


def be_rank(rank: int, ranks: int, threads: int, folder: Path, work: Callable[[], object]) -> None:
    keep_freed_memory()
    torch.set_num_threads(threads)
    if ranks > 1:
        # gloo greets on standard output, which belongs to the caller's results.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        meeting = (folder / "meeting").as_uri()
        distributed.init_process_group("gloo", meeting, rank=rank, world_size=ranks)
    (folder / str(rank)).write_bytes(pickle.dumps(work()))
    if ranks > 1:
        distributed.barrier()
        distributed.destroy_process_group()


def on_ranks[T](work: Callable[[], T], ranks: int, threads: int) -> list[T]:
    """Each rank's result. The processes are new, so their peak memory is that of this work."""
    # Importing PyTorch takes seconds, and forking a server that has done so takes none.
    multiprocessing.set_forkserver_preload(["peer.timing", "torch._dynamo"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        arguments = (ranks, threads, folder, work)
        start_processes(be_rank, arguments, ranks, start_method="forkserver")  # type: ignore[no-untyped-call]
        return [pickle.loads((folder / str(rank)).read_bytes()) for rank in range(ranks)]
