"""A MODEL of training on many GPUs, not a measurement. Prints a Markdown table.

The work of a step is counted on real batches: each rank's FLOPs after the pairs are dealt by cost,
and the embedding rows that the whole step touches. The hardware is assumed, through the flags:

    step = fixed cost + the busiest rank's FLOPs / rate + all-reduce + Adam

Nothing overlaps. The all-reduce is a ring within each node, and rings between the nodes that share
the bytes among a node's network cards.
"""

import argparse
import math
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np

from peer.arrays import Indices
from peer.balance import deal
from peer.features import Featuriser
from peer.model_file import ModelFile
from peer.shards import Dataset
from throughput import program
from throughput.flops import training_flops
from throughput.tables import table

GRADIENT_BYTES = 4
# Adam reads a weight, its gradient and two moments, and writes all but the gradient.
ADAM_BYTES = 28


@dataclass(frozen=True)
class Step:
    """Means over the sampled steps."""

    pairs: int
    mean_flops: float  # of a rank
    most_flops: float
    rows: float  # of the embedding


class Workload:
    def __init__(self, model: ModelFile, data: Dataset) -> None:
        self._config = model.config
        self._pairs = data.pairs("train").sides
        self._node_counts = data.node_counts(model.config.views)
        self._fragments = Featuriser(model, data)
        self._rows_of = cache(self._find_rows)
        self.weights = sum(weight.numel() for weight in model.weights.values())
        self.rows, self.width = model.weights["embedding.weight"].shape

    def sample(self, batch: int, ranks: int, steps: int, random: np.random.Generator) -> Step:
        means, peaks, rows = [], [], []
        for _ in range(steps):
            total = len(self._pairs)
            pairs = self._pairs[random.choice(total, batch, replace=batch > total)]
            shares = deal(self._node_counts[pairs], ranks)
            flops = [training_flops(self._config, self._node_counts, pairs[s]) for s in shares]
            touched = [self._rows_of(fragment) for fragment in np.unique(pairs).tolist()]
            means.append(fmean(flops))
            peaks.append(max(flops))
            rows.append(len(np.unique(np.concatenate(touched))))
        return Step(batch, fmean(means), fmean(peaks), fmean(rows))

    def exchanged_bytes(self, rows: float) -> float:
        """The dense weights and so many rows of the embedding."""
        return float(GRADIENT_BYTES * (self.weights - (self.rows - rows) * self.width))

    def _find_rows(self, fragment: int) -> Indices:
        graphs = self._fragments[fragment]
        return np.unique(np.concatenate([rows for g in graphs for rows in (g.kinds, g.pieces)]))


def all_reduce_seconds(size: float, gpus: int, args: argparse.Namespace) -> float:
    local = min(gpus, args.gpus_per_node)
    nodes = math.ceil(gpus / local)
    within = 2 * (local - 1) / local * size / (args.link_gbs * 1e9)
    between = 2 * (nodes - 1) / nodes * size / local / (args.network_gbs * 1e9)
    return float(within + between + 2 * math.log2(gpus) * args.latency_us * 1e-6)


def pairs_per_second(
    work: Workload, step: Step, rows: float, gpus: int, args: argparse.Namespace
) -> float:
    seconds = args.fixed_ms * 1e-3 + step.most_flops / (args.tflops * 1e12)
    seconds += all_reduce_seconds(work.exchanged_bytes(rows), gpus, args)
    seconds += ADAM_BYTES * work.weights / (args.memory_gbs * 1e9)
    return float(step.pairs / seconds)


def predict(work: Workload, args: argparse.Namespace) -> list[dict[str, str]]:
    random = np.random.default_rng(args.seed)
    steps = {}
    for gpus in dict.fromkeys([1, *args.gpus]):
        batch = args.global_batch or gpus * args.batch_per_gpu
        # As many pairs for every row: costs vary so widely that a few small batches mislead.
        steps[gpus] = work.sample(batch, gpus, math.ceil(args.sample_pairs / batch), random)
    alone = pairs_per_second(work, steps[1], steps[1].rows, 1, args)
    lines = []
    for gpus, step in steps.items():
        size = work.exchanged_bytes(step.rows) if gpus > 1 else 0
        rate = pairs_per_second(work, step, step.rows, gpus, args)
        dense = pairs_per_second(work, step, work.rows, gpus, args)
        lines.append(
            {
                "GPUs": str(gpus),
                "Global batch": f"{step.pairs:,}",
                "GFLOP a rank": f"{step.mean_flops / 1e9:,.1f}",
                "Busiest / mean": f"{step.most_flops / step.mean_flops:.2f}",
                "Rows touched": f"{step.rows:,.0f}",
                "MB exchanged": f"{size / 1e6:.1f}",
                "All-reduce ms": f"{all_reduce_seconds(size, gpus, args) * 1e3:.2f}",
                "Pairs/s": f"{rate:,.0f}",
                "Efficiency": f"{rate / alone / gpus:.0%}",
                "With all rows exchanged": f"{dense / alone / gpus:.0%}",
            }
        )
    return lines


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument

    def number(flag: str, default: float, text: str) -> None:
        add(flag, type=type(default), default=default, help=f"{text} (default {default:g})")

    add("data", type=Path, help="a preprocessed data set, or a source to preprocess")
    add("--config", type=Path, default=program.ROOT / "configs/paper.yaml")
    add("--set", dest="settings", nargs="+", default=[], metavar="KEY=VALUE", help="of the config")
    add("--gpus", type=int, nargs="+", default=[1, 8, 64, 512])
    number("--batch-per-gpu", 512, "the global batch grows with the GPUs")
    add("--global-batch", type=int, help="keep the global batch at this instead")
    number("--sample-pairs", 500_000, "that are drawn for each row")
    add("--seed", type=int, default=1)
    number("--tflops", 50.0, "that a GPU sustains on this model; take it from `throughput`")
    number("--fixed-ms", 2.0, "of a step that no batch size changes, such as launches")
    number("--memory-gbs", 3000.0, "bandwidth of a GPU's memory")
    number("--gpus-per-node", 8, "joined by the fast link")
    number("--link-gbs", 350.0, "each way, between a GPU and the others of its node")
    number("--network-gbs", 40.0, "each way, between a GPU and other nodes")
    number("--latency-us", 10.0, "for each of an all-reduce's 2 log2(GPUs) hops")
    args = parser.parse_args()
    for name, value in vars(args).items():
        least = min(value) if name == "gpus" else value
        may_be_zero = name in ("seed", "fixed_ms", "latency_us")
        if isinstance(least, int | float) and (least < 0 or (least == 0 and not may_be_zero)):
            parser.error(f"--{name.replace('_', '-')} cannot be {least}")
    return args


def load_workload(args: argparse.Namespace, folder: Path) -> Workload:
    """One step on the CPU gives the model's shape and vocabulary."""
    data, run = program.preprocessed(args.data, folder / "data"), folder / "run"
    settings = {"data": data, "out": run, "train.device": "cpu", **program.ONLY_STEPS}
    settings |= {"train.batch_size": 1, "train.max_steps": 1}
    program.run("train", args.config, *args.settings, *program.assignments(settings))
    return Workload(ModelFile.read(run / "model.safetensors"), Dataset(data))


def main() -> None:
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as folder:
        work = load_workload(args, Path(folder))
        lines = predict(work, args)
    dense, whole = (work.exchanged_bytes(rows) / 1e6 for rows in (0, work.rows))
    print(
        f"**A model, not a measurement.** {args.config.name} on {args.data.resolve().name}: "
        f"{whole:.1f} MB of gradients, of which {dense:.1f} MB are dense and the rest "
        f"{work.rows:,} embedding rows.\n"
        f"Assumed for each GPU: {args.tflops:g} TFLOP/s sustained, {args.fixed_ms:g} ms fixed a "
        f"step, {args.memory_gbs:g} GB/s of memory, {args.link_gbs:g} GB/s within a node of "
        f"{args.gpus_per_node}, {args.network_gbs:g} GB/s between nodes, {args.latency_us:g} µs a "
        f"hop, and no overlap.\n\n{table(lines, labels=0)}"
    )


if __name__ == "__main__":
    main()
