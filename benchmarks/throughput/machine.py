"""Names the hardware and measures its matrix rate, the ceiling for any contender."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import torch
from torch.nn import functional

from peer.compiling import compiler_fault, vector_instructions
from peer.processor import processor_name
from peer.products import fastest_library, library_rates
from peer.ranks import on_ranks
from throughput.options import Options

# Rows, inputs and outputs of a linear layer.
SHAPES = {
    "cpu": [(2048, 128, 512), (512, 512, 512), (1024, 1024, 1024)],
    "cuda": [(4096, 4096, 4096), (8192, 8192, 8192)],
}
TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}
SECONDS_EACH = 0.15


@dataclass(frozen=True)
class Machine:
    name: str
    torch: str
    cores: int | None  # None on a GPU
    matrix_rate: dict[str, float]  # FLOP/s of all those cores, by precision
    fastest_product: dict[str, str]
    library_rates: dict[str, float]  # FLOP/s of the peer's linear layers in fp32, on a CPU
    peer_library: str | None
    compiler_target: str | None  # the instructions of the compiled peer, if it runs
    compiler_fault: str | None  # why it cannot


def products(x: torch.Tensor, weight: torch.Tensor) -> Iterator[tuple[str, Callable[[], object]]]:
    yield "torch.mm", partial(torch.mm, x, weight.T, out=x.new_empty(len(x), len(weight)))
    # MKL, behind torch.mm, takes a generic path on AMD processors. bf16 goes to oneDNN anyway.
    if x.is_cpu and x.dtype == torch.float32 and torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        yield "oneDNN", partial(functional.linear, x.to_mkldnn(), weight.to_mkldnn())


def least_seconds(product: Callable[[], object], device: str) -> float:
    def once() -> float:
        start = time.perf_counter()
        product()
        if device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter() - start

    once()
    times = [once()]
    while sum(times) < SECONDS_EACH:
        times.append(once())
    return min(times)


def best_product(device: str, precision: str) -> tuple[float, str]:
    rates = []
    for rows, inputs, outputs in SHAPES[device]:
        x = torch.randn(rows, inputs, dtype=TYPES[precision], device=device)
        weight = torch.randn(outputs, inputs, dtype=x.dtype, device=device)
        for name, product in products(x, weight):
            rate = 2 * rows * inputs * outputs / least_seconds(product, device)
            rates.append((rate, f"{name}, {rows} x {inputs} x {outputs}"))
    return max(rates)


def try_compiler() -> tuple[str | None, str | None]:
    fault = compiler_fault()
    return None if fault else vector_instructions(), fault


def measure(options: Options) -> Machine:
    cores, rates, target, fault = None, {}, None, None
    if options.device == "cpu":
        cores = len(options.cores)
        torch.set_num_threads(cores)
        rates = library_rates()
    if "compiled" in options.forms:
        ((target, fault),) = on_ranks(try_compiler, ranks=1, threads=1)
    best = {p: best_product(options.device, p) for p in {"fp32", *options.precisions}}
    torch.cuda.empty_cache()
    return Machine(
        name=processor_name(options.device),
        torch=torch.__version__,
        cores=cores,
        matrix_rate={precision: rate for precision, (rate, _) in sorted(best.items())},
        fastest_product={precision: product for precision, (_, product) in best.items()},
        library_rates=rates,
        peer_library=(options.peer_library or fastest_library(rates)) if rates else None,
        compiler_target=target,
        compiler_fault=fault,
    )
