"""What a task hands to the report."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Layout:
    processes: int
    threads: int  # of each; 0 leaves it to the contender, on a GPU

    def __str__(self) -> str:
        return f"{self.processes} x {self.threads}" if self.threads else "1 GPU"


@dataclass(frozen=True)
class Result:
    contender: str  # magnet, or a form of the peer
    precision: str
    layout: Layout
    batch: int | None
    pairs: int
    seconds: float
    flops: float
    host_bytes: int | None
    device_bytes: int | None
    partial: bool = False  # timed on only some of the others' pairs
    data_wait_share: float | None = None
    step_shares: dict[str, float] | None = None
    mean_score: float | None = None

    @property
    def pairs_per_second(self) -> float:
        return self.pairs / self.seconds

    @property
    def peak_bytes(self) -> int | None:
        """Of the memory that holds the activations."""
        return self.device_bytes or self.host_bytes

    def __str__(self) -> str:
        return f"{self.contender} {self.precision} {self.layout}"


@dataclass(frozen=True)
class Figure:
    """A ratio, or another number that a target is about."""

    name: str
    value: float | None  # None if it was not measured
    detail: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    results: list[Result] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)


def fastest(results: Iterable[Result]) -> Result:
    return max(results, key=lambda result: result.pairs_per_second)


def rivals(results: Iterable[Result], precision: str) -> list[Result]:
    """The peer's results that stand against magnet's: against bf16 it may also stay in fp32."""
    return [r for r in results if r.contender != "magnet" and r.precision in (precision, "fp32")]


def magnets(results: Iterable[Result], precision: str) -> list[Result]:
    return [r for r in results if (r.contender, r.precision) == ("magnet", precision)]


def speed_ratio(name: str, ours: Result, theirs: Result) -> Figure:
    return Figure(name, ours.pairs_per_second / theirs.pairs_per_second, f"{ours} / {theirs}")
