"""`magnet graph`."""

import json

import pytest
from program import magnet, magnet_json

SOURCE = """\
class Steps {
    int halve(int n) {
        return n / 2;
    }

    int count(int n) {
        int steps = 0;
        while (n > 1) {
            n = halve(n);
            steps++;
        }
        return steps;
    }
}
"""


@pytest.fixture
def java(tmp_path):
    def write(source=SOURCE):
        path = tmp_path / "Sample.java"
        path.write_bytes(source if isinstance(source, bytes) else source.encode())
        return path

    return write


def line_edges(function):
    lines = [node["line"] for node in function["nodes"]]
    return {(lines[a], lines[b]) for a, b in function["edges"]}


def test_json_has_one_entry_a_function(java):
    halve, count = magnet_json("graph", java(), "--view", "cfg")
    assert halve == {
        "name": "halve",
        "line": 2,
        "nodes": [
            {"kind": "entry", "line": None, "tokens": ["int", "halve", "int", "n"]},
            {"kind": "return_statement", "line": 3, "tokens": ["n", "/", "2"]},
            {"kind": "exit", "line": None, "tokens": []},
        ],
        "edges": [[0, 1], [1, 2]],
    }
    assert line_edges(count) == {(None, 7), (7, 8), (8, 9), (9, 10), (10, 8), (8, 12), (12, None)}
    assert {n["line"]: n["calls"] for n in count["nodes"] if "calls" in n} == {9: [0]}


def test_the_dfg_joins_writes_to_reads(java):
    count = magnet_json("graph", java(), "--view", "dfg")[1]
    of_n = {(None, 8), (None, 9), (9, 8), (9, 9)}
    assert line_edges(count) == of_n | {(7, 10), (7, 12), (10, 10), (10, 12)}


def test_the_ast_is_a_tree_under_the_method(java):
    for function in magnet_json("graph", java(), "--view", "ast"):
        assert function["nodes"][0]["kind"] == "method_declaration"
        assert [child for _, child in function["edges"]] == list(range(1, len(function["nodes"])))


def test_basic_blocks_merge_statements(java):
    count = magnet_json("graph", java(), "--basic-blocks")[1]
    assert [node["line"] for node in count["nodes"]] == [None, 7, 8, 9, 12, None]


def test_the_default_is_a_readable_cfg(java):
    lines = [" ".join(line.split()) for line in magnet("graph", java()).stdout.splitlines()]
    assert "count (line 6): 7 nodes, 7 edges" in lines
    assert "2 line 8 while_statement n > 1 -> 3 5" in lines


def test_dot_draws_edges_and_calls(java):
    dot = magnet("graph", java(), "--dot").stdout
    assert "f1_4 -> f1_2;" in dot
    assert "f1_3 -> f0_0 [style=dashed];" in dot


def test_source_text_stays_text(java):
    path = java('void f() { g("\\"]; \\n &lt; \x1b[2J \x9b"); }')
    label = r'label="1: expression_statement g \"\\\"]; \\n &amp;lt; \\u001b[2J \\u009b\""'
    assert label in magnet("graph", path, "--dot").stdout
    for options in ([], ["--json"], ["--view", "ast"]):
        assert not {"\x1b", "\x9b"} & set(magnet("graph", path, *options).stdout)


def test_a_legacy_encoding_gives_the_same_edges(java):
    source = SOURCE.replace("steps", "größe")
    as_utf8 = magnet_json("graph", java(source), "--view", "dfg")
    as_latin1 = magnet_json("graph", java(source.encode("latin-1")), "--view", "dfg")
    assert [f["edges"] for f in as_latin1] == [f["edges"] for f in as_utf8]


def test_cut_off_source_is_recovered_with_a_warning(java):
    result = magnet("graph", java(SOURCE[: SOURCE.index("++")]), "--json")
    assert "syntax error at line 10" in result.stderr
    assert (9, 8) in line_edges(json.loads(result.stdout)[1])


def test_an_oversized_function_is_left_out_by_name(java):
    huge = "int huge() { return " + "1 + " * 30_000 + "1; }\n"
    path = java(huge + "void a() { huge(); b(); }\nvoid b() {}")
    result = magnet("graph", path, "--json")
    assert "Sample.java:1: huge is oversized" in result.stderr
    a, b = json.loads(result.stdout)
    assert [node.get("calls") for node in a["nodes"]] == [None, None, [1], None]
    assert b["name"] == "b"
    assert len(magnet_json("graph", path, "--view", "ast", "--max-nodes", 100_000)) == 3


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (SOURCE, ["--variant", "types"], "--variant applies to --view semantic alone"),
        (SOURCE, ["--view", "pdg"], "pdg is not a view"),
        (SOURCE, ["--json", "--dot"], "excludes"),
        (SOURCE, ["--view", "ast", "--basic-blocks"], "--view cfg alone"),
        (SOURCE, ["--max-bytes", "10"], "raise --max-bytes"),
        (SOURCE, ["--max-nodes", "3"], "every function is oversized"),
        (SOURCE, ["--max-nodes", "-1"], "--max-nodes"),
        (SOURCE.encode("utf-16"), [], "save it as UTF-8"),
        ("", [], "Sample.java is not Java source: no code"),
    ],
    ids=lambda value: value[-25:] if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(java, source, options, message):
    result = magnet("graph", java(source), *options, status=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_a_missing_file_is_named(tmp_path):
    assert "Absent.java" in magnet("graph", tmp_path / "Absent.java", status=2).stderr
