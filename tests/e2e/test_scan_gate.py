"""`magnet scan` as a gate for new clones."""

import copy
import json
import os
import random
import re
import subprocess

import edits
import pytest
from program import BUILD, ROOT, magnet, magnet_json
from trees import SUM, UNRELATED, four_copies, write_tree


class Project:
    """Has two exact copies, two edited ones, a shared block and a copied file."""

    def __init__(self, folder):
        self.folder, self.draw = folder, random.Random(0)
        same, near, block = (edits.function(self.draw, size) for size in (12, 20, 8))
        other = copy.deepcopy(near)
        edits.insert(other, self.draw, "java")
        hosts = [edits.function(self.draw, 30) for _ in range(2)]
        for host in hosts:
            host.body[9:9] = block.body
        whole = [edits.function(self.draw, 12) for _ in range(3)]
        files = {
            "A": [same],
            "B": [same],
            "C": [near],
            "D": [other],
            "E": hosts[:1],
            "F": hosts[1:],
        }
        self.files = {name: copy.deepcopy(code) for name, code in files.items()}
        self.files |= {"G": whole, "H": copy.deepcopy(whole)}
        self.baseline = folder / "baseline.json"
        self.first = self.scan("--write-baseline", self.baseline, "--exit-code=3")

    def scan(self, *words):
        for old in self.folder.glob("tree/**/*.java"):
            old.unlink()
        for name, functions in self.files.items():
            edits.write_functions(self.folder / "tree" / name, functions, "java")
        return magnet_json("scan", self.folder / "tree", "--no-model", *words)

    def new_pairs(self):
        pairs = self.scan("--baseline", self.baseline)["pairs"]
        return {tuple(pair[side]["file"].removesuffix(".java") for side in "ab") for pair in pairs}

    def reorganise(self):
        """Renames every file so that their order turns, moves all lines, and reformats them."""
        for number, name in enumerate(list(self.files)):
            functions = self.files[f"moved/{9 - number}"] = self.files.pop(name)
            functions.reverse()
            functions.insert(0, edits.function(self.draw, 1))
            for function in functions:
                edits.reformat(function, self.draw, "java")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_a_baseline_survives_moved_lines_renamed_files_and_reformatting(project):
    kinds = sorted(group["kind"] for group in project.first["groups"])
    assert kinds == ["block", "file", "function", "function"]
    project.reorganise()
    project.baseline.write_bytes(
        project.baseline.read_text().replace("\n", "\r\n").encode("utf-8-sig")
    )
    report = project.scan("--baseline", project.baseline, "--exit-code=3")
    assert (report["pairs"], report["groups"], report["known_pairs"]) == ([], [], 6)
    assert report["duplicated_lines"] == project.first["duplicated_lines"]


def test_editing_a_known_clone_does_not_make_it_new(project):
    edits.rename(project.files["A"][0], project.draw, "java")
    edits.insert(project.files["G"][0], project.draw, "java")
    project.files["D"][0].body += edits.function(project.draw, 30).body  # leaves only blocks
    del project.files["E"][0].body[9]
    assert project.new_pairs() == set()


def test_one_more_copy_is_new(project):
    project.files["0"] = project.files["A"]
    project.files["X"] = project.files["Y"] = [edits.function(project.draw, 12)]
    project.files["Z"] = [edits.function(project.draw, 30)]
    project.files["Z"][0].body += project.files["E"][0].body[9:17]
    assert project.new_pairs() == {("0", "A"), ("0", "B"), ("X", "Y"), ("E", "Z"), ("F", "Z")}
    words = ("scan", project.folder / "tree", "--baseline", project.baseline, "--exit-code=4")
    assert "5 new pair(s)" in magnet(*words, status=4).stdout


def test_a_known_function_that_becomes_a_copy_of_another_is_new(project):
    project.files["D"][0].body = project.files["A"][0].body
    assert project.new_pairs() == {("A", "D"), ("B", "D")}


def test_a_new_verdict_on_unchanged_functions_is_no_new_clone(tmp_path):
    tree, baseline = four_copies(tmp_path / "tree"), tmp_path / "baseline.json"
    magnet("scan", tree, "--write-baseline", baseline)
    lenient = ("scan", tree, "--baseline", baseline, "--weak-threshold=-1")
    report = magnet_json(*lenient)
    assert (report["pairs"], report["known_pairs"]) == ([], 6 + 4)
    write_tree(tree, {"E.java": UNRELATED.replace("close();", "flush(); close();")})
    assert {pair["type"] for pair in magnet_json(*lenient)["pairs"]} == {"T4"}


def test_a_baseline_that_was_written_without_a_model_is_checked_without_one(tmp_path):
    tree, baseline = four_copies(tmp_path / "tree"), tmp_path / "baseline.json"
    magnet("scan", tree, "--no-model", "--write-baseline", baseline)
    assert json.loads(baseline.read_text()).keys() == {"magnet_baseline", "clones"}
    assert magnet_json("scan", tree, "--baseline", baseline)["model"] is None
    magnet("scan", tree, "--baseline", baseline, "--write-baseline", tmp_path / "new.json")
    assert magnet_json("scan", tree, "--baseline", tmp_path / "new.json")["model"] is not None


def test_sarif_fingerprints_are_distinct_and_stable(project):
    def fingerprints():
        project.scan("--sarif", project.folder / "out.sarif")
        [run] = json.loads((project.folder / "out.sarif").read_text())["runs"]
        return sorted(result["partialFingerprints"]["magnetClone/v1"] for result in run["results"])

    project.files["I"] = copy.deepcopy(project.files["A"])
    before = fingerprints()
    assert len(set(before)) == len(before) == 5
    project.reorganise()
    assert fingerprints() == before


def test_the_share_of_duplicated_lines_can_have_a_limit(tmp_path):
    write_tree(tmp_path, {"A.java": f"{SUM}\n\n// a comment\n{UNRELATED}", "B.java": SUM})
    report = magnet_json("scan", tmp_path, "--max-duplication=0.63", "--exit-code=4")
    assert (report["duplicated_lines"], report["lines"]) == (2 * 11, 2 * 11 + 9 + 2 * 2)
    assert report["duplication"] == pytest.approx(22 / 35)
    assert "(62.9%)" in magnet("scan", tmp_path, "--max-duplication=0.62", status=3).stdout
    assert "from 0 to 1" in magnet("scan", tmp_path, "--max-duplication=5", status=2).stderr
    magnet("scan", tmp_path, "--max-duplication=1", "--exclude=*", status=2)


def test_a_bad_baseline_is_refused_and_no_other_file_is_overwritten(tmp_path):
    notes = four_copies(tmp_path) / "notes.json"
    assert "--write-baseline" in magnet("scan", tmp_path, "--baseline", notes, status=2).stderr
    notes.write_text('{"mine": 1}')
    for option in ("--baseline", "--write-baseline"):
        assert "not a baseline" in magnet("scan", tmp_path, option, notes, status=2).stderr
    assert notes.read_text() == '{"mine": 1}'


def test_the_examples_in_the_manual_stop_a_new_clone(tmp_path):
    blocks = re.findall(
        r"```yaml\n# (\S+)\n(.*?)```", (ROOT / "docs/scanning.md").read_text(), re.S
    )
    files = dict(blocks)
    [hook] = re.findall(r"entry: (.*)", files[".pre-commit-config.yaml"])
    [step] = re.findall(r"- run: (.*)", files[".github/workflows/clones.yml"])
    [uploaded] = re.findall(r"sarif_file: ([\w.]+)", files[".github/workflows/clones.yml"])
    environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}

    def status_of(command):
        return subprocess.run(command, shell=True, cwd=tmp_path, env=environment).returncode

    (four_copies(tmp_path) / ".magnet.yaml").write_text(files[".magnet.yaml"])
    assert status_of("magnet scan . --write-baseline .magnet-baseline.json") == 0
    assert (status_of(hook), status_of(step)) == (0, 0)
    write_tree(tmp_path, {"New.java": UNRELATED})
    assert (status_of(hook), status_of(step)) == (3, 3)
    [run] = json.loads((tmp_path / uploaded).read_text())["runs"]
    assert len(run["results"]) == 1
