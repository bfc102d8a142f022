"""Python, mixed languages and legacy encodings, in every command."""

import os
import shutil
import signal

import pytest
from program import ROOT, Job, magnet, magnet_json
from runs import train
from trees import BY_SYNTAX, SUM, scan, types_by_files, write_tree

BODY = """\
total = 0
seen = 0
for value in values:
    if value > limit:
        continue
    total += value
    seen += 1
log("summed", seen, [v for v in values if v])
print(total)
"""
FUNCTION = "def add_up(values, limit):\n" + "".join(f"    {line}\n" for line in BODY.splitlines())
METHOD = "class Sums:\n    @staticmethod\n" + "".join(
    f"    {line}\n" for line in FUNCTION.replace("total", "acc").splitlines()
)
EDITED = FUNCTION.replace("    print", "    check(total)\n    flush()\n    print")
# The second byte of this comment's last character is that of a backslash.
JAPANESE_C = "int twice(int n) {\n  // \u8868\n  n *= 2;\n  return n;\n}\n"


@pytest.fixture(scope="module")
def mixed_data(tmp_path_factory):
    """Two problems, each solved in Java, C and Python."""
    source = tmp_path_factory.mktemp("mixed")
    solutions = {
        "gcd": (
            "def gcd(a, b):\n    while b:\n        a, b = b, a % b\n    return a + {}\n",
            "int gcd(int a, int b) {{ return b ? gcd(b, a % b) : a + {}; }}\n",
        ),
        "sort": (
            "items = list(map(int, input().split()))\nprint(sorted(items)[{}:])\n",
            "void order(int *items, int n) {{ qsort(items + {}, n, sizeof *items, less); }}\n",
        ),
    }
    for problem, (python, c) in solutions.items():
        for number in range(1, 6):
            files = {f"python/{problem}/{number}.py": python, f"c/{problem}/{number}.c": c}
            write_tree(source, {name: code.format(number) for name, code in files.items()})
        (source / "java" / problem).mkdir(parents=True)
        for file in (ROOT / "examples/corpus/fragments").glob(f"{problem}_?a.java"):
            shutil.copy(file, source / "java" / problem)
    data = tmp_path_factory.mktemp("data")
    magnet("preprocess", source, "--out", data, "--semantic=none")
    return data


@pytest.fixture(scope="module")
def mixed_model(mixed_data, tmp_path_factory):
    run = tmp_path_factory.mktemp("model") / "run"
    train(mixed_data, run, "loss.embedding_weight=1", "eval.final_splits=")
    return run


def test_graph_shows_the_top_level_and_each_function(tmp_path):
    write_tree(tmp_path, {"a.py": FUNCTION + "add_up([1], 2)\n"})
    top_level, function = magnet_json("graph", tmp_path / "a.py", "--view", "dfg")
    assert (top_level["name"], function["name"], function["line"]) == ("<module>", "add_up", 1)
    assert top_level["nodes"][2]["calls"] == [1]
    refusal = magnet("graph", tmp_path / "a.py", "--view", "semantic", status=2).stderr
    assert "Python has no semantic graphs" in refusal


def test_a_model_trains_and_is_scored_on_pairs_across_languages(mixed_model, mixed_data, tmp_path):
    predictions = tmp_path / "predictions.txt"
    result = magnet_json(
        "eval", mixed_model, "--data", mixed_data, "--split=train", "--predictions", predictions
    )
    pairs = [line.split("\t")[:2] for line in predictions.read_text().splitlines()]
    problems = [[name.split("/")[1] for name in pair] for pair in pairs]
    assert result["tp"] + result["fn"] == sum(a == b for a, b in problems)
    assert {"java", "python"} in [{name.split("/")[0] for name in pair} for pair in pairs]


def test_a_scan_pairs_python_with_python(mixed_model, tmp_path):
    files = {
        "a.py": FUNCTION,
        "b.py": METHOD,
        "c.py": EDITED,
        "one.py": "import sys\n" + BODY,
        "two.py": BODY.replace("seen = 0\n", "seen = 0\ndef unused():\n    pass\n"),
        "Sum.java": SUM,
        "env/pyvenv.cfg": "",
        "env/lib/a.py": FUNCTION,
    }
    report = scan(mixed_model, write_tree(tmp_path, files), *BY_SYNTAX)
    types = types_by_files(report)
    assert (types["a.py", "b.py"], types["a.py", "c.py"]) == ("T2", "ST3")
    assert types["one.py", "two.py"] == "T1"
    places = {
        (side["file"], side["name"], side["start"], side["end"])
        for pair in report["pairs"]
        for side in (pair["a"], pair["b"])
    }
    assert places == {
        ("a.py", "add_up", 1, 10),
        ("b.py", "add_up", 3, 12),
        ("c.py", "add_up", 1, 12),
        ("one.py", "<module>", 2, 10),
        ("two.py", "<module>", 1, 11),
    }
    assert [(one["file"], one["reason"]) for one in report["skipped"]] == [
        ("env", "a virtual environment")
    ]
    assert report["warnings"] == []


def test_compare_takes_python_functions_and_other_languages(mixed_model, example_model, tmp_path):
    write_tree(tmp_path, {"a.py": FUNCTION, "b.py": METHOD, "Sum.java": SUM})
    function, method, java = (tmp_path / name for name in ("a.py:add_up", "b.py:5", "Sum.java:sum"))
    assert magnet_json("compare", mixed_model, function, method)["type"] == "T2"
    across = magnet_json("compare", mixed_model, function, java, "--attention")
    assert (across["type"], across["warnings"]) == ("T4", [])
    assert {row["line"] for row in across["attention"]["a"]} == set(range(2, 11))
    [warning] = magnet_json("compare", example_model, function, java)["warnings"]
    assert "not on Python" in warning


def test_every_command_takes_an_encoding_and_warns_without_one(mixed_model, tmp_path):
    tree = tmp_path / "tree"
    write_tree(tree, {"plain.c": JAPANESE_C.replace("\u8868", ""), "test.csv": "plain,legacy,1\n"})
    (tree / "legacy.c").write_text(JAPANESE_C, encoding="shift_jis")
    commands = {
        "graph": (tree / "legacy.c",),
        "preprocess": (tree, "--out", tmp_path / "data", "--semantic=none"),
        "compare": (mixed_model, tree / "plain.c", tree / "legacy.c"),
        "scan": (mixed_model, tree, "--min-tokens=0", "--min-lines=0"),
    }
    for name, words in commands.items():
        assert "is not UTF-8, and may be misread: name the encoding with --encoding" in (
            magnet(name, *words).stderr
        )
        assert "UTF-8" not in magnet(name, *words, "--encoding=shift_jis").stderr
        assert "is not an encoding" in magnet(name, *words, "--encoding=sjis9", status=2).stderr
    results = {
        name: magnet_json(name, *words, "--encoding=shift_jis") for name, words in commands.items()
    }
    assert [node["line"] for node in results["graph"][0]["nodes"]] == [None, 3, 4, None]
    assert results["preprocess"]["splits"]["test"]["types"]["T1"] == 1
    assert results["compare"]["type"] == results["scan"]["pairs"][0]["type"] == "T1"
    refusal = magnet("graph", tree / "legacy.c", "--encoding=ascii", status=2).stderr
    assert "line 2 is not valid ascii" in refusal


def test_a_job_that_is_killed_while_it_compiles_leaves_no_temporary_file(tmp_path, monkeypatch):
    if "no LLVM" in magnet("--version").stdout:
        pytest.skip("this build has no LLVM")
    pipe, temporary = tmp_path / "slow.h", tmp_path / "temporary"
    os.mkfifo(pipe)
    temporary.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    write_tree(tmp_path, {"a.c": '#include "slow.h"\nvoid f(void) {}\n'})
    writers = []

    def clang_has_opened_the_header():
        try:
            writers.append(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK))
        except OSError:
            return False
        return True

    with Job("graph", tmp_path / "a.c", "--view=semantic") as job:
        job.wait_until(clang_has_opened_the_header)
        job.send(signal.SIGKILL)
        job.wait(-signal.SIGKILL)
    os.close(writers[0])
    assert list(temporary.iterdir()) == []


def test_a_rare_language_among_classes_is_kept_with_a_warning(tmp_path):
    files = {f"{number % 2}/{number}.java": SUM for number in range(12)}
    source = write_tree(tmp_path / "source", {**files, "1/split.py": "print(1)\n"})
    command = ("preprocess", source, "--out", tmp_path / "data", "--split-by=given")
    log = magnet(*command).stderr
    assert "only 1 of 13 files are Python" in log
    assert "13 fragments" in log
    assert "only 1 of" not in magnet(*command, "--language=java").stderr
