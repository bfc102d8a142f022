"""The way into the compiled module."""

import importlib
import queue
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from magnet._errors import InputError

Result = TypeVar("Result")


def core() -> Any:
    importlib.import_module("torch")  # loads the libraries that the module is linked to
    return importlib.import_module("magnet._core")


def source_bytes(source: object, name: str) -> bytes:
    if isinstance(source, bytes):
        return source
    if not isinstance(source, str):
        raise TypeError(f"{name} must be code, as str or bytes, not {type(source).__name__}")
    try:
        return source.encode(errors="surrogateescape")  # gives back bytes that were not UTF-8
    except UnicodeEncodeError:
        return source.encode(errors="replace")  # half a character, as JSON can hold


def split_device(device: object) -> tuple[str, int | None]:
    """The device as magnet names it, and the number of the GPU if one is named."""
    import torch

    named = re.fullmatch(r"(auto|cpu|cuda)(?::(\d+))?", str(device))
    if named is None:
        raise InputError(f"{device!r} is not a device: choose auto, cpu, cuda or such as cuda:1")
    kind, gpus = named[1], torch.cuda.device_count()
    if kind == "cuda" and int(named[2] or 0) >= gpus:
        raise InputError(f"there is no {device}: PyTorch {torch.__version__} sees {gpus} GPU(s)")
    if kind == "auto" and gpus == 0:
        return "cpu", None
    return kind, int(named[2]) if kind == "cuda" and named[2] else None


class LongCall:
    """Runs compiled work on a new thread, while the calling one waits and so hears Ctrl-C.

    The new thread has none of the caller's PyTorch modes, such as `no_grad` or `autocast`. The
    caller in turn does not get its choice of a GPU, or its flushing of tiny numbers to zero.
    """

    def __init__(self, gpu: int | None = None) -> None:
        import torch

        if gpu is None and torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
            gpu = torch.cuda.current_device()  # a new thread would start on the first
        self.stop = core().StopFlag()
        self._gpu = gpu
        self._abandoned = False
        self._requests: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[object] = queue.SimpleQueue()

    def run(self, work: Callable[[], Result]) -> Result:
        import torch

        # Unlike the modes, this is one setting for all threads.
        if (default := torch.get_default_dtype()) != torch.float32:
            raise RuntimeError(
                f"magnet cannot run while PyTorch's default type is {default}: call "
                "torch.set_default_dtype(torch.float32) first"
            )
        outcome: Future[Result] = Future()
        worker = threading.Thread(target=self._work, args=(work, outcome), name="magnet")
        try:
            worker.start()
            while (request := self._requests.get()) is not None:
                self._answers.put(request())
        except BaseException:
            self._abandoned = True
            self.stop.set()
            self._answers.put(None)
            raise
        finally:
            if worker.is_alive():
                worker.join()
        return outcome.result()

    def on_calling_thread(self, request: Callable[[], object]) -> object:
        """For the work to call. If `request` raises, the work is stopped and `run` raises that."""
        if self._abandoned:
            return None
        self._requests.put(request)
        return self._answers.get()

    def _work(self, work: Callable[[], Result], outcome: Future[Result]) -> None:
        import torch

        try:
            torch.set_flush_denormal(True)  # as in the commands
            if self._gpu is not None:
                torch.cuda.set_device(self._gpu)
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)
        finally:
            self._requests.put(None)
