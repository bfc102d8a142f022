"""Files that a release stored must open in every later one. Add folders; never rewrite one."""

import json
import shutil
from pathlib import Path

import pytest
from program import magnet
from runs import losses, scores

RELEASED = Path(__file__).with_name("released")
each_release = pytest.mark.parametrize(
    "release", sorted(RELEASED.iterdir()), ids=lambda path: path.name
)


@pytest.mark.parametrize(
    ("release", "model", "stored_scores"),
    [
        *((release.name, "run", "scores.tsv") for release in sorted(RELEASED.iterdir())),
        ("3", "export.safetensors", "export_scores.tsv"),
    ],
)
def test_a_stored_model_scores_a_stored_data_set_as_it_did(release, model, stored_scores, tmp_path):
    folder = RELEASED / release
    lines = (folder / stored_scores).read_text().splitlines()
    expected = [float(line.split("\t")[2]) for line in lines]
    found = scores(folder / model, folder / "data", tmp_path)
    assert found == pytest.approx(expected, abs=1e-5)
    assert max(found) <= 1


@each_release
def test_a_stored_checkpoint_trains_on_as_it_did(release, tmp_path):
    run = shutil.copytree(release / "run", tmp_path / "run")
    magnet("train", run / "config.yaml", f"data={release}/data", f"out={run}", "train.max_steps=6")
    expected = json.loads((release / "next_losses.json").read_text())
    assert losses(run) == pytest.approx(expected, abs=1e-4)
