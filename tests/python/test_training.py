"""Training with a callback, and reading what runs and sweeps leave."""

import shutil
import threading
from pathlib import Path

import magnet
import optuna
import pandas as pd
import pytest
import torch
from installed import SMALL, SMALL_WORDS, command_json, losses, run


def test_training_equals_the_commands_whatever_modes_the_caller_has(data):
    seen = []
    with torch.inference_mode(), torch.autocast("cpu"):
        results = magnet.train(
            "fast",
            data,
            "here",
            SMALL,
            on_evaluation=lambda row: seen.append((row, threading.current_thread())),
        )
    config = magnet.CONFIGS / "fast.yaml"
    assert results == command_json("train", config, f"data={data}", "out=there", *SMALL_WORDS)
    assert losses("here") == losses("there") and len(losses("here")) == 20
    assert not pd.DataFrame(magnet.read_run("here")).filter(like="hyperparameters").size
    rows = magnet.read_run("here", "validation")
    assert seen == [(row, threading.main_thread()) for row in rows]
    table = pd.DataFrame(rows)
    assert list(table["step"]) == [8, 16, 20] and table["by_type.T1.recall"].dtype == float


def test_an_exception_in_the_callback_loses_no_step(data, small_run):
    def fail(row):
        raise KeyError(row["step"])

    with pytest.raises(KeyError, match="8"):
        magnet.train("fast", data, "run", SMALL, on_evaluation=fail)
    assert len(losses("run")) == 8
    steps = []
    magnet.train("fast", data, "run", SMALL, on_evaluation=lambda row: steps.append(row["step"]))
    assert steps == [16, 20] and losses("run") == losses(small_run)


def test_a_callback_ends_training_only_by_returning_true(data):
    def answer(row):
        return [row] if row["step"] == 8 else True

    assert "test" in magnet.train("fast", data, "run", SMALL, on_evaluation=answer)
    assert len(losses("run")) == 16


def test_optuna_drives_and_prunes_trials(data):
    def objective(trial):
        def report(row):
            trial.report(row["f1"], row["step"])
            if trial.should_prune():
                raise optuna.TrialPruned

        rate = trial.suggest_categorical("rate", [1e-9, 3e-3])
        settings = SMALL | {"optimizer.learning_rate": rate}
        magnet.train("fast", data, f"trial{trial.number}", settings, on_evaluation=report)
        return magnet.read_run(f"trial{trial.number}", "validation")[-1]["f1"]

    study = optuna.create_study(direction="maximize")
    for rate, least in ((3e-3, -1), (1e-9, 2)):
        study.pruner = optuna.pruners.ThresholdPruner(lower=least)
        study.enqueue_trial({"rate": rate})
        study.optimize(objective, n_trials=1)
    assert [trial.state.name for trial in study.trials] == ["COMPLETE", "PRUNED"]
    assert [len(losses(f"trial{number}")) for number in (0, 1)] == [20, 8]


@pytest.mark.parametrize(
    ("config", "settings", "message"),
    [
        ("fastest", {}, "the configs that ship are .*fast, "),
        ("fast", {"train.max_step": 1}, "train.max_step"),
        ("fast", {"train.max_steps": "many"}, "train.max_steps"),
        ("fast", {"train.max_steps": None}, "train.max_steps is None"),
    ],
)
def test_a_bad_setting_is_named(data, config, settings, message):
    with pytest.raises(magnet.InputError, match=message):
        magnet.train(config, data, "run", settings)


def test_a_sweep_is_read_as_typed_rows(data):
    Path("sweep.yaml").write_text(
        f"base: {magnet.CONFIGS / 'fast.yaml'}\ngrid:\n  optimizer.learning_rate: [0.001, 0.003]\n"
    )
    run("magnet", "sweep", "sweep.yaml", f"data={data}", "out=sweep", *SMALL_WORDS)
    trials = pd.DataFrame(magnet.read_sweep("sweep"))
    assert sorted(trials["optimizer.learning_rate"]) == [0.001, 0.003]
    assert list(trials["status"]) == ["done", "done"]
    first = magnet.read_run(Path("sweep", trials["run"][0]), "validation")
    assert trials["valid_f1"][0] == max(row["f1"] for row in first)
    assert magnet.read_sweep("sweep", "leaderboard")[0]["mean_f1"] == trials["valid_f1"][0]


def test_a_log_is_read_while_it_is_written_and_refused_when_damaged(small_run):
    log = shutil.copytree(small_run, Path("run")) / "metrics.jsonl"
    log.write_text(log.read_text() + '{"step": 21, "lo')
    assert losses("run") == losses(small_run)
    log.write_text(log.read_text() + "\n")
    with pytest.raises(magnet.InputError, match=r"metrics\.jsonl:21"):
        magnet.read_run("run")
    with pytest.raises(magnet.InputError, match="not the folder of a sweep"):
        magnet.read_sweep("run")
