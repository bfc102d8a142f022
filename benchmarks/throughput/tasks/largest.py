"""Peak memory of one training step on the data set's two largest fragments."""

import numpy as np

from peer.shards import Pairs
from throughput.bench import Bench
from throughput.extra_splits import with_splits
from throughput.results import Figure, Result, Section


def run(bench: Bench) -> Section:
    largest = np.argsort(bench.node_counts.sum(1))[::-1][:2]
    pair = Pairs(largest[None], np.zeros(1, np.int64))
    settings: dict[str, object] = {
        "data": with_splits(bench.data_folder, bench.folder / "largest", {"train": pair}),
        "train.batch_size": 1,
        "train.max_steps": 1,
        # One pair has few tokens. This keeps the embedding, and Adam's state, at their full size.
        "model.hash_buckets": len(bench.model_file.weights["embedding.weight"]),
    }
    first, second = ("+".join(map(str, nodes)) for nodes in bench.node_counts[largest])
    section = Section(f"One step on the largest pair, of {first} and {second} nodes")
    for precision in bench.options.precisions:
        finished, (row,) = bench.train(settings, precision, bench.layouts[0])
        result = Result(
            contender="magnet",
            precision=precision,
            layout=bench.layouts[0],
            batch=1,
            count=1,
            seconds=1 / row["pairs_per_second"],
            flops=bench.training_flops([pair]),
            host_bytes=finished.host_bytes,
            device_bytes=finished.device_bytes,
        )
        section.results.append(bench.announce(result))
        gibibytes = result.peak_bytes and result.peak_bytes / 2**30
        section.figures.append(Figure(f"peak GiB, {precision}", gibibytes))
    return section
