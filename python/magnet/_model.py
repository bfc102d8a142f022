from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from magnet._errors import InputError
from magnet._native import LongCall, core, source_bytes, split_device
from magnet._types import Language, PathLike, Source

if TYPE_CHECKING:
    import torch

MAX_NODES = 20_000


class Comparison(NamedTuple):
    """A model's answer on one pair."""

    score: float
    clone: bool
    type: str  # that the two have if they are clones: T1, T2, VST3, ST3, MT3 or T4


class Model:
    """A trained model on a device, as `load` gives it. Threads may share one, and take turns."""

    def __init__(self, native: Any, precision: str = "auto") -> None:
        self._native = native
        self._precision = precision
        self._turn = threading.Lock()

    @property
    def path(self) -> Path:
        """The model's file. Give it as `train.init_from` to fine-tune the model."""
        return Path(self._native.path)

    @property
    def threshold(self) -> float:
        """A pair with a higher score is a clone."""
        return float(self._native.threshold)

    @property
    def width(self) -> int:
        """The columns that `embed` gives; zero for a model that only scores pairs."""
        return int(self._native.width)

    @property
    def device(self) -> str:
        """Where the model runs: `cpu`, or such as `cuda:0`."""
        return str(self._native.device)

    @property
    def precision(self) -> str:
        """That which `load` was given."""
        return self._precision

    def embed(
        self,
        sources: Iterable[Source],
        language: Language = "java",
        *,
        skip_unreadable: bool = False,
        max_nodes: int = MAX_NODES,
    ) -> NDArray[np.float32]:
        """Returns a matrix with a row of length one for each source.

        Args:
            sources: The code of functions, or of whole files.
            language: That of all the sources.
            skip_unreadable: Gives a row of NaN to code that cannot be read.
            max_nodes: The size of the largest syntax tree that is read.

        Raises:
            InputError: A source cannot be read, or the model has no embedding.
        """
        if isinstance(sources, str | bytes):
            raise TypeError("embed takes a list of sources: for one, write [source]")
        named = [_named(f"source {i}", source, language) for i, source in enumerate(sources)]
        values = self._run(self._native.embed, named, bool(skip_unreadable), _limit(max_nodes))
        return np.asarray(values, np.float32).reshape(len(named), self.width)

    def score(
        self,
        pairs: Iterable[Sequence[Source]],
        language: Language | tuple[Language, Language] = "java",
        *,
        skip_unreadable: bool = False,
        max_nodes: int = MAX_NODES,
    ) -> NDArray[np.float32]:
        """Returns a score from -1 to 1 for each pair. One above `threshold` is a clone.

        Args:
            pairs: Each is two sources. Code that recurs is read once.
            language: That of all the sources, or one for each side of a pair.
            skip_unreadable: Gives NaN to the pairs of code that cannot be read.
            max_nodes: The size of the largest syntax tree that is read.

        Raises:
            InputError: A source cannot be read.
        """
        languages = _of_both(language)
        named: list[tuple[str, bytes, str]] = []
        numbers: dict[tuple[Source, str], int] = {}
        sides = []
        for i, pair in enumerate(pairs):
            if isinstance(pair, str | bytes) or len(pair) != 2:
                raise TypeError(f"pair {i} is not two sources: for one pair, write [(a, b)]")
            for side, source, its in zip(("first", "second"), pair, languages, strict=True):
                number = numbers.setdefault((source, its), len(named))
                if number == len(named):
                    named.append(_named(f"the {side} code of pair {i}", source, its))
                sides.append(number)
        table = np.array(sides, np.uint32).reshape(-1, 2)
        scores = self._run(
            self._native.score, named, table, bool(skip_unreadable), _limit(max_nodes)
        )
        return np.asarray(scores, np.float32)

    def compare(
        self, a: Source, b: Source, language: Language | tuple[Language, Language] = "java"
    ) -> Comparison:
        """Returns the score, the verdict and the clone type of one pair of sources."""
        first, second = _of_both(language)
        both = [_named("the first code", a, first), _named("the second code", b, second)]
        return Comparison(*self._run(self._native.compare, both))

    def __repr__(self) -> str:
        return f"<magnet.Model {self.path} on {self.device}>"

    def _run(self, method: Callable[..., Any], *arguments: object) -> Any:
        gpu = self.device.partition(":")[2]
        call = LongCall(int(gpu) if gpu else None)

        def work() -> Any:
            with self._turn:
                return method(call.stop, *arguments)

        return call.run(work)


def load(
    path: PathLike | None = None,
    device: str | torch.device = "auto",
    *,
    precision: Literal["auto", "fp32", "bf16", "fp64"] = "auto",
) -> Model:
    """Loads a trained model. It computes on as many threads as `torch.get_num_threads()` says.

    Args:
        path: A model file or a run folder. By default, the model that ships with magnet.
        device: `cpu`, `cuda`, such as `cuda:1`, or `auto` for a GPU if there is one.
        precision: By default, that in which the model was validated.

    Raises:
        InputError: There is no such model or device.
    """
    import torch

    kind, gpu = split_device(device)
    call, threads = LongCall(gpu), torch.get_num_threads()
    file = "" if path is None else Path(path)
    return Model(
        call.run(lambda: core().Model(call.stop, file, kind, precision, threads)), precision
    )


def _named(name: str, source: object, language: object) -> tuple[str, bytes, str]:
    return name, source_bytes(source, name), str(language)


def _of_both(language: Language | tuple[Language, Language]) -> tuple[Language, Language]:
    return (language, language) if isinstance(language, str) else language


def _limit(max_nodes: int) -> int:
    if max_nodes < 1:
        raise InputError(f"max_nodes must be 1 or more, not {max_nodes}")
    return int(max_nodes)
