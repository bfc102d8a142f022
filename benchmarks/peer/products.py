"""Linear layers in fp32 through either of the matrix libraries that PyTorch ships."""

import math
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

type Linear = Callable[[Tensor, Tensor, Tensor | None], Tensor]

# Rows, inputs and outputs of the layers that choose a library.
TRIAL_SHAPES = [(1024, 128, 512), (1024, 512, 128)]
TRIALS = 15
# oneDNN needs its rows padded, which adds about this much work.
PADDING_COST = 1.08


def plain_product(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Unlike the public `to_mkldnn`, this takes and gives ordinary tensors."""
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return result


# Inductor would fuse the plain one with its neighbours, which works only for constant weights.
opaque_product = torch.library.custom_op("peer::onednn_product", plain_product, mutates_args=())
opaque_product.register_fake(lambda x, weight, bias: x.new_empty(x.size(0), weight.size(0)))


def onednn_product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    product = opaque_product if torch.compiler.is_compiling() else plain_product
    result: Tensor = product(x, weight, bias)
    return result


class OnednnLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(x, weight)
        context.has_bias = bias is not None
        return onednn_product(x, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        x, weight = context.saved_tensors
        gradient = gradient.contiguous()
        # The first operand is copied to transpose it, so that is the narrower one.
        if x.size(1) < gradient.size(1):
            by_weight = onednn_product(x.T, gradient.T).T
        else:
            by_weight = onednn_product(gradient.T, x.T)
        by_bias = gradient.sum(0) if context.has_bias else None
        return onednn_product(gradient, weight.T), by_weight, by_bias


def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    result: Tensor = OnednnLinear.apply(x, weight, bias)  # type: ignore[no-untyped-call]
    return result


# MKL is PyTorch's default. It takes a generic path on AMD processors.
LIBRARIES: dict[str, Linear] = {"MKL": functional.linear, "oneDNN": onednn_linear}


def library_rates() -> dict[str, float]:
    """The FLOP/s of each library that this PyTorch has, forward and backward. They take turns on
    one thread, by whose own clock a busy machine disturbs them least."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    names = list(LIBRARIES) if torch.backends.mkldnn.is_available() else ["MKL"]  # type: ignore[no-untyped-call]
    seconds = dict.fromkeys(names, 0.0)
    for rows, inputs, outputs in TRIAL_SHAPES:
        operands = [torch.randn(size, inputs, requires_grad=True) for size in (rows, outputs)]
        gradient = torch.randn(rows, outputs)
        times: dict[str, list[float]] = {name: [] for name in names}
        for name in names * TRIALS:
            start = time.thread_time()
            torch.autograd.grad(LIBRARIES[name](operands[0], operands[1], None), operands, gradient)
            times[name].append(time.thread_time() - start)
        seconds = {name: seconds[name] + median(times[name]) for name in names}
    torch.set_num_threads(threads)
    flops = 6 * sum(map(math.prod, TRIAL_SHAPES))
    return {name: flops / spent for name, spent in seconds.items()}


def fastest_library(rates: dict[str, float]) -> str:
    return "oneDNN" if rates.get("oneDNN", 0) > PADDING_COST * rates["MKL"] else "MKL"
