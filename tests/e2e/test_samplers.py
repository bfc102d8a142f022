"""Samplers that keep linked pairs together, through the command line."""

import re
from itertools import combinations

import pytest
from gpu import CUDA, gpu_build
from program import magnet
from runs import losses, train

NAMES = [f"{group}{number}" for group in "abc" for number in range(5)]


def data_with(folder, splits, names=NAMES):
    (folder / "fragments").mkdir()
    for number, name in enumerate(names):
        body = "i++;" * (number % 15)
        (folder / f"fragments/{name}.java").write_text(f"void {name}() {{ {body} }}")
    for split, pairs in splits.items():
        rows = "".join(f"{a},{b},{int(a[0] == b[0])}\n" for a, b in pairs)
        (folder / f"{split}.csv").write_text("a,b,label\n" + rows)
    classes = folder / "classes.tsv"
    classes.write_text("id\tclass\n" + "".join(f"{name}\t{name[0]}\n" for name in names))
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


def test_a_block_that_is_too_large_is_encoded_in_tiles_and_with_a_warning(tmp_path):
    names = [f"{group}{number}" for group in "abcd" for number in range(16)]
    data = data_with(tmp_path, {"train": combinations(names, 2)}, names)
    blocks = ("train.sampler=block", "train.block_fragments=64", "train.max_steps=1")
    assert "set train.block_fragments=8" in (
        train(data, tmp_path / "few pairs", *blocks, "train.batch_size=28").stderr
    )
    blocks += ("train.batch_size=2016", "loss.matched_share=0.01", "loss.embedding_weight=1")
    assert "block_fragments" not in train(data, tmp_path / "whole", *blocks).stderr
    with gpu_build():  # a CPU encodes more at once than so small a test can hold
        log = train(data, tmp_path / "tiles", *blocks, CUDA, "train.pass_nodes=1000").stderr
    # In the sampler's own order, there would be about as many encodings as pairs: 30 a fragment.
    assert int(re.search(r"encodes each fragment (\d+) times", log)[1]) < 12
    assert losses(tmp_path / "tiles") == pytest.approx(losses(tmp_path / "whole"), abs=1e-4)
