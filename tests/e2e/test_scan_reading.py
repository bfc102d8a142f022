"""What `magnet scan` reads and leaves out, where it takes its options, and how it stops."""

import random
import shutil
import signal
import subprocess
from pathlib import Path

import edits
import pytest
from machine import require
from program import ROOT, Job, magnet, magnet_json
from trees import BY_SYNTAX, IN_C, SUM, UNRELATED, four_copies, types_by_files, write_tree


def scan(*words):
    return magnet_json("scan", *words)


def files_with_clones(report):
    return {member["file"] for group in report["groups"] for member in group["members"]}


def test_a_scan_takes_the_model_that_ships_unless_it_is_to_use_none(tmp_path):
    result = magnet("scan", four_copies(tmp_path), "--exit-code=3", status=3)
    assert "1 T1, 2 T2, 3 ST3" in result.stdout
    report = magnet_json("scan", tmp_path, ranks=2)
    assert Path(report["model"]).samefile(ROOT / "models/general.safetensors")
    assert (report["warnings"], len(report["pairs"])) == ([], 6)
    report = magnet_json("scan", tmp_path, "--no-model", ranks=2)
    assert (report["model"], report["warnings"], len(report["pairs"])) == (None, [], 6)
    refused = magnet("scan", tmp_path, "--no-model", "--threshold=0.5", status=2)
    assert "asks for none" in refused.stderr


def test_a_model_is_named_first_or_by_its_option(example_model, tmp_path):
    one, two = (four_copies(tmp_path / name) for name in ("one", "two"))
    options = (*BY_SYNTAX, "--no-cache")
    report = scan(example_model, one, *options)
    assert report == scan(one, "--model", example_model, *options)
    assert report["model"] == str(example_model)
    (two / ".magnet.yaml").write_text(f"model: {example_model}")
    assert scan(two)["model"] == str(example_model) and scan(two, "--no-model")["model"] is None
    (two / ".magnet.yaml").write_text("no-model: true")
    assert scan(two)["model"] is None and scan(example_model, two)["model"] == str(example_model)
    assert "asks for none" in magnet("scan", example_model, two, "--no-model", status=2).stderr
    assert scan(one, two)["trees"] == [str(one), str(two)]
    assert "both" in magnet("scan", example_model, one, "--model", example_model, status=2).stderr
    (one / "config.yaml").touch()
    (one / "metrics.jsonl").touch()
    assert "model.safetensors" in magnet("scan", one, two, status=2).stderr


def test_a_scan_ignores_what_git_does(tmp_path):
    require(shutil.which("git"), "not installed: git")
    folders = ["", "a/", "a/b/", "a/b/c/", "build/", "a/build/", "x y/", "doc/", "doc/a/", "#h/"]
    names = ["K.java", "Gen1.java", "Keep.java", "t.c"]
    paths = [f"src/{folder}{name}" for folder in folders for name in names]
    write_tree(tmp_path, {path: SUM if path.endswith("java") else IN_C for path in paths})
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / ".git/info/exclude").write_text("src/a/t.c\n")
    (tmp_path / ".gitignore").write_text("# K.java\nbuild/\nGen[0-9].java  \n/K.java\n\\#h\n")
    (tmp_path / "src/.gitignore").write_bytes(
        b"\xef\xbb\xbf/t.c\r\ndoc/**\r\n!doc/Keep.java\r\n!doc/a/Keep.java\r\na/**/c/K*\r\nK.java/"
    )
    (tmp_path / "src/a/.gitignore").write_text("!Gen1.java\n**/b/t.c\n*/Keep.java\n")
    listing = ["git", "-c", "core.excludesFile=", "ls-files", "-zo", "--exclude-standard"]
    listed = subprocess.check_output(listing, cwd=tmp_path / "src", text=True).split("\0")
    kept = {name for name in listed if name.endswith((".java", ".c"))}
    assert 10 < len(kept) < 20

    report = scan(tmp_path / "src")
    assert files_with_clones(report) == kept
    assert (report["left_out"]["ignored_folders"], report["left_out"]["ignored_files"]) == (4, 11)
    assert scan(tmp_path / "src", "--read-all")["files"] == len(paths)
    assert scan(tmp_path / "src/build")["files"] == len(names)


def test_generated_files_are_left_out_and_counted(tmp_path):
    heads = {
        "A.java": "",
        "B.java": "/* DO NOT ALTER this notice. */\n/** Keys are generated. */\n",
        "C.java": "package p;\n// Made by a tool. DO NOT EDIT.\n",
        "D.java": '@javax.annotation.Generated("tool")\n',
        "E.java": "// This file was generated: Do not edit!\n",
        "F.java": "/* @generated */\n",
    }
    for name, head in heads.items():
        (tmp_path / name).write_text(f"{head}class C {{\n{SUM}\n// DO NOT EDIT\n}}\n")
    (tmp_path / "g.py").write_text('"""Generated code. Do not modify."""\ndef f():\n    pass\n')
    report = scan(tmp_path)
    assert files_with_clones(report) == {"A.java", "B.java"}
    assert report["left_out"]["generated_files"] == len(report["left_out_places"]) == 5
    assert "Left out: 5 generated file(s); --read-all" in magnet("scan", tmp_path).stdout
    everything = scan(tmp_path, "--read-all")
    assert (everything["files"], everything["work"]["parsed_files"]) == (7, 0)


def test_marked_code_is_left_out_and_what_follows_is_not(tmp_path):
    start, end = (f'@SuppressWarnings("CPD-{word}")' for word in ("START", "END"))
    marked = {
        "B.java": f"// magnet-off\n{SUM}\n// magnet-on\n{UNRELATED}",
        "C.java": f"/* CPD-OFF: a port */\n{SUM}\n/* CPD-ON */\n{UNRELATED}",
        "D.java": f"// jscpd:ignore-start\n{SUM}\n// jscpd:ignore-end\n{UNRELATED}",
        "E.java": f"{start}\n{SUM}\n{end}\n{UNRELATED}",
        "F.java": f"@Generated\n{SUM}\n{UNRELATED}",
        "G.java": f"{UNRELATED}\n// CPD-OFF\n{SUM}",
    }
    in_a_string = SUM.replace("summed", "CPD-OFF")
    report = scan(write_tree(tmp_path, {"A.java": SUM, "S.java": in_a_string, **marked}))
    by_name = {
        group["members"][0]["name"]: {one["file"] for one in group["members"]}
        for group in report["groups"]
    }
    assert by_name == {"sum": {"A.java", "S.java"}, "greet": marked.keys()}
    assert report["left_out"]["marked_lines"] == 3 * 13 + 2 * 12 + 13
    assert scan(tmp_path, "--read-all")["compared"] == 14


@pytest.mark.parametrize(("language", "sign"), [("cpp", "//"), ("python", "#")])
def test_a_marker_within_a_function_leaves_out_only_those_lines(language, sign, tmp_path):
    function = edits.function(random.Random(0), 20)
    starts = edits.function_lines(function, language)[1]
    edits.write_functions(tmp_path / "a", [function], language)
    path = edits.write_functions(tmp_path / "b", [function], language)
    lines = path.read_text().split("\n")
    lines[1 + starts[0]] += f" {sign} magnet-off"
    lines[starts[10]] += f" {sign} magnet-on"
    path.write_text("\n".join(lines))
    [pair] = scan(tmp_path, "--no-model")["pairs"]
    assert (pair["kind"], pair["b"]["start"]) == ("block", 2 + starts[10])


def test_a_file_in_the_tree_holds_options_and_the_command_line_wins(tmp_path):
    options = four_copies(tmp_path) / ".magnet.yaml"
    text = "weakest: T2\r\nexclude:\r\n  - '[E].java'\r\nno-blocks: true\r\nread-all: false\r\n"
    options.write_bytes(text.encode("utf-8-sig"))
    report = scan(tmp_path)
    assert (report["files"], set(types_by_files(report).values())) == (4, {"T1", "T2"})
    assert "D.java" not in files_with_clones(report)
    assert types_by_files(scan(tmp_path, "--weakest=ST3", "--exclude=b")) == {
        ("A.java", "D.java"): "ST3"
    }
    for text, cause in {
        "top: 3\nhtml: out.html": ':2: "html" is not an option',
        "min-tokens: many": ":1: --min-tokens",
        "weakest: [T1]": "needs one value",
        "top: 1\ntop: 2": "already set",
        "exclude: [a": ".magnet.yaml:1",
        "model: absent": str(tmp_path / "absent"),
    }.items():
        options.write_text(text)
        assert cause in magnet("scan", tmp_path, status=2).stderr


def catches(pid, number):
    [line] = (x for x in Path(f"/proc/{pid}/status").read_text().split("\n") if "SigCgt" in x)
    return int(line.split()[1], 16) >> (number - 1) & 1


def test_a_stopped_scan_keeps_its_work(tmp_path):
    draw = random.Random(0)
    functions = [edits.function(draw, 12) for _ in range(30)]
    first = edits.write_functions(tmp_path / "tree/0", functions, "java")
    for number in range(1, 150):
        first.with_stem(str(number)).write_text(f"{first.read_text()}// {number}")
    words = ("scan", first.parent, "--cache", tmp_path / "cache", "--threads=1", "--weakest=T1")
    with Job(*words) as job:
        job.wait_until(lambda: catches(job.process.pid, signal.SIGTERM))
        job.send(signal.SIGTERM)
        assert "the same command goes on" in job.wait(75)
    report = magnet_json(*words)
    assert 0 < report["work"]["parsed_files"] < report["files"] == 150
