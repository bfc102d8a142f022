"""The public data sets load, with the counts that their files have."""

import shutil

import pytest
from program import magnet, magnet_json


def inspected(source, out, *options):
    magnet("preprocess", source, "--out", out, *options)
    return magnet_json("inspect", out)


def listed_pairs(report):
    return {name: s["pairs"] + s["lost_pairs"] for name, s in report["splits"].items()}


def test_bigclonebench_has_repeats_and_twins_but_shares_no_function(real_data, tmp_path):
    report = inspected(real_data / "bcb", tmp_path)
    assert report["fragments"] >= 9130
    assert listed_pairs(report) == {"train": 90102, "valid": 4000, "test": 4000}
    assert report["audit"]["splits"]["train"]["repeated_pairs"] == 90102 - 87849
    overlaps = {(o["earlier"], o["later"]): o for o in report["audit"]["overlaps"]}
    assert [overlap["fragments"] for overlap in overlaps.values()] == [0, 0, 0]
    assert overlaps["train", "test"]["twins"] == 126


@pytest.mark.parametrize(
    ("name", "pairs"),
    [
        ("bcb-faast", {"train": 5000, "valid": 2000}),
        ("gcj", {"train": 999 * 998 // 2, "valid": 333 * 332 // 2, "test": 333 * 332 // 2}),
        ("bcb-export", {"test": 6000}),
    ],
)
def test_the_layout_is_known_from_the_files(real_data, tmp_path, name, pairs):
    assert listed_pairs(inspected(real_data / name, tmp_path)) == pairs


def test_bcb406_loads_with_its_own_labels(real_data, tmp_path):
    source = real_data / "bcb406"
    report = inspected(source / "snippets", tmp_path, "--pairs", f"test={source}/finaltruth.csv")
    assert (report["splits"]["test"]["pairs"], report["splits"]["test"]["clones"]) == (406, 27)


def test_a_sample_of_poj104_gets_graphs_for_both_models(real_data, tmp_path):
    for problem in (real_data / "poj104").iterdir():
        (tmp_path / "source" / problem.name).mkdir(parents=True)
        for program in sorted(problem.iterdir())[:2]:
            shutil.copy(program, tmp_path / "source" / problem.name)
    graphs = inspected(tmp_path / "source", tmp_path / "data")["graphs"]
    assert graphs["ast"]["fragments"] >= 0.995 * 208
    assert graphs["semantic operations"]["fragments"] >= 0.97 * 208


@pytest.mark.parametrize(("name", "files"), [("atcoder", 12254), ("leetcode", 637)])
def test_a_contest_shares_no_problem_between_its_splits(real_data, tmp_path, name, files):
    report = inspected(real_data / name, tmp_path, "--languages=c", "--semantic=none")
    assert list(report["splits"]) == ["train", "valid", "test"]
    assert sum(s["members"] for s in report["splits"].values()) + report["skipped"] == files
    assert [overlap["classes"] for overlap in report["audit"]["overlaps"]] == [0, 0, 0]
