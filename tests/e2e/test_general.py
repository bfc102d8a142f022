"""The general architecture, and small copies of a model."""

import numpy as np
import pytest
from groups import learn
from program import magnet, magnet_json
from runs import losses, scores
from safetensors.numpy import load_file


@pytest.fixture(scope="module")
def run(example_classes, example_tree, tmp_path_factory):
    folder = tmp_path_factory.mktemp("general")
    settings = (f"mix.data={example_tree}", "model.width=32", "model.bag_width=64")
    learn("general", example_classes, folder, *settings)
    return folder


def test_an_export_is_small_and_scores_alike(run, example_data, tmp_path):
    small = tmp_path / "small.safetensors"
    magnet("export", run, "--out", small, "--threshold", "0.25")
    assert small.stat().st_size < 0.35 * (run / "model.safetensors").stat().st_size
    exact, rounded = scores(run, example_data, tmp_path), scores(small, example_data, tmp_path)
    assert rounded == pytest.approx(exact, abs=0.01) and rounded != exact
    assert magnet_json("eval", small, "--data", example_data, "--brief")["threshold"] == 0.25
    stored, weights = load_file(small), load_file(run / "model.safetensors")["bag.weight"]
    error = np.abs(stored["bag.weight"] * stored["bag.weight/scale"] - weights)
    assert (error <= np.abs(weights).max(1, keepdims=True) / 253).all()


def test_an_export_replaces_no_file(run):
    before = (run / "model.safetensors").read_bytes()
    result = magnet("export", run, "--out", run / "model.safetensors", status=2)
    assert "exists already" in result.stderr
    assert (run / "model.safetensors").read_bytes() == before


def test_a_score_does_not_depend_on_the_rest_of_the_batch(run, example_data, tmp_path):
    together = scores(run, example_data, tmp_path)
    assert scores(run, example_data, tmp_path, "--batch-nodes=1") == pytest.approx(
        together, abs=1e-5
    )


@pytest.mark.parametrize("kept", ["readout_width", "bag_width", "lexical_width"])
def test_each_part_learns_alone(kept, example_classes, tmp_path):
    others = {"readout_width", "bag_width", "lexical_width"} - {kept}
    settings = ("train.batch_size=128", "eval.split=", *(f"model.{part}=0" for part in others))
    still = ("model.token_dropout=0", "model.bag_dropout=0", "model.rename_share=0")
    learn("general", example_classes, tmp_path, *settings, *still, "mix.weights=")
    assert losses(tmp_path)[-1] < 0.99 * losses(tmp_path)[0]
