"""What evaluation reports beside the counts."""

import csv
from collections import Counter

import numpy as np
import pytest
from program import ROOT, magnet, magnet_json
from runs import preprocess_with, scores, train


@pytest.fixture(scope="module")
def run(example_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train(example_data, folder, "eval.clone_share=0.1")
    return folder


def labels_of(split):
    with (ROOT / f"examples/corpus/{split}.csv").open() as file:
        return np.array([row["label"] == "1" for row in csv.DictReader(file)])


def test_the_figures_follow_from_the_scores(run, example_data, tmp_path):
    result = magnet_json("eval", run, "--data", example_data, "--clone-share", "0.1")
    found, clones = np.array(scores(run, example_data, tmp_path)), labels_of("test")
    precisions = [clones[found >= score].mean() for score in found[clones]]
    assert result["average_precision"] == pytest.approx(np.mean(precisions))
    curve = result["pr_curve"]
    assert curve["recall"][-1] == 1
    for threshold, precision in zip(curve["threshold"], curve["precision"], strict=True):
        assert precision == pytest.approx(clones[found > threshold].mean())
    assert result["histogram"]["clones"] == np.histogram(found[clones], 50, (-1, 1))[0].tolist()
    low, high = result["intervals"]["f1"]
    assert low < result["f1"] < high

    def f1_at_a_tenth(found, clones, threshold):
        recall, alarms = ((found[kind] > threshold).mean() for kind in (clones, ~clones))
        return 0.2 * recall / (0.1 + 0.1 * recall + 0.9 * alarms)

    shared = result["at_clone_share"]
    assert shared["f1"] == pytest.approx(f1_at_a_tenth(found, clones, shared["threshold"]))
    valid = np.array(scores(run, example_data, tmp_path, "--split=valid")), labels_of("valid")
    best = max(f1_at_a_tenth(*valid, threshold) for threshold in [-1, *valid[0]])
    assert f1_at_a_tenth(*valid, shared["threshold"]) == pytest.approx(best)
    assert result["baselines"]["always_clone"]["precision"] == pytest.approx(clones.mean())


def test_the_details_hold_everything_about_each_pair(run, example_data, tmp_path):
    found = scores(run, example_data, tmp_path, "--brief")
    result = magnet_json("eval", run, "--data", example_data, "--details", tmp_path / "pairs.csv")
    rows, listed = (
        list(csv.DictReader(path.read_text().splitlines()))
        for path in (tmp_path / "pairs.csv", ROOT / "examples/corpus/test.csv")
    )
    assert [{key: row[key] for key in ("a", "b", "label")} for row in rows] == listed
    assert [float(row["score"]) for row in rows] == found
    outcomes = Counter(row["label"] + row["verdict"] for row in rows)
    for outcome, count in {"11": "tp", "01": "fp", "10": "fn", "00": "tn"}.items():
        assert outcomes[outcome] == result[count]
    types = Counter(row["type"] for row in rows)
    assert types.pop("") == result["fp"] + result["tn"]
    assert types == {name: counts["pairs"] for name, counts in result["by_type"].items()}


def test_only_bigclonebenchs_test_pairs_are_marked_as_that_benchmark(run, real_data, tmp_path):
    magnet("preprocess", real_data / "bcb", "--out", tmp_path, "--semantic=none")
    for split, mark in (("test", "bigclonebench-test"), ("valid", None)):
        result = magnet_json("eval", run, "--data", tmp_path, "--split", split, "--brief")
        assert result.get("benchmark") == mark


def test_the_written_embeddings_are_those_of_the_baseline(run, example_data, tmp_path):
    result = magnet_json("eval", run, "--data", example_data, "--embeddings", tmp_path / "vectors")
    lines = (line.split("\t") for line in (tmp_path / "vectors").read_text().splitlines())
    vectors = {name: np.array(values, dtype=float) for name, *values in lines}
    with (ROOT / "examples/corpus/test.csv").open() as file:
        cosines = np.array([vectors[row["a"]] @ vectors[row["b"]] for row in csv.DictReader(file)])
    baseline = result["baselines"]["embedding"]
    found = cosines > baseline["threshold"]
    assert labels_of("test")[found].mean() == pytest.approx(baseline["precision"])


def test_training_and_any_number_of_ranks_report_the_same(run, example_data):
    words = ("eval", run, "--data", example_data, "--clone-share", "0.1", "--threads", "1")
    alone = magnet_json(*words)
    assert magnet_json(*words, ranks=3) == alone
    assert (
        train(example_data, run, "eval.clone_share=0.1").stdout.strip()
        == magnet(*words).stdout.strip()
    )


def test_no_threshold_is_chosen_on_the_split_that_is_judged(run, example_data, tmp_path):
    only_test = preprocess_with(tmp_path, test=slice(None))
    for words in (["--data", example_data, "--split=valid"], ["--data", only_test]):
        tf_idf = magnet_json("eval", run, *words)["baselines"]["tf_idf"]
        assert tf_idf["f1"] is None and tf_idf["average_precision"] > 0
        assert "--tune-on" in magnet("eval", run, *words, "--clone-share=0.1", status=2).stderr
    assert "between 0 and 1" in magnet("eval", run, *words, "--clone-share=13.7", status=2).stderr


def test_evaluation_knows_which_splits_shaped_the_model(example_data, tmp_path):
    train(example_data, tmp_path, "train.split=valid", "eval.split=train")
    result = magnet_json("eval", tmp_path, "--data", example_data)
    assert (result["twins"]["split"], result["baselines"]["tuned_on"]) == ("valid", "train")


def test_clones_alone_give_recall_and_nothing_that_needs_other_pairs(run, tmp_path):
    (tmp_path / "clones.csv").write_text("search_7b,search_8b,1\ngcd_7a,gcd_8a,1\n")
    pairs = f"clones={tmp_path / 'clones.csv'}"
    magnet("preprocess", ROOT / "examples/corpus", "--out", tmp_path / "data", "--pairs", pairs)
    words = ("eval", run, "--data", tmp_path / "data", "--split=clones", "--threshold=-1")
    result = magnet_json(*words)
    two_of_two = pytest.approx([0.025**0.5, 1])
    assert result["intervals"] == dict(level=0.95, precision=None, recall=two_of_two, f1=None)
    assert result["average_precision"] is result["baselines"] is result["pr_curve"] is None
    assert "may not be what the model saw" in magnet(*words).stderr


@pytest.mark.parametrize("rows", ["search_7b,gcd_8b,0\ngcd_7a,sort_8a,0\n", "a,b,label\n"])
def test_a_figure_with_nothing_to_count_is_null_and_not_zero(run, tmp_path, rows):
    (tmp_path / "others.csv").write_text(rows)
    pairs = f"others={tmp_path / 'others.csv'}"
    magnet("preprocess", ROOT / "examples/corpus", "--out", tmp_path / "data", "--pairs", pairs)
    words = ("eval", run, "--data", tmp_path / "data", "--split=others", "--threshold=1")
    result = magnet_json(*words)
    assert result["precision"] is result["recall"] is result["f1"] is None
    shown = magnet(*words)
    assert "precision -  recall -  F1 -" in shown.stdout
    assert "gives no recall" in shown.stderr and "gives no precision" in shown.stderr


def test_a_brief_report_has_the_counts_alone(run, example_data):
    assert list(magnet_json("eval", run, "--data", example_data, "--brief"))[-1] == "by_type"
