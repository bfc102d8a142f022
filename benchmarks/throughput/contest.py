"""Finds the peer's best variants in a short race, and then runs them and magnet in turn."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from throughput import peer_runs
from throughput.bench import Bench
from throughput.peer_runs import Variant, Work
from throughput.results import Figure, Layout, Result, fastest, speed_ratio

# Times magnet in a precision and a layout.
type RunMagnet = Callable[[str, Layout], Result]


class Race:
    def __init__(self, bench: Bench, work: Work, variants: list[Variant]) -> None:
        self.results: list[Result] = []
        self._rates = dict.fromkeys(variants, 0.0)
        for layout in bench.layouts:
            entrants = [variant for variant in variants if variant.layout == layout]
            if len(entrants) > 1:
                results = peer_runs.run(bench, work, entrants)
                self._rates.update(zip(entrants, (r.rate for r in results), strict=True))
                self.results += results

    def best(self, precision: str, layout: Layout, without: tuple[str, ...] = ()) -> Variant | None:
        """Against magnet's bf16 the peer may also stay in fp32."""
        allowed = [
            variant
            for variant in self._rates
            if variant.layout == layout
            and variant.precision in (precision, "fp32")
            and variant.form not in without
        ]
        return max(allowed, key=self._rates.__getitem__, default=None)


@dataclass
class Contest:
    """magnet against the winners of a race, on the whole of some work."""

    bench: Bench
    race: Race
    work: Work
    run_magnet: RunMagnet
    results: list[Result] = field(default_factory=list)
    _ours: dict[tuple[str, Layout, int], Result] = field(default_factory=dict)
    _theirs: dict[tuple[Variant, int], Result] = field(default_factory=dict)

    def ours(self, precision: str, layout: Layout, number: int = 1) -> Result:
        """magnet's run in the round of that number, which is made when first asked for."""
        key = (precision, layout, number)
        if key not in self._ours:
            self._ours[key] = replace(self.run_magnet(precision, layout), round=number)
            self.results.append(self._ours[key])
        return self._ours[key]

    def theirs(self, variant: Variant, number: int = 1) -> Result:
        key = (variant, number)
        if key not in self._theirs:
            (result,) = peer_runs.run(self.bench, self.work, [variant])
            self._theirs[key] = replace(result, round=number)
            self.results.append(self._theirs[key])
        return self._theirs[key]

    def speed(self, name: str, precision: str) -> Figure:
        """The first round tries every layout, and the others only each side's best."""
        firsts: dict[Variant, Result] = {}
        for layout in self.bench.layouts:
            self.ours(precision, layout)
            if variant := self.race.best(precision, layout):
                firsts[variant] = self.theirs(variant)
        if not firsts:
            return Figure(name, None, "no such form of the peer ran")
        layout = fastest(self.ours(precision, each) for each in self.bench.layouts).layout
        variant = max(firsts, key=lambda each: firsts[each].rate)
        rounds = [
            (self.ours(precision, layout, number), self.theirs(variant, number))
            for number in range(1, self.bench.options.rounds + 1)
        ]
        return speed_ratio(name, rounds)

    def memory(self, name: str, precision: str) -> Iterator[Figure]:
        """A compiled peer's process also holds the compiler, so the eager one is given too."""
        for layout in self.bench.layouts:
            for rival, without in (("fastest", ("loop",)), ("eager", ("loop", "compiled"))):
                if variant := self.race.best(precision, layout, without):
                    ours, theirs = self.ours(precision, layout), self.theirs(variant)
                    own, other = ours.peak_bytes, theirs.peak_bytes
                    share = own / other if own and other else None
                    label = f"{name}, {layout}, to the {rival} peer"
                    yield Figure(label, share, f"{ours} / {theirs}")
