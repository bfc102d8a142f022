"""Times jobs of the peer."""

import resource
import time
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, distributed

from peer.compiling import no_compiling, seconds_compiling
from peer.jobs import TUNED_FORMS, Job, Step, resolve_form, warm_steps
from peer.ranks import bound_kernel_caches


@dataclass(frozen=True)
class Timing:
    """Of one rank."""

    count: int  # of the numbers that the steps returned
    total: float  # of those numbers
    seconds: float  # until all ranks had finished
    compile_seconds: float  # before the clock started
    peak_host_bytes: int
    peak_device_bytes: int | None


def wait_for_all(device: str) -> None:
    if device == "cuda":
        torch.cuda.synchronize()
    if distributed.is_initialized():
        distributed.barrier()


class Runner:
    """A job that is warmed up, and its clock."""

    def __init__(self, job: Job) -> None:
        self._device = job.device
        before = seconds_compiling()
        self.steps = warm_steps(job)
        self._compile_seconds = seconds_compiling() - before
        self._parts: list[Tensor] = []
        self._seconds = 0.0

    def run(self, steps: list[Step]) -> None:
        with no_compiling():
            wait_for_all(self._device)
            start = time.perf_counter()
            self._parts += [step() for step in steps]
            wait_for_all(self._device)
            self._seconds += time.perf_counter() - start

    def timing(self) -> Timing:
        numbers = torch.cat(self._parts)
        return Timing(
            count=len(numbers),
            total=numbers.double().sum().item(),
            seconds=self._seconds,
            compile_seconds=self._compile_seconds,
            peak_host_bytes=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
            peak_device_bytes=torch.cuda.max_memory_reserved() if self._device == "cuda" else None,
        )


def measure(jobs: Sequence[Job]) -> list[Timing]:
    """Several jobs take their steps in turn, so that a machine whose speed drifts favours none.
    They then share their peak memory."""
    if jobs[0].device == "cuda":
        # cuDNN builds a plan for each new shape, and here hardly any shape recurs.
        torch.backends.cuda.enable_cudnn_sdp(False)
        torch.cuda.reset_peak_memory_stats()
    elif all(resolve_form(job.form, "cpu", job.precision) not in TUNED_FORMS for job in jobs):
        bound_kernel_caches()
    runners = [Runner(job) for job in jobs]
    if len(runners) == 1:
        runners[0].run(runners[0].steps)
    else:
        for steps in zip(*(runner.steps for runner in runners), strict=True):
            for runner, step in zip(runners, steps, strict=True):
                runner.run([step])
    return [runner.timing() for runner in runners]
