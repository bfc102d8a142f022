"""Names the hardware and measures its matrix rate, the ceiling for any contender."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch.nn import functional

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


def measure(options: Options) -> Machine:
    if options.device == "cuda":
        name, cores = torch.cuda.get_device_name(), None
    else:
        found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        name, cores = found[1] if found else "CPU", len(options.cores)
        torch.set_num_threads(cores)
    best = {p: best_product(options.device, p) for p in {"fp32", *options.precisions}}
    torch.cuda.empty_cache()
    return Machine(
        name=name,
        torch=torch.__version__,
        cores=cores,
        matrix_rate={precision: rate for precision, (rate, _) in sorted(best.items())},
        fastest_product={precision: product for precision, (_, product) in best.items()},
    )
