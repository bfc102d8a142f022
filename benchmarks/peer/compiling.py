"""`torch.compile` for functions of tensors whose number of rows changes from call to call."""

import ctypes
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

import torch
from torch import Tensor

OPTIONS: dict[str, str | int | bool] = {
    # One compilation serves every number of threads.
    "cpp.dynamic_threads": True,
    # PyTorch's own dropout, whose generator is faster on a CPU than Inductor's.
    "fallback_random": True,
}
# Each precision is a variant of a function, as is each range of sizes that Inductor tells apart.
MOST_VARIANTS = 64


@cache
def vector_instructions() -> str:
    """Makes Inductor use the processor's vector instructions, and names them.

    Left alone, it tests each set by starting a new Python, which costs every process many seconds.
    With conda-forge's PyTorch the tests fail for want of SLEEF, and it silently writes scalar code.
    """
    from torch._inductor import cpu_vec_isa  # late, so that an eager process does not hold it

    with suppress(OSError):  # other builds have SLEEF inside them
        ctypes.CDLL("libsleef.so.3", os.RTLD_NOLOAD | os.RTLD_GLOBAL)
    cpu_vec_isa.VecISA.check_build = lambda self, code: True  # type: ignore[method-assign]
    # AMX and VNNI serve only Inductor's own matrix products, and need a recent compiler.
    sets = cpu_vec_isa.supported_vec_isa_list
    sets[:] = [each for each in sets if "vnni" not in str(each)]
    chosen = cpu_vec_isa.pick_vec_isa()
    return str(chosen) if chosen else "no vector instructions"


@cache
def compiled[T](function: Callable[..., T]) -> Callable[..., T]:
    """The first dimension of each tensor among the arguments is dynamic."""
    vector_instructions()
    torch._dynamo.config.recompile_limit = MOST_VARIANTS
    inner = torch.compile(function, fullgraph=True, options=OPTIONS)  # type: ignore[arg-type]

    def call(*arguments: object) -> T:
        for argument in arguments:
            if isinstance(argument, Tensor):
                torch._dynamo.maybe_mark_dynamic(argument, 0)
        return inner(*arguments)

    return call


@contextmanager
def no_compiling() -> Iterator[None]:
    """A call that no compiled variant fits raises an error, where it would have compiled."""
    with torch.compiler.set_stance("fail_on_recompile"):
        yield


def seconds_compiling() -> float:
    """So far in this process. It includes tracing and loading what Inductor's cache holds."""
    return float(torch._dynamo.utils.calculate_time_spent()["total_wall_time"])


def compiler_fault() -> str | None:
    """Why `torch.compile` does not work here, if it does not."""
    try:
        compiled(lambda x: x.sin() + 1)(torch.ones(8))
    except Exception as error:  # a missing compiler, missing headers and so on each raise their own
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None
