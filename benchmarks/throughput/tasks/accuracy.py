"""A trained model's F1 in bf16 beside fp32, at its own threshold."""

import json

from throughput.bench import Bench
from throughput.extra_splits import with_splits
from throughput.results import Figure, Section


def run(bench: Bench) -> Section:
    options = bench.options
    model = options.model
    assert model
    # The split's own list, because other pairs of its fragments may have no label.
    listed = bench.score_pairs
    pairs = listed[bench.random().permutation(len(listed))[: options.f1_pairs]]
    data = with_splits(bench.data_folder, bench.folder / "accuracy", {"test": pairs})

    def f1(precision: str) -> float:
        finished = bench.evaluate(model, data, precision, bench.layouts[-1], "--json")
        return float(json.loads(finished.output)["f1"])

    full, half = f1("fp32"), None if options.lacks_bf16 else f1("bf16")
    figures = [Figure("F1, fp32", full), Figure("F1, bf16", half)]
    figures.append(Figure("F1, bf16 less fp32", None if half is None else half - full))
    return Section(f"F1 on {len(pairs):,} pairs of {options.score_split}", figures=figures)
