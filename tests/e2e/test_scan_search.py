"""`magnet search`."""

import shutil
import subprocess

import pytest
from program import BUILD, magnet, magnet_json
from trees import IN_C, SUM, four_copies, write_tree


def files_of(report):
    return [match["file"] for match in report["matches"]]


WITH_AND_WITHOUT_MODEL = pytest.mark.parametrize("model", [[], ["--no-model"]], ids=str)


@WITH_AND_WITHOUT_MODEL
def test_a_search_ranks_the_other_functions_of_the_language(model, tmp_path):
    tree = write_tree(four_copies(tmp_path / "tree"), {"a.c": IN_C})
    report = magnet_json("search", tree / "A.java:sum", tree, *model)
    assert (report["model"] is None) == bool(model)
    best, *_, worst = report["matches"]
    assert best == {
        "file": "b/B.java",
        "start": 2,
        "end": 12,
        "name": "sum",
        "score": pytest.approx(1, abs=1e-5),
    }
    assert (
        len(report["matches"]) == 4
        and worst["file"] == "E.java"
        and worst["score"] < (0.3 if model else 0.5)
    )
    scores = [match["score"] for match in report["matches"]]
    assert scores == sorted(scores, reverse=True)
    assert magnet_json("search", tree / "A.java:5", tree, *model, ranks=2) == report

    outside = write_tree(tmp_path, {"Query.java": SUM}) / "Query.java"
    assert files_of(magnet_json("search", outside, tree, "--top=2", *model)) == [
        "A.java",
        "b/B.java",
    ]
    assert f"1.000  {tree}/A.java:2-12 sum" in magnet("search", outside, tree, *model).stdout


def test_with_a_model_a_search_scores_as_compare_does(example_model, tmp_path):
    query = four_copies(tmp_path) / "A.java:sum"
    report = magnet_json("search", query, tmp_path, "--model", example_model)
    assert sorted(files_of(report)) == ["D.java", "E.java", "b/B.java", "b/C.java"]
    compared = magnet_json("compare", example_model, query, tmp_path / "D.java:sum")
    score = report["matches"][files_of(report).index("D.java")]["score"]
    assert score == pytest.approx(compared["score"], abs=1e-5)


def test_a_class_tells_methods_of_one_name_apart(tmp_path):
    write_tree(tmp_path, {"A.java": f"{SUM}\nclass Inner {{\n{SUM}\n}}"})
    for name, other in [("C.sum", 14), ("Inner.sum", 2), ("Inner::sum", 2)]:
        [match] = magnet_json("search", tmp_path / f"A.java:{name}", tmp_path)["matches"]
        assert match["start"] == other


def test_what_lies_around_or_within_the_query_is_no_match(tmp_path):
    outer = f"Object outer() {{\nreturn new Object() {{\n{SUM}\n}};\n}}"
    write_tree(tmp_path, {"A.java": outer, "B.java": SUM})
    for name in ("outer", "sum"):
        assert files_of(magnet_json("search", tmp_path / f"A.java:{name}", tmp_path)) == ["B.java"]


def test_a_whole_file_of_any_size_can_be_the_query(tmp_path):
    query = write_tree(tmp_path, {"Query.java": "\n".join([SUM] * 5)}) / "Query.java"
    report = magnet_json("search", query, four_copies(tmp_path / "tree"), "--max-nodes=150")
    assert files_of(report)[-1] == "E.java"


def test_a_bad_query_is_refused(tmp_path):
    (four_copies(tmp_path) / "empty.py").touch()
    assert (
        "it has sum at line 2" in magnet("search", tmp_path / "A.java:x", tmp_path, status=2).stderr
    )
    assert "has no code" in magnet("search", tmp_path / "empty.py", tmp_path, status=2).stderr


def front_alone(folder):
    """A search that it answers has not loaded LibTorch: the whole program beside it cannot run."""
    (folder / "with-torch").mkdir(parents=True)
    shutil.copyfile(BUILD / "with-torch/magnet", folder / "with-torch/magnet")
    (folder / "share").symlink_to(BUILD / "share")
    return shutil.copy(BUILD / "magnet", folder)


@WITH_AND_WITHOUT_MODEL
def test_a_search_of_a_scanned_tree_needs_only_the_cache(model, tmp_path):
    tree, front = four_copies(tmp_path / "tree"), front_alone(tmp_path / "bin")
    words = ["search", tree / "b/C.java", tree, "--exclude=typo", *model]

    def from_cache():
        return subprocess.run([front, *words], capture_output=True, text=True)

    expected = magnet(*words, "--no-cache")
    assert "cannot start" in from_cache().stderr
    magnet("scan", tree, *model)
    assert (from_cache().stdout, from_cache().stderr) == (expected.stdout, expected.stderr)

    write_tree(tree, {"New.java": SUM.replace("seen++", "seen--")})
    assert "cannot start" in from_cache().stderr
    changed = magnet(*words)
    assert "New.java" in changed.stdout and changed.stderr.count("matches nothing") == 1
    assert from_cache().stdout == changed.stdout
