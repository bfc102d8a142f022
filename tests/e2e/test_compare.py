"""`magnet compare`."""

import pytest
from program import ROOT, magnet, magnet_json
from runs import preprocess_with, scores, train
from trees import EDITED, IN_C, RENAMED, SUM, UNRELATED, write_tree

FRAGMENTS = ROOT / "examples/corpus/fragments"
RELEASED = ROOT / "tests/e2e/released"


@pytest.fixture
def tree(tmp_path):
    return write_tree(
        tmp_path,
        {"A.java": f"{UNRELATED}\n{SUM}", "B:b.java": f"{RENAMED}\n{EDITED}\n{SUM}", "a.c": IN_C},
    )


def first_test_pair():
    a, b, _ = (ROOT / "examples/corpus/test.csv").read_text().splitlines()[1].split(",")
    return FRAGMENTS / f"{a}.java", FRAGMENTS / f"{b}.java"


@pytest.mark.parametrize("model", ["1/run", "2/run"])
def test_two_files_get_the_score_that_eval_gives_them(model, example_data, tmp_path):
    result = magnet_json("compare", RELEASED / model, *first_test_pair())
    expected = scores(RELEASED / model, example_data, tmp_path, "--brief")[0]
    assert result["score"] == pytest.approx(expected, abs=1e-5)
    assert result["clone"] == (expected > result["threshold"])


def test_code_is_read_as_the_models_own_data_was(tmp_path):
    preprocess_with(tmp_path, train=slice(40), test=slice(2))
    magnet(
        "preprocess",
        tmp_path / "source",
        "--out",
        tmp_path / "data",
        "--basic-blocks",
        "--rename-locals",
    )
    train(tmp_path / "data", tmp_path / "run", "train.max_steps=1", "eval.final_splits=")
    expected = scores(tmp_path / "run", tmp_path / "data", tmp_path, "--brief")[0]
    result = magnet_json("compare", tmp_path / "run", *first_test_pair())
    assert result["score"] == pytest.approx(expected, abs=1e-6)


def test_a_function_is_chosen_by_name_or_line(example_model, tree):
    for other, kind in [("add", "T2"), ("20", "ST3"), ("26-36", "T1")]:
        result = magnet_json(
            "compare", example_model, f"{tree}/A.java:sum", f"{tree}/B:b.java:{other}"
        )
        assert result["type"] == kind
    assert (result["score"], result["clone"]) == (pytest.approx(1), True)
    for other, cause in [
        ("B:b.java:sum", "sum at line 13, sum at line 26: choose one"),
        ("A.java:add", "it has greet at line 2, sum at line 11"),
        ("A.java:1", "no function at line"),
        ("C.java:sum", "C.java: No such file"),
    ]:
        assert (
            cause
            in magnet("compare", example_model, tree / "A.java", tree / other, status=2).stderr
        )


def test_a_model_of_an_earlier_release_says_that_it_knows_no_c(tree):
    result = magnet("compare", RELEASED / "1/run", tree / "a.c", tree / "a.c")
    assert "trained on Java, and not on C:" in result.stderr
    result = magnet("compare", RELEASED / "2/run", tree / "A.java", tree / "A.java")
    assert "does not say which languages" in result.stderr


def test_each_statement_attends_to_one_of_the_other_function(example_model, tree):
    places = (f"{tree}/A.java:sum", f"{tree}/A.java:greet")
    for model in (example_model, RELEASED / "2/run"):
        attention = magnet_json("compare", model, *places, "--attention")["attention"]
        assert (
            {14, 15, 16, 17, 19, 20}
            <= {row["line"] for row in attention["a"]}
            <= set(range(11, 22))
        )
        assert {row["attends_to"] for row in attention["a"]} <= set(range(2, 11))
        assert {row["attends_to"] for row in attention["b"]} <= set(range(11, 22))
        assert all(0 < row["weight"] < 1 for row in attention["a"] + attention["b"])
    assert (
        "16  total += values[i];" in magnet("compare", example_model, *places, "--attention").stdout
    )


def test_sharp_attention_finds_the_same_statement_in_a_copy(example_data, tree):
    run = tree / "run"
    settings = (
        "model.attention_scale=100",
        "model.details=true",
        "model.width=32",
        "train.max_steps=1",
    )
    magnet(
        "train",
        ROOT / "configs/seed.yaml",
        f"data={example_data}",
        f"out={run}",
        *settings,
        "eval.split=",
        "eval.final_splits=",
    )
    result = magnet_json("compare", run, f"{tree}/A.java:sum", f"{tree}/B:b.java:26", "--attention")
    assert {row["attends_to"] - row["line"] for row in result["attention"]["a"]} == {26 - 11}
