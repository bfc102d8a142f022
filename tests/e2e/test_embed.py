"""`magnet embed`, and `magnet score` on pairs that have no labels."""

import csv
import io
import shutil

import numpy as np
import pytest
from gpu import gpu_build
from program import ROOT, magnet, magnet_json
from runs import scores

CORPUS = ROOT / "examples/corpus"
FRAGMENTS = CORPUS / "fragments"
SEED = ROOT / "tests/e2e/released/2/run"
TWO_METHODS = """class Two {
  int twice(int a) {
    return 2 * a;
  }

  void greet(String name) { System.out.println("Hello " + name); }
}
"""


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def scored(*words, ranks=None):
    return [row["score"] for row in magnet_json("score", *words, ranks=ranks)]


@pytest.fixture
def tree(tmp_path):
    folder = tmp_path / "my, tree"
    (folder / "lib").mkdir(parents=True)
    (folder / "Two.java").write_text(TWO_METHODS)
    (folder / "lib/half.py").write_text("def half(x):\n    return x / 2\n")
    (folder / "lib/Binary.java").write_bytes(b"\0\1")
    return folder


def test_each_function_gets_its_place_and_a_vector_of_length_one(example_model, tree, tmp_path):
    words = ("embed", tree, tree / "Two.java", "--model", example_model)
    found = magnet_json(*words, "--out", tmp_path / "X.npy")
    places = [[str(one[key]) for key in ("file", "name", "start", "end")] for one in found]
    assert places == [
        [str(tree / "Two.java"), "twice", "2", "4"],
        [str(tree / "Two.java"), "greet", "6", "6"],
        [str(tree / "lib/half.py"), "half", "1", "2"],
    ]
    matrix = np.load(tmp_path / "X.npy")
    assert np.array_equal(matrix, np.float32([one["vector"] for one in found]))
    assert np.linalg.norm(matrix, axis=1) == pytest.approx(1, abs=1e-5)
    assert [list(row.values()) for row in table((tmp_path / "X.index.csv").read_text())] == places

    printed = magnet(*words, "--exclude=*.py", "--min-tokens=15")
    (row,) = table(printed.stdout)
    assert row["name"] == "greet"
    assert np.float32(list(row.values())[4:]) == pytest.approx(matrix[1], abs=1e-5)
    assert "Binary.java cannot be read as Java" in printed.stderr


def test_whole_files_have_the_vectors_of_evaluation(example_model, example_data, tmp_path):
    magnet("eval", example_model, "--data", example_data, "--brief", "--embeddings", tmp_path / "v")
    lines = (line.split("\t") for line in (tmp_path / "v").read_text().splitlines())
    expected = {f"{name}.java": np.float32(values) for name, *values in lines}
    found = magnet_json("embed", FRAGMENTS, "--whole-files", "--model", example_model, ranks=2)
    assert len(found) == 128 and len(expected) > 10
    by_name = {one["name"]: one for one in found}
    for name, vector in expected.items():
        assert by_name[name]["vector"] == pytest.approx(vector, abs=1e-5)
        assert by_name[name]["end"] == len((FRAGMENTS / name).read_text().splitlines())


def test_embed_names_what_it_cannot_do(example_model, tree, tmp_path):
    for words, cause in [
        ((tree / "lib/Binary.java", "--model", example_model), "Binary.java cannot be read"),
        ((tree / "Absent.java", "--model", example_model), "Absent.java"),
        ((tree, "--model", SEED), "has no embedding"),
        ((tree, "--model", example_model, "--out", tree / "Two.java"), "end it in .npy"),
    ]:
        assert cause in magnet("embed", *words, status=2).stderr
    words = ("embed", tree, "--model", example_model, "--out", tmp_path / "none.npy")
    assert magnet_json(*words, "--max-nodes=2") == []
    assert len(np.load(tmp_path / "none.npy")) == 0


@pytest.mark.parametrize("loss", ["logistic", "infonce"])
def test_a_list_of_ids_or_of_files_scores_as_evaluation_does(
    example_model, example_data, example_classes, tmp_path, loss
):
    model = example_model
    if loss == "infonce":  # which scores by the embedding alone
        model = tmp_path / "run"
        config = (ROOT / "configs/bag.yaml", "model.width=8", "model.hash_buckets=512")
        short = ("train.max_steps=2", "train.batch_size=16", "train.precision=fp32")
        magnet("train", *config, *short, f"data={example_classes}", f"out={model}")
    expected = pytest.approx(scores(model, example_data, tmp_path, "--brief"), abs=1e-5)
    pairs = [(row["a"], row["b"]) for row in table((CORPUS / "test.csv").read_text())]

    shutil.copytree(FRAGMENTS, tmp_path / "source/fragments")
    magnet("preprocess", tmp_path / "source", "--out", tmp_path / "unlabelled")
    (tmp_path / "ids.txt").write_text("".join(f"{a} {b}\n" for a, b in pairs))
    words = (tmp_path / "ids.txt", "--model", model, "--data", tmp_path / "unlabelled")
    assert scored(*words) == expected

    saved = "\ufeffb;a\r\n" + "".join(f"{b}.java;{a}.java\r\n" for a, b in pairs)
    (tmp_path / "files.csv").write_text(saved)
    assert (
        scored(tmp_path / "files.csv", "--model", model, "--root", FRAGMENTS, ranks=2) == expected
    )


def test_a_list_of_functions_keeps_its_rows_when_some_cannot_be_scored(example_model, tree):
    (tree / "pairs.csv").write_text(
        "Two.java:twice,Two.java:absent\nTwo.java:twice,Two.java:6\nlib/Binary.java,Two.java\n"
    )
    words = ("score", tree / "pairs.csv", "--model", example_model, "--root", tree)
    assert 'no function called "absent"' in magnet(*words, status=2).stderr
    assert "already uses" in magnet(*words, "--out", tree / "pairs.csv", status=2).stderr
    result = magnet(*words, "--keep-going", "--out", tree / "scores.csv")
    assert "2 of the 3 pairs have no score" in result.stderr
    first, second, third = table((tree / "scores.csv").read_text())
    assert first == {"a": "Two.java:twice", "b": "Two.java:absent", "score": "", "verdict": ""}
    assert third["score"] == ""
    sides = (tree / "Two.java:twice", tree / "Two.java:greet")
    alone = magnet_json("compare", *sides, "--model", example_model)
    assert float(second["score"]) == pytest.approx(alone["score"], abs=1e-5)
    assert int(second["verdict"]) == alone["clone"]


def test_a_header_of_other_names_is_not_taken_for_a_pair(example_model, tree):
    rows = "code1,code2\nTwo.java:twice,Two.java:greet\n"
    words = ("score", tree / "pairs.csv", "--model", example_model, "--root", tree, "--keep-going")
    (tree / "pairs.csv").write_text(rows)
    assert "If that is a header, call its columns a and b" in magnet(*words, status=2).stderr
    (tree / "pairs.csv").write_text("a,b\n" + rows)
    assert [score is None for score in scored(*words[1:])] == [True, False]


def test_an_unknown_id_is_named(example_model, example_data, tmp_path):
    (tmp_path / "pairs.csv").write_text("a,b\ngcd_1a,gcd_9z\n")
    words = ("score", tmp_path / "pairs.csv", "--model", example_model, "--data", example_data)
    assert 'has the id "gcd_9z"' in magnet(*words, status=2).stderr


def test_a_gpu_embeds_and_scores_as_the_cpu_does(example_model, tree):
    (tree / "pairs.csv").write_text("Two.java:twice,Two.java:greet\n")
    answers = []
    with gpu_build():
        for device in ("cpu", "cuda"):
            words = ("--model", example_model, "--device", device)
            vectors = [one["vector"] for one in magnet_json("embed", tree, *words)]
            answers.append(np.append(vectors, scored(tree / "pairs.csv", "--root", tree, *words)))
    assert answers[1] == pytest.approx(answers[0], abs=1e-5)


def test_a_warning_names_the_line_of_the_file(example_model, tmp_path):
    file = tmp_path / "Late.java"
    file.write_text("class Late {" + "\n" * 40 + "  int f(int a) {\n    return a + ;\n  }\n}\n")
    assert "line 42" in magnet("embed", file, "--model", example_model).stderr
