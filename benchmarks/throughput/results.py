"""What a task hands to the report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median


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
    count: int  # of `unit`
    seconds: float
    flops: float | None
    host_bytes: int | None
    device_bytes: int | None
    partial: bool = False  # timed on only some of the others' pairs
    data_wait_share: float | None = None
    step_shares: dict[str, float] | None = None
    mean_score: float | None = None
    unit: str = "pairs"
    round: int = 1
    compile_seconds: float | None = None  # off the clock

    @property
    def rate(self) -> float:
        return self.count / self.seconds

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
    race: list[Result] = field(default_factory=list)  # which chose the peer's variants


def fastest(results: Iterable[Result]) -> Result:
    return max(results, key=lambda result: result.rate)


def rivals(results: Iterable[Result], precision: str) -> list[Result]:
    """The peer's results that stand against magnet's: against bf16 it may also stay in fp32."""
    return [r for r in results if r.contender != "magnet" and r.precision in (precision, "fp32")]


def magnets(results: Iterable[Result], precision: str) -> list[Result]:
    return [r for r in results if (r.contender, r.precision) == ("magnet", precision)]


def speed_ratio(name: str, rounds: Sequence[tuple[Result, Result]]) -> Figure:
    """The median over rounds, in each of which the two ran one after the other."""
    ratios = [ours.rate / theirs.rate for ours, theirs in rounds]
    each = f": {', '.join(f'{ratio:.2f}' for ratio in ratios)}" if len(ratios) > 1 else ""
    return Figure(name, median(ratios), f"{rounds[0][0]} / {rounds[0][1]}{each}")
