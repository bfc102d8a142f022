"""Samplers that keep linked pairs together, through the command line."""

from itertools import combinations

import pytest
from program import magnet
from runs import losses, train

NAMES = [f"{group}{number}" for group in "abc" for number in range(5)]


def data_with(folder, splits):
    (folder / "fragments").mkdir()
    for size, name in enumerate(NAMES):
        (folder / f"fragments/{name}.java").write_text(f"void {name}() {{ {'i++;' * size} }}")
    for split, pairs in splits.items():
        rows = "".join(f"{a},{b},{int(a[0] == b[0])}\n" for a, b in pairs)
        (folder / f"{split}.csv").write_text("a,b,label\n" + rows)
    classes = folder / "classes.tsv"
    classes.write_text("id\tclass\n" + "".join(f"{name}\t{name[0]}\n" for name in NAMES))
    magnet("preprocess", folder, "--out", folder / "data", "--class-file", classes)
    return folder / "data"


@pytest.mark.parametrize("sampler", ["neighbours", "block"])
def test_a_sampler_trains_alike_on_any_number_of_ranks(sampler, tmp_path):
    data = data_with(tmp_path, {"train": combinations(NAMES, 2)})
    settings = (f"train.sampler={sampler}", "train.block_fragments=5", "train.pass_nodes=150")
    train(data, tmp_path / "one", *settings)
    train(data, tmp_path / "three", *settings, ranks=3)
    assert losses(tmp_path / "three") == pytest.approx(losses(tmp_path / "one"), abs=1e-4)


def test_blocks_are_refused_if_they_could_hold_a_test_pair(tmp_path):
    held_out, *rest = combinations(NAMES, 2)
    data = data_with(tmp_path, {"train": rest, "test": [held_out]})
    result = train(data, tmp_path / "run", "train.sampler=block", status=2)
    assert "split test holds out" in result.stderr
