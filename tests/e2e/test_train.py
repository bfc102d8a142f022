"""Training and evaluation as a user runs them."""

import json

import pytest
from program import ROOT, magnet, magnet_json
from runs import losses, preprocess_with, printed_types, rows, scores, train, train_arguments

NO_DROPOUT = "model.dropout=0"


@pytest.fixture(scope="module")
def run(example_data, tmp_path_factory):
    """Twenty steps without a launcher, with dropout."""
    folder = tmp_path_factory.mktemp("run")
    train(example_data, folder)
    return folder


def test_the_fast_recipe_learns_and_prints_the_table(example_data, tmp_path):
    budget = ("train.max_steps=120", "train.batch_size=16", "optimizer.learning_rate=0.005")
    table = train(example_data, tmp_path, *budget, "train.precision=auto", ranks=2).stdout
    result = magnet_json("eval", tmp_path, "--data", example_data, "--split", "train")
    assert result["f1"] > 0.8  # calling every pair a clone gives 0.5
    printed = printed_types(table)
    by_type = json.loads((tmp_path / "results.json").read_text())["test"]["by_type"]
    assert list(printed) == ["T1", "T2", "VST3", "ST3", "MT3", "T4"]
    assert printed == {name: [str(t["pairs"]), str(t["found"])] for name, t in by_type.items()}


@pytest.mark.parametrize("batch", [8, 2], ids=["full", "a rank without pairs"])
def test_one_two_and_three_ranks_give_the_same_losses(example_data, tmp_path, batch):
    for ranks in (1, 2, 3):
        settings = (NO_DROPOUT, f"train.batch_size={batch}")
        train(example_data, tmp_path / str(ranks), *settings, ranks=ranks)
    alone = losses(tmp_path / "1")
    assert len(alone) == 20
    assert losses(tmp_path / "2") == pytest.approx(alone, abs=1e-4)
    assert losses(tmp_path / "3") == pytest.approx(alone, abs=1e-4)


def test_dropout_does_not_depend_on_ranks_or_accumulation(run, example_data, tmp_path):
    train(example_data, tmp_path / "split", "train.batch_size=4", "train.accumulate=2", ranks=2)
    assert losses(tmp_path / "split") == pytest.approx(losses(run), abs=1e-4)
    train(example_data, tmp_path / "without", NO_DROPOUT)
    assert losses(tmp_path / "without") != pytest.approx(losses(run), abs=1e-4)


def test_a_model_gives_the_same_counts_on_any_number_of_ranks(run, example_data, tmp_path):
    during_training = json.loads((run / "results.json").read_text())["test"]
    for ranks in (None, 2, 3):
        assert magnet_json("eval", run, "--data", example_data, ranks=ranks) == during_training
    seven = preprocess_with(tmp_path, test=slice(7))
    results = [magnet_json("eval", run, "--data", seven, ranks=ranks) for ranks in (1, 2, 3, 8)]
    assert results[0]["pairs"] == 7
    assert all(result == results[0] for result in results)


def test_a_pair_scores_the_same_in_another_data_set(run, example_data, tmp_path):
    alone = scores(run, preprocess_with(tmp_path, test=slice(5, 6)), tmp_path)
    assert alone == pytest.approx(scores(run, example_data, tmp_path)[5:6], abs=1e-5)


def test_predictions_follow_the_source_and_add_up_to_the_counts(run, example_data, tmp_path):
    path = tmp_path / "predictions.txt"
    result = magnet_json("eval", run, "--data", example_data, "--predictions", path)
    truth = [row.split(",") for row in (ROOT / "examples/corpus/test.csv").read_text().split()[1:]]
    predicted = [row.split("\t") for row in path.read_text().splitlines()]
    assert [row[:2] for row in predicted] == [row[:2] for row in truth]
    outcomes = [ours[2] + theirs[2] for ours, theirs in zip(predicted, truth, strict=True)]
    counts = [outcomes.count(outcome) for outcome in ("11", "10", "01", "00")]
    assert counts == [result[name] for name in ("tp", "fp", "fn", "tn")]


def test_evaluation_counts_the_pairs_that_preprocessing_lost(run, tmp_path):
    magnet("preprocess", ROOT / "examples/corpus", "--out", tmp_path / "data", "--max-nodes", 90)
    result = magnet_json("eval", run, "--data", tmp_path / "data")
    assert 0 < result["not_scored"] == 144 - result["pairs"]
    text = magnet("eval", run, "--data", tmp_path / "data").stdout
    assert f"{result['not_scored']} more pairs were not scored" in text


def test_no_file_of_the_user_is_overwritten(run, example_data, tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    assert "would be overwritten" in train(example_data, tmp_path, status=2).stderr
    assert (tmp_path / "config.yaml").read_text() == "mine"
    model = run / "model.safetensors"
    result = magnet("eval", run, "--data", example_data, "--scores", model, status=2)
    assert "already uses" in result.stderr


def test_only_the_first_rank_prints(example_data):
    assert magnet_json("inspect", example_data, ranks=2)["fragments"] == 128


def test_validation_keeps_the_best_model_and_stops_early(example_data, tmp_path):
    settings = ("train.max_steps=500", "eval.every_steps=2", "eval.patience=3")
    train(example_data, tmp_path, *settings, ranks=2)
    validations = rows(tmp_path, "validation.jsonl")
    assert [row["best"] for row in validations[-4:]] == [True, False, False, False]
    best = validations[-4]
    assert best["f1"] == max(row["f1"] for row in validations)
    result = magnet_json("eval", tmp_path, "--data", example_data, "--split", "valid", "--brief")
    assert result == {key: best[key] for key in result}


def test_the_plateau_schedule_halves_the_rate(tmp_path):
    data = preprocess_with(tmp_path, train=slice(8), valid=slice(40))  # one step an epoch
    plateau = ("schedule.plateau_factor=0.5", "schedule.plateau_patience=0")
    constant = ("schedule.warmup_steps=0", "schedule.decay_steps=0", "optimizer.learning_rate=0.01")
    train(data, tmp_path / "run", *plateau, *constant)
    rate, lowest, expected = 0.01, float("inf"), []
    for row in rows(tmp_path / "run", "validation.jsonl"):
        expected.append(rate)
        if row["loss"] < lowest * (1 - 1e-4):
            lowest = row["loss"]
        else:
            rate /= 2
    assert expected[-1] < 0.01
    assert [row["learning_rate"] for row in rows(tmp_path / "run")] == pytest.approx(expected)


def test_without_a_validation_split_the_last_model_is_kept(example_data, tmp_path):
    result = train(preprocess_with(tmp_path, train=slice(50)), tmp_path / "run")
    assert "no validation split" in result.stderr
    evaluate = ("eval", tmp_path / "run", "--data", example_data)
    assert magnet_json(*evaluate)["threshold"] == 0.5
    assert magnet_json(*evaluate, "--tune-on", "valid")["threshold"] != 0.5
    assert "cannot choose" in magnet(*evaluate, "--tune-on", "test", status=2).stderr


def test_a_bad_key_is_reported_once_before_any_work(example_data, tmp_path):
    result = train(example_data, tmp_path / "run", "train.bacth_size=4", ranks=3, status=2)
    assert result.stderr.count("did you mean 'train.batch_size'") == 1
    assert not (tmp_path / "run").exists()


def test_an_error_on_one_rank_ends_the_job(example_data, tmp_path):
    (tmp_path / "file").touch()
    result = train(example_data, tmp_path / "file/run", ranks=2, status=2)
    assert "rank 0: cannot create" in result.stderr


def test_a_log_file_gets_plain_lines(example_data, tmp_path):
    result = magnet(*train_arguments(example_data, tmp_path), "--json")
    assert "pairs/s" in result.stderr
    assert "\x1b" not in result.stderr
    assert json.loads(result.stdout)["test"]["pairs"] == 144


def test_the_logs_say_where_the_time_went(run):
    phases = ["data", "forward", "backward", "waiting", "all_reduce", "optimizer"]
    for row in rows(run):
        seconds = row["seconds"]
        assert list(seconds) == phases
        assert min(seconds["forward"], seconds["backward"], seconds["optimizer"]) > 0
        assert row["data_wait_share"] == pytest.approx(seconds["data"] / sum(seconds.values()))
        assert sum(seconds.values()) <= row["pairs"] / row["pairs_per_second"] * 1.01


@pytest.mark.parametrize("config", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.name)
def test_a_bundled_config_passes_its_checks(config, example_data, tmp_path):
    mix = [f"mix.data={example_data},{example_data}"] if config.name == "general.yaml" else []
    magnet("train", config, f"data={example_data}", *mix, f"out={tmp_path / 'run'}", "--check")
    assert not (tmp_path / "run").exists()
