"""Every stage of a pipeline or a sweep is checked before the queue. Slurm is a mock."""

import json
import shlex
from pathlib import Path

import pytest
from program import magnet, magnet_json
from slurm_user import AWKWARD, CONFIG, CORPUS, MockSlurm, User, write_sweep


@pytest.fixture
def user(tmp_path):
    return User(MockSlurm(tmp_path / "bin"), tmp_path / AWKWARD)


def jobs_in(calls):
    return [Path(word).stem for call in calls for word in call if word.endswith(".sbatch")]


def dry_run(user, script, *words):
    lines = user.call(script, "--dry-run", *words).stdout.splitlines()
    return [shlex.split(line)[1:] for line in lines if not line.startswith("#")]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (("--semantc", "none"), "--semantc"),
        (("--semantic", "never"), "never"),
        (("--max-pairs", "many"), "a whole number"),
        (("--pairs", "test=nowhere.csv"), "there is no nowhere.csv"),
    ],
)
def test_a_mistake_in_preprocessing_submits_nothing(user, options, complaint):
    assert complaint in user.call("pipeline", CORPUS, CONFIG, "w", "--", *options, status=2).stderr
    alone = user.call("submit", "preprocess", CORPUS, "--out", "w", *options, status=2)
    assert complaint in alone.stderr
    assert not user.cluster.calls() and not (user.home / "w").exists()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("grid: {model.dropout: [0.1, 7]}", "in the trials of model.dropout=7"),
        ("seeds: [1, 2]\ngird: {model.width: [16]}", "did you mean 'grid'"),
        ("seeds: [1, 2]\nranks: 5", "do not divide among 3 nodes"),
    ],
)
def test_a_mistake_in_the_pipelines_sweep_submits_nothing(user, text, complaint):
    (user.home / "sweep.yaml").write_text(text)
    assert complaint in user.call("pipeline", CORPUS, "sweep.yaml", "w", status=2).stderr
    assert not user.cluster.calls() and not (user.home / "w").exists()


@pytest.mark.parametrize(
    "text",
    [
        "seeds: [1, 2]\n",
        "\ufeffgrid:\r\n  model.width: [16, 32]\r\n",
        json.dumps({"variants": {"a": {"model.dropout": 0}}}, indent=2),
    ],
)
def test_a_sweep_file_needs_no_base(user, text):
    (user.home / "sweep.yaml").write_text(text)
    user.submit(CORPUS, "sweep.yaml", "w", script="pipeline")
    assert jobs_in(user.cluster.calls()) == ["preprocess", "plan"]


def test_a_config_is_not_taken_for_a_sweep_because_of_a_word(user):
    (user.home / "config.yaml").write_text('train: {split: "my set: one"}')
    assert jobs_in(dry_run(user, "pipeline", CORPUS, "config.yaml", "w"))[1] == "train"


def test_checking_needs_no_data_and_writes_nothing(tmp_path):
    sweep = tmp_path / write_sweep(tmp_path, [0.1, 0.2], seeds=[1, 2, 3], ranks=2)
    data, out = tmp_path / "data", tmp_path / "out"
    size = magnet_json("sweep", sweep, f"data={data}", f"out={out}", "--check")
    assert size == {"trials": 6, "candidates": 2, "ranks": 2}
    magnet("preprocess", tmp_path / "source", "--out", data, "--check")
    assert list(tmp_path.iterdir()) == [sweep]


@pytest.mark.parametrize(
    ("line", "options", "job"),
    [
        ("", ["--nodes=4"], "train-multinode"),
        ("", ["--nodes=1-4"], "train-multinode"),
        ("sbatch_options=(-N 2)", [], "train-multinode"),
        ("sbatch_options=(-N 2)", ["--nodes=1"], "train"),
        ("", [], "train"),
    ],
)
def test_the_pipeline_knows_training_on_several_nodes(user, line, options, job):
    user.configure(line)
    user.submit(*options, CORPUS, CONFIG, "w", script="pipeline")
    assert jobs_in(user.cluster.calls()) == ["preprocess", job, "eval"]


def test_an_options_value_is_not_taken_for_the_source(user):
    refusal = user.call("pipeline", "--nodes", 4, CORPUS, CONFIG, "w", status=2).stderr
    assert "as one word: --nodes=4" in refusal


def test_on_several_nodes_the_doctor_goes_first_with_the_runs_settings(user):
    user.submit("--nodes=4", CORPUS, CONFIG, "w", "train.threads=3", "seed=2", script="pipeline")
    user.cluster.start(2, user.home, SLURM_JOB_NUM_NODES="4")
    doctor, training = user.cluster.calls("srun")
    assert doctor[-2:] == ["doctor", "train.threads=3"] and "train" in training


def test_a_dry_run_prints_what_is_then_submitted(user):
    words = ("--nodes=4", CORPUS, CONFIG, user.home / "w", "seed=2", "--", "--semantic", "none")
    printed = dry_run(user, "pipeline", *words)
    assert not user.cluster.calls() and not (user.home / "w").exists()
    user.submit(*words, script="pipeline")
    numbered = [[word.replace(":JOB", ":") for word in call] for call in printed]
    assert len(printed) == 3 and numbered == user.cluster.calls()


def test_a_dry_run_shows_the_jobs_that_follow_the_planning(user):
    sweep = write_sweep(user.home, [0.1, 0.2, 0.3], ranks=4)
    calls = dry_run(user, "pipeline", "--nodes=8", "--array=1-3%1", CORPUS, sweep, "w")
    assert jobs_in(calls) == ["preprocess", "plan", "sweep", "collect", "train-multinode", "eval"]
    assert "--dry-run" not in calls[1]
    assert "--nodes=2" in calls[2] and "--nodes=8" not in calls[2] and "--array=1-3%1" in calls[2]
    assert "--nodes=8" in calls[4] and "--array=1-3%1" not in calls[4]


def test_a_dry_run_of_a_sweep_stores_no_plan(user, example_data):
    words = ("sweep", write_sweep(user.home, [0.1, 0.2]), f"data={example_data}", "out=sweep")
    assert "--array=1-2%8" in user.call("submit", *words, "--dry-run").stdout
    assert not user.cluster.calls() and not (user.home / "sweep").exists()
