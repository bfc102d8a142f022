"""What the model that ships adds to a scan: MT3 and T4."""

import pytest
from program import ROOT, magnet_json
from trees import SUM, UNRELATED, types_by_files, write_tree

CORPUS = ROOT / "examples/corpus/fragments"
TASKS = ("copy", "digest", "matrix", "search", "sort", "words")
SEARCHES = [(CORPUS / f"search_{way}a.java").read_text() for way in (1, 5, 6, 8)]
HEAVILY_EDITED = """\
int sum(int[] values, int limit) {
    Objects.requireNonNull(values);
    int total = 0;
    for (int i = 0; i < values.length; i++) {
        if (values[i] > limit) continue;
        total += values[i];
        history.add(i, total);
    }
    cache.put(limit, total);
    observer.notifyAll();
    timer.stop();
    lock.unlock();
    dirty = true;
    return total;
}"""


@pytest.fixture
def tree(tmp_path):
    """Has one solution for each of several tasks."""
    files = {f"{task}.java": (CORPUS / f"{task}_1a.java").read_text() for task in TASKS}
    return write_tree(tmp_path, {**files, "A.java": SUM, "E.java": UNRELATED})


def found(tree, *options):
    return types_by_files(magnet_json("scan", tree, "--no-blocks", *options))


def test_a_heavily_edited_copy_and_another_solution_are_found_and_nothing_else(tree):
    write_tree(tree, {"B.java": HEAVILY_EDITED, "other.java": SEARCHES[1]})
    assert found(tree) == {("A.java", "B.java"): "MT3", ("other.java", "search.java"): "T4"}
    assert found(tree, "--no-model") == found(tree, "--weakest=ST3") == {}


def test_several_solutions_of_one_task_do_not_hide_each_other(tree):
    others = {f"search{number}.java": code for number, code in enumerate(SEARCHES[1:])}
    [group] = magnet_json("scan", write_tree(tree, others), "--no-blocks")["groups"]
    assert {member["file"] for member in group["members"]} == {"search.java", *others}


def test_a_pair_that_works_together_needs_more_than_a_lead(tree):
    def is_found():
        return "T4" in found(tree).values()

    write_tree(tree, {"search.java": "\n".join(SEARCHES[:2])})
    assert not is_found()
    calling = SEARCHES[1].replace("return -1;", "return binarySearch(values, key);")
    write_tree(tree, {"search.java": SEARCHES[0], "other.java": calling})
    assert not is_found()
    write_tree(tree, {"other.java": calling.replace("binarySearch", "binarySeek")})
    assert is_found()


def test_a_weak_threshold_takes_the_place_of_the_rules(tree):
    write_tree(tree, {"search.java": "\n".join(SEARCHES[:2])})
    report = magnet_json("scan", tree, "--no-blocks", "--weak-threshold=-1")
    assert len(report["pairs"]) == 9 * 8 / 2
    best = report["pairs"][0]
    assert found(tree, f"--weak-threshold={best['score'] - 0.001}") == {
        ("search.java", "search.java"): "T4"
    }


def test_a_threshold_holds_for_weak_clones_too(tree):
    write_tree(tree, {"other.java": SEARCHES[1]})
    [pair] = magnet_json("scan", tree, "--no-blocks")["pairs"]
    assert list(found(tree, f"--threshold={pair['score'] - 0.01}").values()) == ["T4"]
    assert not found(tree, f"--threshold={pair['score'] + 0.01}")
