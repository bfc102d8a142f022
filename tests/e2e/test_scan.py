"""What `magnet scan` finds."""

import os
import random
import re
import shutil

import pytest
from program import ROOT, magnet, magnet_json
from runs import train
from trees import (
    BY_SYNTAX,
    EDITED,
    IN_C,
    RENAMED,
    SUM,
    UNRELATED,
    four_copies,
    scan,
    types_by_files,
    write_tree,
)

CORPUS = ROOT / "examples/corpus/fragments"
EVERY_NEIGHBOUR = ("--threshold=-1", "--weak-threshold=-1", "--min-tokens=0", "--min-lines=0")


def findings(report):
    """The last digits of a score depend on what shares its batch."""
    pairs = {str((pair["a"], pair["b"], pair["type"])): pair["score"] for pair in report["pairs"]}
    return pairs, [group["members"] for group in report["groups"]]


def assert_same_findings(report, expected):
    (pairs, groups), (expected_pairs, expected_groups) = findings(report), findings(expected)
    assert pairs == pytest.approx(expected_pairs, abs=1e-5)
    assert groups == expected_groups


def test_copies_and_near_misses_are_typed_ranked_and_folded(example_model, tmp_path):
    report = scan(example_model, four_copies(tmp_path), *BY_SYNTAX)
    assert (report["files"], report["functions"], report["compared"]) == (5, 6, 5)
    assert list(types_by_files(report).items()) == [
        (("A.java", "b/B.java"), "T1"),
        (("A.java", "b/C.java"), "T2"),
        (("b/B.java", "b/C.java"), "T2"),
        (("A.java", "D.java"), "ST3"),
        (("D.java", "b/B.java"), "ST3"),
        (("D.java", "b/C.java"), "ST3"),
    ]
    assert report["pairs"][0]["a"] == {
        "file": "A.java",
        "start": 2,
        "end": 12,
        "name": "sum",
        "tree": 0,
    }
    assert report["work"]["embedded_functions"] == 3
    [group] = report["groups"]
    assert (len(group["members"]), group["strongest"], group["weakest"]) == (4, "T1", "ST3")
    assert report["warnings"] == []


def test_each_threshold_and_size_holds_back_its_own_findings(example_model, tmp_path):
    def types(*options):
        return set(types_by_files(scan(example_model, tmp_path, *options)).values())

    four_copies(tmp_path)
    assert types("--threshold=1") == {"T1", "T2"}
    assert types("--threshold=1", "--weak-threshold=-1") == {"T1", "T2", "T4"}
    assert types("--weakest=T1") == {"T1"}
    assert types("--min-tokens=75", *BY_SYNTAX) == types("--min-lines=14", *BY_SYNTAX) == set()
    report = scan(example_model, tmp_path, "--max-nodes=10", *BY_SYNTAX)
    assert set(types_by_files(report).values()) == {"T1", "T2"}
    assert "sum has more than 10 syntax nodes" in report["skipped"][0]["reason"]


def test_weak_candidates_far_from_the_threshold_are_not_scored(example_model):
    def scored(*options):
        return scan(example_model, CORPUS, "--no-cache", "--neighbours=20", *options)["work"][
            "scored_pairs"
        ]

    assert scored("--weakest=ST3") < scored() < scored("--cosine-slack=2")


def test_a_scan_scores_as_compare_does(example_model):
    report = scan(example_model, CORPUS, *EVERY_NEIGHBOUR, "--neighbours=2")
    assert 96 / 2 < report["work"]["scored_pairs"] <= 2 * 2 * report["functions"]
    copies = [pair[side] for pair in report["pairs"] if pair["type"] == "T2" for side in "ab"]
    pair = [one for one in report["pairs"] if one["a"] not in copies and one["b"] not in copies][-1]
    places = [f"{CORPUS / pair[side]['file']}:{pair[side]['start']}" for side in "ab"]
    compared = magnet_json("compare", example_model, *places)
    assert (compared["score"], compared["type"]) == (
        pytest.approx(pair["score"], abs=1e-5),
        pair["type"],
    )


def test_neither_ranks_nor_the_index_change_the_findings(example_model):
    options = (example_model, CORPUS, *EVERY_NEIGHBOUR, "--neighbours=3", "--no-cache")
    alone = scan(*options)
    assert_same_findings(scan(*options, ranks=3), alone)
    assert_same_findings(scan(*options, "--exact-up-to=0", ranks=2), alone)
    assert "searching an index" in magnet("scan", *options, "--exact-up-to=0").stderr


def test_two_trees_give_only_pairs_across_them(example_model, tmp_path):
    old = write_tree(tmp_path / "old", {"A.java": SUM, "B.java": RENAMED, "U.java": UNRELATED})
    new = write_tree(old / "new", {"A.java": EDITED, "U.java": UNRELATED, "V.java": UNRELATED})
    report = scan(example_model, old, new, *BY_SYNTAX)
    assert types_by_files(report) == {
        ("U.java", "U.java"): "T1",
        ("U.java", "V.java"): "T1",
        ("A.java", "A.java"): "ST3",
        ("B.java", "A.java"): "ST3",
    }
    assert {(pair["a"]["tree"], pair["b"]["tree"]) for pair in report["pairs"]} == {(0, 1)}
    assert "name it once" in magnet("scan", example_model, old, f"{old}/.", status=2).stderr


def test_many_copies_are_one_group_and_not_a_square_of_pairs(example_model, tmp_path):
    write_tree(tmp_path, {"A.java": "\n".join([SUM, RENAMED] * 1000), "D.java": EDITED})
    report = scan(example_model, tmp_path, *BY_SYNTAX)
    [group] = report["groups"]
    assert len(group["members"]) == 2001
    assert len(report["pairs"]) < 3 * 2000
    assert len(report["pairs"]) + report["pairs_left_out"] == 2001 * 2000 / 2


def test_a_function_is_no_clone_of_one_within_it_or_within_its_copy(example_model, tmp_path):
    code = f"Object make() {{ return new Object() {{\n{SUM}\n}}; }}"
    write_tree(tmp_path, {"A.java": code, "B.java": code})
    report = scan(example_model, tmp_path, *EVERY_NEIGHBOUR)
    found = [(pair["a"]["name"], pair["b"]["name"]) for pair in report["pairs"]]
    assert found == [("make", "make"), ("sum", "sum")]


def test_a_near_miss_is_found_by_its_shape_where_the_embedding_misleads(example_model, tmp_path):
    other_names = re.sub(r"\b(values|limit|total|seen|log|check|flush|sum|i)\b", "word", EDITED)
    tree = write_tree(
        shutil.copytree(CORPUS, tmp_path / "tree"), {"A.java": SUM, "D.java": other_names}
    )
    report = scan(example_model, tree, *BY_SYNTAX, "--neighbours=1")
    assert types_by_files(report)["A.java", "D.java"] == "ST3"


def test_shared_names_vouch_for_a_near_miss_that_the_model_rejects(example_data, tmp_path):
    # With no validation the threshold is the loss's margin, which nothing then passes.
    unvalidated = (
        "train.max_steps=1",
        "eval.split=",
        "eval.final_splits=",
        "loss.margin=0.9999999",
    )
    train(example_data, tmp_path / "run", *unvalidated)
    strange = re.sub(r"\b(values|limit|total|seen|log|sum|i|length)\b", r"\g<1>2", SUM)
    strange = strange.replace("++;", "--;")
    tree = write_tree(tmp_path / "tree", {"A.java": SUM, "D.java": EDITED, "S.java": strange})
    assert types_by_files(scan(tmp_path / "run", tree)) == {("A.java", "D.java"): "ST3"}
    assert len(scan(tmp_path / "run", tree, *BY_SYNTAX)["pairs"]) == 3


def test_macros_make_no_function_of_a_class_or_a_namespace(example_model, tmp_path):
    methods = "\n".join(IN_C.replace("sum(", f"{name}(") for name in "fg")
    after_macro = IN_C.replace("int sum(", "template <class T> CONSTEXPR inline pair<T, T>\nh(")
    exported = f"class MY_API K : public B {{ public:\n{methods}\n}};"
    code = f"BEGIN_NS namespace a VISIBLE(default) {{\n{exported}\n{after_macro}\n}}"
    write_tree(tmp_path, {"a.hpp": code, "b.inl": code})
    report = scan(example_model, tmp_path, "--weakest=T1")
    assert {pair["a"]["name"] for pair in report["pairs"]} == {"f", "g", "h"}
    assert report["functions"] == 6


def test_c_and_cpp_are_searched_together_and_the_model_says_that_it_knows_neither(
    example_model, tmp_path
):
    arm = "#ifndef X\n    if (n < 0) {}\n    else if (1) {}\n#endif\n    return"
    files = {
        "a.c": IN_C,
        "b.cpp": f"struct S {{\n{IN_C}\n}};",
        "c.h": IN_C.replace("    return", arm),
    }
    write_tree(tmp_path, {**files, "A.java": IN_C.replace("const int *", "int[] ")})
    report = scan(example_model, tmp_path, *EVERY_NEIGHBOUR)
    assert report["functions"] == 4
    assert types_by_files(report).keys() == {("a.c", "b.cpp"), ("a.c", "c.h"), ("b.cpp", "c.h")}
    assert types_by_files(report)["a.c", "b.cpp"] == "T1"
    assert [warning.split(":")[0] for warning in report["warnings"]] == [
        "the model was trained on Java, and not on C",
        "the model was trained on Java, and not on C++",
    ]


def test_files_as_users_save_them_give_the_same_findings(example_model, tmp_path):
    clean = f"// caf\xe9\nclass C {{\n{SUM}\n}}\n"
    saved = {
        "A.java": clean.encode(),
        "B.JAVA": clean.replace("\n", "\r\n").encode("utf-8-sig"),
        "C.java": clean.replace("\n", "\r").encode("latin-1"),
        "empty.java": b"",
        "package-info.java": b"/* nothing */",
    }
    for name, content in saved.items():
        (tmp_path / name).write_bytes(content)
    report = scan(example_model, tmp_path)
    assert list(types_by_files(report).values()) == ["T1"] * 3
    assert {(one["start"], one["end"]) for one in report["groups"][0]["members"]} == {(3, 13)}
    assert report["skipped"] == []


def test_what_cannot_be_read_is_reported_and_passed_over(example_model, tmp_path):
    outside = write_tree(tmp_path / "outside", {"O.java": SUM})
    tree = write_tree(tmp_path / "tree", {"A.java": SUM, "d/B.java": SUM, ".git/G.java": SUM})
    (tree / "binary.java").write_bytes(b"class A {\0\xff")
    (tree / "cut.java").write_text(f"class C {{\n{SUM}\nvoid cut() {{ int a = ")
    (tree / "huge.c").write_bytes(b" " * (5 << 20))
    (tree / "prose.java").write_text("This is ((( no code at all.")
    os.mkfifo(tree / "pipe.java")
    links = {"d/up": "..", "self": "self", "gone.java": "nowhere", "twin": "d", "out": outside}
    # Even root cannot read the start of a process's memory.
    for name, target in {**links, "unreadable.java": "/proc/self/mem"}.items():
        (tree / name).symlink_to(target)
    (outside / "back").symlink_to(tree)

    report = scan(example_model, tree)
    causes = {notice["file"]: notice["reason"] for notice in report["skipped"]}
    expected = {
        "binary.java": "binary",
        "huge.c": "--max-bytes",
        "prose.java": "syntax error",
        "pipe.java": "not a regular file",
        "d/up": "loop",
        "self": "loop",
        "gone.java": "broken link",
        "twin": "name of its own",
        "out": "--follow-links",
        "unreadable.java": "--follow-links",
    }
    assert causes.keys() == expected.keys()
    assert all(expected[name] in causes[name] for name in expected), causes
    assert [notice["file"] for notice in report["recovered"]] == ["cut.java"]
    assert len(report["groups"][0]["members"]) == 3

    followed = scan(example_model, tree, "--follow-links")
    causes = {notice["file"]: notice["reason"] for notice in followed["skipped"]}
    assert "cannot read" in causes["unreadable.java"] and "out/back" in causes
    assert [one["file"] for one in followed["groups"][0]["members"]][-1] == "out/O.java"


@pytest.mark.parametrize("pattern", ["b", "b/", "./b", "/b", "**/b/**", "b/*.java", "[BC].java"])
def test_excludes(example_model, tmp_path, pattern):
    result = magnet(
        "scan",
        example_model,
        "--exclude",
        pattern,
        four_copies(tmp_path),
        "--weakest=T2",
        "--exclude=typo",
    )
    assert "3 file(s)" in result.stdout
    assert result.stderr.count("matches nothing") == 1 and '"typo"' in result.stderr


def test_excludes_see_the_trees_own_path_only_where_it_is_spelled_out(example_model, tmp_path):
    tree = four_copies(tmp_path / "latest/proj")
    excludes = ("--exclude=*test*", f"--exclude={tree}/b/")
    assert scan(example_model, tree, *excludes, "--weakest=T1")["files"] == 3
    result = magnet("scan", example_model, tree, "--exclude=*", "--exit-code=3", status=2)
    assert "cannot pass" in result.stderr


def test_a_second_scan_redoes_only_what_changed(example_model, example_data, tmp_path):
    tree = shutil.copytree(CORPUS, tmp_path / "tree")
    options = (tree, *EVERY_NEIGHBOUR, "--neighbours=3")
    first = scan(example_model, *options)
    second = scan(example_model, *options, ranks=2)
    assert first["work"]["parsed_files"] == 128 and set(second["work"].values()) == {0}
    assert findings(second) == findings(first)

    # The same size and time, which a cache that trusted those would miss.
    path = tree / "gcd_1a.java"
    before = path.stat()
    path.write_text(path.read_text().replace("%", "/"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    (tree / "sort_1a.java").rename(tree / "moved.java")
    changed = scan(example_model, *options)
    assert (changed["work"]["parsed_files"], changed["work"]["embedded_functions"]) == (1, 1)
    assert 0 < changed["work"]["scored_pairs"] < 40
    fresh = scan(example_model, *options, "--no-cache")
    assert_same_findings(changed, fresh)

    train(example_data, tmp_path / "other", "train.max_steps=1", "eval.final_splits=")
    other = scan(tmp_path / "other", *options)["work"]
    assert (other["parsed_files"], other["embedded_functions"]) == (
        0,
        fresh["work"]["embedded_functions"],
    )


def test_neighbours_that_are_brought_up_to_date_are_those_of_a_fresh_scan(example_model, tmp_path):
    draw, waiting = random.Random(0), sorted(CORPUS.iterdir())
    draw.shuffle(waiting)
    options = (example_model, tmp_path, *EVERY_NEIGHBOUR, "--neighbours=2")
    for added, removed, ranks in [(2, 0, None), (60, 0, None), (5, 0, 2), (0, 5, None), (5, 5, 2)]:
        for file in draw.sample(sorted(tmp_path.iterdir()), removed):
            file.unlink()
        for _ in range(added):
            shutil.copy(waiting.pop(), tmp_path)
        assert_same_findings(scan(*options, ranks=ranks), scan(*options, "--no-cache"))


def test_an_edited_copy_is_judged_by_the_renamed_copy_that_it_came_from(tmp_path):
    def calling(prefix):
        return re.sub(r"\b(values|limit|total|seen|log|sum|i|length)\b", rf"{prefix}\1", SUM)

    edited = calling("c").replace("+=", "*=").replace(">", "<")
    for source in "ab":
        files = {f"{name}.java": calling("c" if name == source else name) for name in "ab"}
        tree = write_tree(tmp_path / source, {**files, "D.java": edited})
        assert ("D.java", f"{source}.java") in types_by_files(
            magnet_json("scan", tree, "--no-model")
        )


def test_a_damaged_cache_is_made_again_and_another_file_is_left_alone(example_model, tmp_path):
    cache = tmp_path / "cache"
    options = (example_model, four_copies(tmp_path / "tree"), "--cache", cache)
    first = scan(*options)
    assert cache.stat().st_mode & 0o077 == 0
    cache.write_bytes(cache.read_bytes()[:-9])
    assert scan(*options) == first
    cache.write_text("my notes")
    assert "not a scan's cache" in magnet("scan", *options, status=2).stderr
    assert cache.read_text() == "my notes"
    assert "not saved" in magnet("scan", *options[:2], "--cache", cache / "below").stderr


def test_the_exit_status_can_fail_a_build(example_model, tmp_path):
    four_copies(tmp_path)
    assert (
        "1. 4 functions"
        in magnet("scan", example_model, tmp_path, *BY_SYNTAX, "--exit-code=3", status=3).stdout
    )
    magnet("scan", example_model, tmp_path, "--exit-code=3", ranks=2, status=3)
    magnet("scan", example_model, tmp_path, "--exit-code=3", "--min-tokens=500")


def test_bad_requests_are_refused(example_model, tmp_path):
    four_copies(tmp_path)
    for words, cause in [
        ((example_model, tmp_path / "absent"), "cannot scan the folder"),
        ((example_model, tmp_path / "A.java"), "Not a directory"),
        ((example_model, tmp_path, "--threshold=nan"), "from -1 to 1"),
        ((example_model, tmp_path, "--html", tmp_path / "A.java"), "that name is for code"),
        ((example_model, tmp_path, "--csv", example_model / "model.safetensors"), "already uses"),
    ]:
        assert cause in magnet("scan", *words, status=2).stderr


def test_lost_functions_are_listed_and_a_header_is_no_failure(example_model, tmp_path):
    (tmp_path / "a.c").write_text("int f() { return 1; }\nENTRY_POINT { return 2; }\n")
    (tmp_path / "a.h").write_text("PUBLIC(int) f(void) WARN_UNUSED;\nDECLARE_LIST(a, b)\n")
    for parsed_files in (2, 0):  # the second scan reads its cache
        report = scan(example_model, tmp_path)
        assert report["work"]["parsed_files"] == parsed_files
        assert (report["files"], report["functions"], report["skipped"]) == (2, 1, [])
        assert [(notice["file"], notice["line"]) for notice in report["lost"]] == [("a.c", 2)]
