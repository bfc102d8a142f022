"""Runs that start from another model, and the keys that steer the optimiser."""

import json

import pytest
from groups import learn
from program import ROOT, magnet
from runs import last_checkpoint, losses, preprocess_with, scores, train
from safetensors import safe_open
from safetensors.numpy import load_file

STILL = ("optimizer.learning_rate=1e-12", "train.max_steps=1")


def stored(run, entry):
    with safe_open(run / "model.safetensors", "numpy") as file:
        return json.loads(file.metadata()[entry])


def fine_tune(donor, data, run, *settings, **options):
    """With a config whose own model is wider, and splits no tokens."""
    words = (f"data={data}", f"out={run}", f"train.init_from={donor}", "train.precision=fp32")
    return magnet("train", ROOT / "configs/paper.yaml", *words, *STILL, *settings, **options)


def test_the_shape_and_the_tokenisation_come_from_the_file(example_model, example_data, tmp_path):
    result = fine_tune(example_model, example_data, tmp_path / "run")
    assert "model.sub_tokens" in result.stderr
    assert stored(tmp_path / "run", "config")["model.width"] == 16
    assert scores(tmp_path / "run", example_data, tmp_path) == pytest.approx(
        scores(example_model, example_data, tmp_path), abs=1e-6
    )


@pytest.mark.parametrize(
    "setting", ["model.sub_tokens=false", "model.statement_tokens=false", "model.hash_buckets=7"]
)
def test_another_tokenisation_is_refused(setting, example_model, example_data, tmp_path):
    result = fine_tune(example_model, example_data, tmp_path / "run", setting, status=2)
    assert setting.partition("=")[0] in result.stderr
    assert not (tmp_path / "run").exists()


def test_an_extended_vocabulary_starts_with_the_same_scores(example_data, tmp_path):
    donor, run = tmp_path / "donor", tmp_path / "run"
    train(preprocess_with(tmp_path, train=slice(6)), donor)
    fine_tune(donor, example_data, run, "train.extend_vocabulary=true")
    before, after = (stored(one, "vocabulary")["tokens"] for one in (donor, run))
    assert set(before) < set(after)
    assert scores(run, example_data, tmp_path) == pytest.approx(
        scores(donor, example_data, tmp_path), abs=1e-6
    )


def test_only_matching_that_was_never_trained_is_warned_of(
    example_model, example_classes, example_data, tmp_path
):
    learn("contrastive", example_classes, tmp_path / "embedder")
    staged = ("loss.embedding_weight=1", "loss.embedding_steps=5")
    for donor, warns in ((example_model, False), (tmp_path / "embedder", True)):
        result = fine_tune(donor, example_data, tmp_path / str(warns), *staged)
        assert ("matching stays untrained" in result.stderr) == warns


def test_code_that_was_read_another_way_is_warned_of(example_model, example_data, tmp_path):
    hidden = tmp_path / "hidden"
    magnet("preprocess", ROOT / "examples/corpus", "--out", hidden, "--hide-names")
    for result in (
        fine_tune(example_model, hidden, tmp_path / "tuned"),
        train(example_data, tmp_path / "mixed", *STILL, f"mix.data={hidden}"),
        magnet("eval", example_model, "--data", hidden),
    ):
        assert f"the code of {hidden} was read with --hide-names" in result.stderr


def test_freezing_weights_that_were_never_trained_is_warned_of(example_data, tmp_path):
    result = train(example_data, tmp_path, *STILL, "optimizer.frozen=gcn")
    assert "without train.init_from" in result.stderr


def test_frozen_weights_stay_as_they_were(example_model, example_data, tmp_path):
    settings = ("optimizer.frozen=embedding,*.ffn", "optimizer.weight_decay=0.1")
    train(example_data, tmp_path, f"train.init_from={example_model}", *settings, ranks=2)
    before, after = load_file(example_model / "model.safetensors"), last_checkpoint(tmp_path)
    assert {name for name in before if (before[name] == after[name]).all()} == {
        name for name in before if name == "embedding.weight" or ".ffn." in name
    }


@pytest.mark.parametrize("setting", ["optimizer.frozen=gnc", "optimizer.rates=gnc:2"])
def test_a_name_of_no_weight_is_refused_with_those_that_exist(setting, example_data, tmp_path):
    assert "embedding, gcn" in train(example_data, tmp_path, setting, status=2).stderr


def test_clones_count_by_their_weight(example_data, tmp_path):
    def first_loss(weight):
        train(example_data, tmp_path / str(weight), *STILL, f"loss.clone_weight={weight}")
        return losses(tmp_path / str(weight))[0]

    one, two, four = map(first_loss, (1, 2, 4))
    assert 0 < two - one < one
    assert four - two == pytest.approx(2 * (two - one), rel=1e-3)
