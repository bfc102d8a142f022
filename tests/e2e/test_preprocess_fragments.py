"""Data sets whose splits are lists of fragments, as a user makes them."""

import json

import h5py
import pytest
from program import ROOT, magnet, magnet_json
from trees import IN_C, SUM, UNRELATED, write_tree

SOLUTIONS = {
    "java": ("java", "int trap(int[] height) {{ return height[{}]; }}"),
    "c": ("c", "int trap(int *height) {{ return height[{}]; }}"),
    "cpp": ("cpp", "int trap(int *height) {{ return height[0] ? trap(height + {}) : 0; }}"),
    "python": ("py", "def trap(height):\n    return height[{}]\n"),
}


@pytest.fixture
def contest(tmp_path):
    files = {
        f"{language}/p{problem}/ann.{ending}": code.format(problem)
        for language, (ending, code) in SOLUTIONS.items()
        for problem in range(5)
    }
    splits = "problem\tsplit\np0\ttrain\np1\ttrain\np2\ttrain\np3\ttest\np4\ttest\n"
    return write_tree(tmp_path / "contest", {**files, "splits.tsv": splits})


def preprocess(source, *options, ranks=None):
    return magnet_json("preprocess", source, "--out", source.parent / "data", *options, ranks=ranks)


def counts(report):
    return {
        name: (split["members"], split["class_count"], split["pairs"], split["clones"])
        for name, split in report["splits"].items()
    }


def test_a_contest_is_split_by_problem_across_languages(contest):
    report = preprocess(contest, "--semantic=none")
    assert counts(report) == {"train": (12, 3, 36, 18), "test": (8, 2, 24, 12)}
    assert report["splits"]["test"]["classes"] == ["p3", "p4"]
    lines = magnet("inspect", contest.parent / "data").stdout.splitlines()
    assert [line.split()[-2:] for line in lines[2:4]] == [["members", "classes"], ["12", "3"]]


def test_options_choose_languages_pairs_and_further_lists(contest, tmp_path):
    (tmp_path / "few.csv").write_text("java/p0/ann\ncpp/p3/ann.cpp\n")
    report = preprocess(
        contest,
        *("--semantic=none", "--languages=java,cpp", "--no-pairs", "--max-pairs=test=2"),
        f"--fragments=few={tmp_path / 'few.csv'}",
    )
    assert report["options"]["languages"] == ["java", "cpp"]
    assert counts(report) == {"train": (6, 3, 0, 0), "test": (4, 2, 2, 1), "few": (2, 2, 0, 0)}


def test_the_index_is_as_documented(contest):
    preprocess(contest, "--semantic=none")
    with h5py.File(contest.parent / "data/index.h5") as index:
        assert index["members-test"][:].tolist() == [3, 4, 8, 9, 13, 14, 18, 19]
        assert index["languages"][::5].tolist() == [1, 2, 0, 4]


def test_hidden_names_are_in_no_view(contest):
    for options, is_there in [((), True), (("--hide-names",), False)]:
        report = preprocess(contest, "--languages=java,python", *options)
        with h5py.File(contest.parent / "data/index.h5") as index:
            strings = index["string_bytes"][:].tobytes()
        assert (b"trap" in strings, b"height" in strings) == (is_there, is_there)
        assert report["options"]["hide_names"] != is_there


def test_the_compiler_sees_the_hidden_names(contest):
    if "no LLVM" in magnet("--version").stdout:
        pytest.skip("this build has no LLVM")
    words = ("graph", contest / "cpp/p1/ann.cpp", "--view=semantic", "--variant=identifiers")
    assert "trap" in json.dumps(magnet_json(*words))
    hidden = json.dumps(magnet_json(*words, "--hide-names"))
    assert ("f1" in hidden, "trap" in hidden, "height" in hidden) == (True, False, False)


def test_a_project_is_refused_as_classes_and_read_as_a_tree_on_any_ranks(tmp_path):
    files = {"core/Sum.java": SUM, "core/Greet.java": UNRELATED, "native/sum.c": IN_C}
    project = write_tree(tmp_path / "project", files)
    refusal = magnet("preprocess", project, "--out", tmp_path / "data", status=2).stderr
    assert "--format tree" in refusal
    assert "--format classes" in refusal

    options = ("--format=tree", "--min-tokens=10", "--exclude=Greet.*")
    alone = preprocess(project, *options)
    assert counts(alone) == {"train": (2, 0, 0, 0)}
    elsewhere = ("preprocess", project, "--out", tmp_path / "other", *options)
    assert magnet_json(*elsewhere, ranks=2)["fingerprint"] == alone["fingerprint"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--no-pairs", "--max-pairs=5"), "needs the name of a split"),
        (("--fragments=list.csv",), "--fragments takes the name of a split"),
        (("--languages=java",), "the layouts classes and tree alone"),
        (("--languages=cobol",), "--languages"),
        (("--exclude=test",), "go with --format tree"),
    ],
)
def test_options_that_cannot_apply_are_refused(tmp_path, options, message):
    words = ("preprocess", ROOT / "examples/corpus", "--out", tmp_path / "data", *options)
    assert message in magnet(*words, status=2).stderr
