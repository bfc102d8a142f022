"""`magnet report`, in a real browser."""

import csv
import json
import shutil
import statistics

import pytest
from program import ROOT, magnet, magnet_json
from runs import SMALL, train
from selenium.webdriver.common.by import By

MARKUP = "</pre><script>document.title = 'ran'</script><img src=x> &amp; é"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """On the bundled corpus, with markup and a Latin-1 letter in every fragment."""
    folder = tmp_path_factory.mktemp("report")
    shutil.copytree(ROOT / "examples/corpus", folder / "source")
    for path in (folder / "source/fragments").iterdir():
        path.write_bytes(f"// {MARKUP} ".encode() + b"\xe9\n" + path.read_bytes())
    magnet("preprocess", folder / "source", "--out", folder / "data")
    train(folder / "data", folder / "<b>run", "eval.every_steps=5")
    shutil.rmtree(folder / "data")
    return folder / "<b>run"


def show(browser, folder, *options):
    """Returns the names of the page's charts, each of which must have marks that are in view."""
    browser.get((folder / magnet_json("report", folder, *options)["files"][0]).as_uri())
    assert browser.get_log("browser") == []
    assert browser.find_elements(By.CSS_SELECTOR, "script, img, link, [src], [href]") == []
    charts = browser.find_elements(By.TAG_NAME, "svg")
    for chart in charts:
        frame, marks = chart.rect, chart.find_elements(By.CLASS_NAME, "series")
        assert marks
        for box in (mark.rect for mark in marks):
            for start, size in (("x", "width"), ("y", "height")):
                assert frame[start] <= box[start] <= frame[start] + frame[size] - box[size]
    return [chart.accessible_name for chart in charts]


def cells(browser, name):
    rows = browser.find_elements(By.CSS_SELECTOR, f"#{name} tr")
    return [[cell.text for cell in row.find_elements(By.CSS_SELECTOR, "*")] for row in rows]


def test_a_runs_page_shows_its_charts_its_figures_and_code_as_text(browser, run):
    assert len(show(browser, run)) == 6
    assert browser.title == "Run <b>run"
    t4 = json.loads((run / "results.json").read_text())["test"]["by_type"]["T4"]
    expected = ["T4", str(t4["pairs"]), str(t4["found"]), f"{t4['recall']:.4f}", "0.9700"]
    assert cells(browser, "test-types")[-1] == expected
    left, right = browser.find_elements(By.CSS_SELECTOR, "details[open] pre")[:2]
    assert left.text.startswith(f"// {MARKUP}") and right.text.startswith(f"// {MARKUP}")
    assert left.rect["y"] == right.rect["y"]
    assert left.rect["x"] + left.rect["width"] < right.rect["x"]


def test_a_run_in_progress_shows_its_best_validation(browser, run, tmp_path):
    for name in ("config.yaml", "validation.jsonl"):
        shutil.copy(run / name, tmp_path)
    (tmp_path / "metrics.jsonl").write_text('{"step": 1, "loss": null}\n{"step": 2, "lo')
    assert show(browser, tmp_path) == ["Loss", "Validation", "Recall by clone type"]


def test_a_sweeps_page_has_the_leaderboard_and_a_chart_for_each_parameter(
    browser, example_data, tmp_path
):
    (tmp_path / "sweep.yaml").write_text(
        f"base: {ROOT / 'tests/e2e/config.yaml'}\nseeds: [1, 2]\n"
        "variants: {slow: {optimizer.learning_rate: 1e-5}, tree: {model.views: [ast]}}"
    )
    out = tmp_path / "sweep"
    words = ("sweep", tmp_path / "sweep.yaml", f"data={example_data}", f"out={out}", *SMALL)
    magnet(*words, "--plan")
    assert show(browser, out) == []
    leader = magnet_json(*words)["leaderboard"][0]
    charts = show(browser, out, "--tables", "csv,markdown,latex")
    assert sorted(charts) == ["model.views", "optimizer.learning_rate", "variant"]
    first = cells(browser, "leaderboard")[1]
    assert (first[1], first[2]) == (leader["variant"], f"{leader['mean_f1']:.4f}")

    assert {path.suffix for path in out.glob("tables/leaderboard.*")} == {".csv", ".md", ".tex"}
    with (out / "tables/test-results.csv").open() as file:
        slow = next(csv.DictReader(file))
    f1 = [json.loads((out / f"trials/000{n}/results.json").read_text())["test"]["f1"] for n in "01"]
    assert float(slow["F1"]) == pytest.approx(statistics.mean(f1))
    assert float(slow["std of F1"]) == pytest.approx(statistics.stdev(f1))


def test_what_is_no_run_or_is_damaged_is_refused_by_name(run, tmp_path):
    assert "not the folder of a run" in magnet("report", tmp_path, status=2).stderr
    shutil.copy(run / "config.yaml", tmp_path)
    (tmp_path / "results.json").write_text("{")
    assert "results.json is damaged" in magnet("report", tmp_path, status=2).stderr
