"""The shipped recipes must do well on code that they were not trained on.

Each floor lies below what several seeds reach, and well above what an untrained model does.
"""

import pytest
from program import ROOT, magnet, magnet_json

UNTRAINED = ("optimizer.learning_rate=1e-12", "train.max_steps=1")


def on_test_split(config, data, run, *settings, steps):
    budget = (f"train.max_steps={steps}", f"schedule.decay_steps={steps}", "eval.every_steps=0")
    words = (
        f"data={data}",
        f"out={run}",
        "train.threads=1",
        "train.precision=fp32",
        *budget,
        *settings,
    )
    return magnet_json("train", ROOT / f"configs/{config}.yaml", *words)["test"]


@pytest.mark.parametrize(("config", "floor"), [("contrastive", 0.8), ("bag", 0.92)])
def test_classes_teach_an_embedding_that_retrieves_other_implementations(
    config, floor, example_classes, tmp_path
):
    small = ("train.batch_size=32", "schedule.warmup_steps=5")
    small += ("model.min_count=3",) if config == "contrastive" else ("model.hash_buckets=8192",)

    def map_at_r(name, *settings):
        result = on_test_split(
            config, example_classes, tmp_path / name, *small, *settings, steps=60
        )
        return result["map_at_r"]["value"]

    assert map_at_r("untrained", *UNTRAINED) < floor < map_at_r("trained")


@pytest.mark.parametrize("config", ["quick", "fast"])
def test_pairs_teach_a_model_that_judges_other_implementations(config, example_data, tmp_path):
    small = ("train.batch_size=32", "schedule.warmup_steps=5")
    small += ("loss.embedding_steps=60",) if config == "fast" else ()

    def f1(name, *settings):
        return on_test_split(config, example_data, tmp_path / name, *small, *settings, steps=80)[
            "f1"
        ]

    assert f1("untrained", *UNTRAINED) < 0.85 < f1("trained")


def test_contest_problems_teach_an_embedding_that_carries_over_to_other_problems(
    real_data, tmp_path
):
    for problem in range(1, 81):
        (tmp_path / f"source/{problem}").mkdir(parents=True)
        for path in sorted((real_data / f"poj104/{problem}").iterdir())[:40]:
            (tmp_path / f"source/{problem}/{path.name}").write_bytes(path.read_bytes())
    splits = ("--classes", "train=1-64", "--classes", "test=65-80", "--no-pairs")
    magnet(
        "preprocess", tmp_path / "source", "--out", tmp_path / "data", "--semantic=none", *splits
    )
    settings = ("model.min_count=30", "train.batch_size=64")
    result = on_test_split("contrastive", tmp_path / "data", tmp_path / "run", *settings, steps=200)
    assert result["map_at_r"]["value"] > 0.82
