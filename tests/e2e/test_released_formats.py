"""Files that a release stored must open in every later one. Add folders; never rewrite one."""

import json
import shutil
from pathlib import Path

import pytest
from program import magnet
from runs import losses, scores

each_release = pytest.mark.parametrize(
    "release", sorted(Path(__file__).with_name("released").iterdir()), ids=lambda path: path.name
)


@each_release
def test_a_stored_model_scores_a_stored_data_set_as_it_did(release, tmp_path):
    lines = (release / "scores.tsv").read_text().splitlines()
    expected = [float(line.split("\t")[2]) for line in lines]
    found = scores(release / "run", release / "data", tmp_path)
    assert found == pytest.approx(expected, abs=1e-5)
    assert max(found) <= 1


@each_release
def test_a_stored_checkpoint_trains_on_as_it_did(release, tmp_path):
    run = shutil.copytree(release / "run", tmp_path / "run")
    magnet("train", run / "config.yaml", f"data={release}/data", f"out={run}", "train.max_steps=6")
    expected = json.loads((release / "next_losses.json").read_text())
    assert losses(run) == pytest.approx(expected, abs=1e-4)
