"""Learning from classes, without labels, from several data sets, and in a second stage."""

import csv
import json
import os
import subprocess

import pytest
from groups import FRAGMENTS, arguments, learn
from program import command, magnet, magnet_json
from runs import last_checkpoint, losses, rows
from safetensors.numpy import load_file

from kill_and_resume import outcome


@pytest.fixture(scope="module")
def first_stage(example_classes, tmp_path_factory):
    run = tmp_path_factory.mktemp("first")
    learn("contrastive", example_classes, run)
    return run


@pytest.fixture
def recipes(example_classes, example_tree, first_stage):
    """Each a config, a data set and settings."""
    mixed = (f"mix.data={example_tree}", "mix.weights=1,2")
    return {
        "infonce": ("contrastive", example_classes, "loss.name=infonce"),
        "circle": ("contrastive", example_classes, "loss.name=circle", "model.dropout=0.1"),
        "triplet": ("contrastive", example_classes, "loss.name=triplet"),
        "unlabelled": ("adapt", example_tree, "train.groups=names,parts"),
        "mixed bag": ("bag", example_classes, *mixed),
        "general": ("general", example_classes, *mixed),
        "cosines": ("quick", example_classes, "model.width=16", "train.block_fragments=8"),
        "retrieved": ("rerank", example_classes, f"train.init_from={first_stage}"),
    }


@pytest.mark.parametrize(
    "name",
    ["infonce", "circle", "triplet", "unlabelled", "mixed bag", "general", "cosines", "retrieved"],
)
def test_the_loss_is_the_same_on_one_two_and_three_ranks(recipes, name, tmp_path):
    config, data, *settings = recipes[name]
    for ranks in (None, 2, 3):
        learn(config, data, tmp_path / str(ranks), *settings, "eval.final_splits=", ranks=ranks)
    alone = losses(tmp_path / "None")
    assert len(set(alone)) == 8
    for ranks in ("2", "3"):
        assert losses(tmp_path / ranks) == pytest.approx(alone, rel=1e-3)


@pytest.mark.parametrize(
    "name", ["circle", "unlabelled", "mixed bag", "general", "cosines", "retrieved"]
)
def test_a_resumed_run_equals_an_unbroken_one_bit_for_bit(recipes, name, tmp_path):
    config, data, *settings = recipes[name]
    settings += ["eval.every_steps=5", "checkpoint.every_steps=5"]
    learn(config, data, tmp_path / "whole", *settings)
    learn(config, data, tmp_path / "broken", *settings, "train.max_steps=5")
    assert "resuming after step 5" in learn(config, data, tmp_path / "broken", *settings).stderr
    assert outcome(tmp_path / "broken") == outcome(tmp_path / "whole")


def test_a_batch_of_4096_fragments_fits_in_2_gib(tmp_path):
    """They have about 330 nodes each. Keeping all their activations takes over 3 GiB."""
    bodies = [path.read_text().partition("{")[2] for path in FRAGMENTS]
    for number in range(4096):
        folder = tmp_path / f"classes/c{number % 256}"
        folder.mkdir(parents=True, exist_ok=True)
        blocks = "".join("{" + bodies[number * step % 127] for step in (1, 3, 5, 7))
        (folder / f"{number}.java").write_text(f"int f() {{ g({number}); {blocks} }}")
    options = ("--semantic=none", "--no-pairs", "--shares=1,0,0")
    magnet("preprocess", tmp_path / "classes", "--out", tmp_path / "data", *options)

    settings = ("model.width=64", "model.readout_width=1024", "train.batch_size=4096")
    words = arguments("contrastive", tmp_path / "data", tmp_path / "run", *settings)
    with subprocess.Popen(command(*words, "train.max_steps=1")) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    assert rows(tmp_path / "run")[0]["fragments"] == 4096
    assert usage.ru_maxrss << 10 < 2 << 30


@pytest.mark.parametrize("metric", ["map_at_r", "average_precision", "f1"])
def test_validation_goes_by_its_metric_and_leaves_a_threshold(metric, example_classes, tmp_path):
    learn("contrastive", example_classes, tmp_path, f"eval.metric={metric}", "eval.every_steps=2")
    validations = rows(tmp_path, "validation.jsonl")
    best = [row for row in validations if row["best"]][-1]
    assert best[metric] == max(row[metric] for row in validations)
    result = magnet_json("eval", tmp_path, "--data", example_classes, "--split", "valid")
    assert result["threshold"] == best["threshold"] != 0.5
    found = result[metric]["value"] if metric == "map_at_r" else result[metric]
    assert found == pytest.approx(best[metric])


def test_data_sets_take_turns_by_their_weights(example_classes, example_tree, tmp_path):
    def digests(name, *settings):
        learn("bag", example_classes, tmp_path / name, "train.max_steps=12", *settings)
        return [row["fragment_digest"] for row in rows(tmp_path / name)]

    alone = digests("alone")
    mixed = digests("mixed", f"mix.data={example_tree}", "mix.weights=1,3")
    assert [digest for digest in mixed if digest in alone] == alone[:3]


def test_the_second_stage_trains_matching_alone(first_stage, example_classes, tmp_path):
    learn("rerank", example_classes, tmp_path, f"train.init_from={first_stage}")
    before, after = load_file(first_stage / "model.safetensors"), last_checkpoint(tmp_path)
    changed = {name.split(".")[0] for name in before if (before[name] != after[name]).any()}
    assert changed == {"cross"}

    def average_precisions(run):
        result = magnet_json("eval", run, "--data", example_classes)
        return result["average_precision"], result["baselines"]["embedding"]["average_precision"]

    by_model, by_embedding = average_precisions(first_stage)
    assert by_model == by_embedding
    assert average_precisions(tmp_path)[1] == by_embedding != average_precisions(tmp_path)[0]


def test_data_that_an_objective_cannot_use_is_refused_with_the_remedy(example_tree, tmp_path):
    for config, remedy in (("fast", "configs/contrastive.yaml"), ("contrastive", "adapt.yaml")):
        assert remedy in learn(config, example_tree, tmp_path / "run", status=2).stderr
        assert not (tmp_path / "run").exists()


def test_a_tree_that_is_divided_trains_without_validation(example_tree, tmp_path):
    options = ("--format=tree", "--shares=0.8,0.1,0.1", "--out", tmp_path / "data")
    magnet("preprocess", example_tree.with_name("tree"), *options)
    assert "no validation split" in learn("adapt", tmp_path / "data", tmp_path / "run").stderr


def test_a_sweep_ranks_by_the_objectives_metric(example_classes, tmp_path):
    base, _, _, *settings = arguments("bag", "", "")[1:]
    (tmp_path / "sweep.yaml").write_text(
        json.dumps({"base": str(base), "grid": {"loss.temperature": [0.05, 0.5]}})
    )
    words = (f"data={example_classes}", f"out={tmp_path / 'out'}", *settings)
    magnet("sweep", tmp_path / "sweep.yaml", *words)
    with (tmp_path / "out/leaderboard.csv").open() as table:
        figures = [float(row["mean_map_at_r"]) for row in csv.DictReader(table)]
    kept = [rows(run.parent, run.name)[-1] for run in tmp_path.glob("out/**/validation.jsonl")]
    assert figures == pytest.approx(sorted((row["map_at_r"] for row in kept), reverse=True))
