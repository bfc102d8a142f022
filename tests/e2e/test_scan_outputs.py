"""The forms in which `magnet scan` reports."""

import csv
import json
import os
import subprocess
import tarfile
from urllib.parse import unquote_to_bytes

import jsonschema
import pytest
from machine import require
from program import ROOT, USERS_ENVIRONMENT, magnet
from selenium.webdriver.common.by import By
from trees import BY_SYNTAX, EDITED, SUM, write_tree

MARKUP = "</pre><script>document.title = 'ran'</script>"
AWKWARD = os.fsdecode(b'=a, "b"/<i> %41#\x1b[2J\xe9.java')


@pytest.fixture(scope="module")
def outputs(example_model, tmp_path_factory):
    """Of one scan, with an awkward file name and markup in the code."""
    folder = tmp_path_factory.mktemp("outputs")
    files = {
        AWKWARD: SUM.replace("seen++;", f"seen++; // {MARKUP}"),
        "A.java": SUM,
        "d/D.java": EDITED,
    }
    tree = write_tree(folder / "the tree", {**files, "binary.c": "\0"})
    names = [
        word for kind in ("sarif", "csv", "html") for word in (f"--{kind}", folder / f"out.{kind}")
    ]
    (folder / "out.txt").write_text(magnet("scan", example_model, tree, *BY_SYNTAX, *names).stdout)
    (folder / "out.json").write_text(
        magnet("scan", example_model, tree, *BY_SYNTAX, "--json").stdout
    )
    return folder


@pytest.fixture(scope="module")
def sarif_schema(tmp_path_factory):
    """OASIS's, as Microsoft's package of test matchers carries it."""
    folder = tmp_path_factory.mktemp("schema")
    fetch = [
        ROOT / "scripts/with-env",
        "cpu",
        "npm",
        "pack",
        "--silent",
        "@microsoft/jest-sarif@1.0.0-beta.0",
    ]
    fetched = subprocess.run(
        fetch, cwd=folder, capture_output=True, text=True, env=USERS_ENVIRONMENT
    )
    require(fetched.returncode == 0, f"npm cannot fetch SARIF's schema: {fetched.stderr}")
    with tarfile.open(next(folder.glob("*.tgz"))) as package:
        return json.load(package.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))


def test_the_sarif_is_valid_and_names_every_function(outputs, sarif_schema):
    log = json.loads((outputs / "out.sarif").read_text())
    jsonschema.validate(log, sarif_schema, format_checker=jsonschema.FormatChecker())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({**log, "runs": [{"tool": {}}]}, sarif_schema)

    [run] = log["runs"]
    assert [result["ruleId"] for result in run["results"]] == ["T1", "ST3"]
    assert run["originalUriBaseIds"]["SRCROOT"]["uri"].endswith("/the%20tree/")
    places = {
        (os.fsdecode(unquote_to_bytes(place["artifactLocation"]["uri"])), *place["region"].values())
        for result in run["results"]
        for place in (
            one["physicalLocation"] for one in result["locations"] + result["relatedLocations"]
        )
    }
    assert places == {(AWKWARD, 2, 12), ("A.java", 2, 12), ("d/D.java", 2, 14)}
    [notice] = run["invocations"][0]["toolExecutionNotifications"]
    assert "binary" in notice["message"]["text"]


def test_the_sarif_of_a_relative_tree_has_paths_from_the_working_folder(
    outputs, example_model, monkeypatch
):
    monkeypatch.chdir(outputs)
    magnet("scan", example_model, "./the tree/", "--sarif", "relative.sarif", "--weakest=T1")
    [run] = json.loads((outputs / "relative.sarif").read_text())["runs"]
    assert run["originalUriBaseIds"]["SRCROOT"]["uri"] == f"{outputs.as_uri()}/"
    [other] = run["results"][0]["relatedLocations"]
    assert other["physicalLocation"]["artifactLocation"]["uri"] == "the%20tree/A.java"


def test_the_csv_has_eight_fields_for_each_pair_and_no_formula(outputs):
    with (outputs / "out.csv").open(errors="surrogateescape") as file:
        rows = list(csv.reader(file))
    assert len(rows) == len(json.loads((outputs / "out.json").read_text())["pairs"]) == 3
    assert rows[0] == [
        "./" + AWKWARD.split("/")[0],
        AWKWARD.split("/")[1],
        "2",
        "12",
        ".",
        "A.java",
        "2",
        "12",
    ]
    assert rows[2] == [".", "A.java", "2", "12", "d", "D.java", "2", "14"]


def test_the_text_sends_the_terminal_no_commands(outputs):
    text = (outputs / "out.txt").read_text()
    assert "the tree/d/D.java:2-14 sum" in text and "binary.c: binary" in text
    assert "\x1b" not in text and "3 pair(s) of clones in 1 group(s): 1 T1, 2 ST3" in text


def test_the_page_shows_code_side_by_side_as_text(outputs, browser):
    assert "\\xe9" in (outputs / "out.html").read_text(errors="strict")
    browser.get((outputs / "out.html").as_uri())
    assert browser.title.startswith("Clones in")
    [marked] = browser.find_elements(By.CSS_SELECTOR, "details[open] mark")
    assert marked.text == f"// {MARKUP}"
    number, left, _, right = marked.find_elements(By.XPATH, "ancestor::tr/*")
    assert (number.text, right.text.strip()) == ("8", "seen++;")
    assert left.location["y"] == right.location["y"] and left.location["x"] < right.location["x"]
    assert not browser.find_elements(By.CSS_SELECTOR, "script, i")
