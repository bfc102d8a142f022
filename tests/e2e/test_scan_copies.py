"""`magnet scan` misses no plain copy, even with no model."""

import copy
import random

import edits
import pytest
from program import magnet_json
from trees import EDITED, RENAMED, SUM, UNRELATED, types_by_files, write_tree

BODY = SUM[SUM.index("{") :]
LANGUAGES = pytest.mark.parametrize("language", edits.ENDINGS)


def scan(*words):
    return magnet_json("scan", *words, "--no-model")


def place(side):
    return side["file"], side["start"], side["end"]


def kinds_of_groups(report):
    return [(group["kind"], len(group["members"])) for group in report["groups"]]


def test_a_copy_that_only_adds_a_prefix_is_found(example_model, tmp_path):
    files = {"A.java": SUM, "B.java": f"@Override\n{SUM}", "C.java": f"static {RENAMED}"}
    write_tree(tmp_path, files)
    for model in ([], ["--no-model"], ["--model", example_model]):
        report = magnet_json("scan", tmp_path, *model)
        assert len(report["pairs"]) == 3 and kinds_of_groups(report) == [("function", 3)]


def test_code_outside_methods_is_compared(tmp_path):
    edited = EDITED[EDITED.index("{") :]
    files = {
        "A.java": f"static final F f = (values, limit) -> {BODY};",
        "B.java": f"static {BODY}",
        "C.java": edited,
        "a.cpp": f"auto f = [](V values, int limit) {BODY};",
        "b.cpp": f"struct S {{\nF g = [] {edited};\n}};",
    }
    report = scan(write_tree(tmp_path, files))
    assert types_by_files(report) == {
        ("A.java", "B.java"): "T1",
        ("A.java", "C.java"): "ST3",
        ("B.java", "C.java"): "ST3",
        ("a.cpp", "b.cpp"): "ST3",
    }
    first = report["pairs"][0]
    assert (first["a"]["name"], first["b"]["name"]) == ("<lambda>", "<initializer>")
    assert place(first["a"]) == ("A.java", 2, 12)


def test_copied_fields_and_small_methods_are_a_block(tmp_path):
    members = "\n".join(f"int {n};\nint get_{n}() {{ return {n}; }}" for n in "abcde")
    other = members.replace("get_", "read_")
    files = {"A.java": f"{members}\n{SUM}", "B.java": f"{UNRELATED}\n{members}", "C.java": other}
    [pair] = scan(write_tree(tmp_path, files))["pairs"]
    assert (pair["kind"], pair["type"]) == ("block", "T1")
    assert (place(pair["a"]), place(pair["b"])) == (("A.java", 2, 11), ("B.java", 11, 20))


@LANGUAGES
def test_every_edited_copy_is_found_and_nothing_else(language, tmp_path):
    draw = random.Random(1)
    wanted = {}
    for number in range(150):
        original = edits.function(draw, draw.randint(12, 20))
        changed, names = edits.edited(original, draw, language)
        files = (
            edits.write_functions(tmp_path / f"{number}{side}", [one], language).name
            for side, one in (("a", original), ("b", changed))
        )
        wanted[tuple(files)] = names
    report = scan(tmp_path)
    found = types_by_files(report)
    assert {files: names for files, names in wanted.items() if files not in found} == {}
    assert found.keys() == wanted.keys()
    assert {pair["kind"] for pair in report["pairs"]} == {"function"}
    assert found.items() <= types_by_files(magnet_json("scan", tmp_path)).items()  # with the model
    for files, names in wanted.items():
        if set(names) <= {"reformat"}:
            assert found[files] == "T1"
        elif set(names) <= {"reformat", "rename", "change_numbers"}:
            assert found[files] in ("T1", "T2")


@LANGUAGES
def test_a_block_pasted_into_different_functions_has_its_own_lines(language, tmp_path):
    draw = random.Random(2)
    wanted = set()
    for number in range(60):
        block = edits.function(draw, draw.randint(7, 10)).body
        sides = []
        for side in "ab":
            host = edits.function(draw, 30)  # with its own variables
            host.has_comments = side == "b"
            at = draw.randint(0, len(host.body))
            host.body[at:at] = block
            starts = edits.function_lines(host, language)[1]
            path = edits.write_functions(tmp_path / f"{number}{side}", [host], language)
            sides.append((path.name, 2 + starts[at], 1 + starts[at + len(block)]))
        wanted.add(tuple(sides))
    report = scan(tmp_path)
    assert {(place(pair["a"]), place(pair["b"])) for pair in report["pairs"]} == wanted
    assert {(pair["kind"], pair["type"]) for pair in report["pairs"]} == {("block", "T2")}
    assert scan(tmp_path, "--no-blocks")["pairs"] == []


def test_a_block_is_found_twice_in_one_function_and_across_two_trees(tmp_path):
    draw = random.Random(3)
    twice, once, block = (edits.function(draw, size) for size in (4, 40, 8))
    twice.body = block.body + twice.body + block.body
    once.body += block.body
    edits.write_functions(tmp_path / "old/A", [twice], "java")
    edits.write_functions(tmp_path / "new/B", [once], "java")
    [pair] = scan(tmp_path / "old")["pairs"]
    assert pair["type"] == "T1" and pair["a"]["end"] < pair["b"]["start"]
    across = scan(tmp_path / "old", tmp_path / "new")["pairs"]
    assert {(pair["a"]["tree"], pair["b"]["tree"], pair["kind"]) for pair in across} == {
        (0, 1, "block")
    }


def test_a_row_of_like_statements_is_a_copy_only_if_it_is_exact(tmp_path):
    def table(name, first):
        rows = "\n".join(f'put("key{n}", {n});' for n in range(first, first + 12))
        rest = "\n".join(
            edits.function_lines(edits.function(random.Random(name), 30), "java")[0][1:]
        )
        return f"void {name}() {{\n{rows}\n{rest}"

    files = {"A.java": table("a", 0), "B.java": table("b", 50), "C.java": table("c", 0)}
    assert types_by_files(scan(write_tree(tmp_path, files))) == {("A.java", "C.java"): "T1"}


@LANGUAGES
def test_a_copied_file_is_one_finding(language, tmp_path):
    draw = random.Random(4)
    functions = [edits.function(draw, 12) for _ in range(8)]
    changed = copy.deepcopy(functions[:-1])
    edits.insert(changed[0], draw, language)
    draw.shuffle(changed)
    for name, listed in {"a": functions, "b": functions, "c": changed}.items():
        edits.write_functions(tmp_path / name, listed, language)
    report = scan(tmp_path)
    assert kinds_of_groups(report) == [("file", 3)]
    assert report["groups"][0]["strongest"] == "T1" != report["groups"][0]["weakest"]
    assert len(report["pairs"]) == 8 + 7 + 7
    assert {(pair["kind"], pair["group"]) for pair in report["pairs"]} == {("function", 0)}

    edits.write_functions(tmp_path / "d", functions[:1], language)
    assert kinds_of_groups(scan(tmp_path)) == [("file", 3), ("function", 4)]


def test_a_copied_class_is_one_finding(tmp_path):
    draw = random.Random(5)
    for file, name in (("A.java", "First"), ("B.java", "Second")):
        own = "\n".join(edits.function_lines(edits.function(draw, 40), "java")[0])
        write_tree(tmp_path, {file: f"class {name} {{\n{SUM}\n{UNRELATED}\n}}\n{own}"})
    [group] = scan(tmp_path)["groups"]
    assert (group["kind"], group["weakest"]) == ("class", "T2")
    assert [(one["name"], one["start"], one["end"]) for one in group["members"]] == [
        ("First", 2, 23),
        ("Second", 2, 23),
    ]


@pytest.mark.parametrize("repeats", ["statement", "block", "file", "nest"])
def test_findings_grow_linearly_with_code_that_only_repeats(repeats, tmp_path):
    def pairs_among(count):
        tree = tmp_path / str(count)
        if repeats == "file":
            write_tree(tree, {f"F{n}.java": f"{SUM}\n{UNRELATED}" for n in range(count)})
        else:
            code = {
                "statement": "add(1, 2);\n" * 8 * count,
                "block": f"{BODY}\n" * count,
                "nest": "if (a > b) { add(1, 2);\n" * count + "}" * count,
            }
            write_tree(tree, {"A.java": f"void f() {{\n{code[repeats]}\n}}"})
        report = scan(tree, "--no-cache")
        assert len(report["groups"]) <= 1
        return len(report["pairs"])

    assert pairs_among(2000) <= 5 * pairs_among(500) <= 5 * 4 * 500


def test_many_copies_with_many_variants_do_not_give_the_product_of_the_two(tmp_path):
    draw = random.Random(6)
    original = edits.function(draw, 12)
    variants = [copy.deepcopy(original) for _ in range(300)]
    for variant in variants:
        edits.insert(variant, draw, "java")
    edits.write_functions(tmp_path / "A", [original] * 300 + variants, "java")
    report = scan(tmp_path, "--neighbours=3", "--pairs-per-match=500")
    assert kinds_of_groups(report) == [("function", 600)]
    assert len(report["pairs"]) < 10 * 600


COMPACT = """\
def load(path, *, strict=False):
    from os.path import exists, isdir
    if exists(path) and not isdir(path):
        head, rest = split(path, [1, 2], {"a": 1})
    with open(head) as one, open(rest) as two:
        size = (len(one) + 1) * len(two)
    assert size > 0, "empty"
    for key, value in one[size]:
        yield key, (value,)
    return size, rest
"""
WRAPPED = """\
def load(
    path,
    *,
    strict=False,
):
    from os.path import (
        exists,
        isdir,
    )
    if (
        exists(path)
        and not isdir(path)
    ):
        (
            head,
            rest,
        ) = split(
            path,
            [1, 2,],
            {"a": (1),},
        )
    with (
        open(head) as one,
        open(rest) as two,
    ):
        size = (
            (len(one) + 1)
            * len(two)
        )
    assert (size > 0), (
        "empty"
    )
    for (key, value) in (one[size]):
        yield (key, (value,))
    return (
        size,
        rest,
    )
"""


@pytest.mark.parametrize(
    ("other", "is_exact"),
    [
        (WRAPPED, True),
        (COMPACT.replace("(len(one) + 1)", "len(one) + 1"), False),
        (COMPACT.replace("(value,)", "(value)"), False),
        (COMPACT.replace("one[size]", "one[size,]"), False),
        (COMPACT.replace('size > 0, "empty"', '(size > 0, "empty")'), False),
    ],
    ids=["wrapped", "precedence", "tuple", "index", "assertion"],
)
def test_only_the_marks_that_a_python_formatter_adds_count_as_layout(other, is_exact, tmp_path):
    (tmp_path / "a.py").write_text(COMPACT)
    (tmp_path / "b.py").write_text(other)
    [pair] = scan(tmp_path, "--no-blocks")["pairs"]
    assert (pair["type"] == "T1") == is_exact
