"""`magnet report`, in a real browser."""

import csv
import json
import shutil
import statistics

import pytest
from program import ROOT, magnet, magnet_json
from runs import SMALL, preprocess_with, train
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
    expected = ["T4", str(t4["pairs"]), str(t4["found"]), f"{t4['recall']:.4f}"]
    assert cells(browser, "test-types")[-1] == expected
    left, right = browser.find_elements(By.CSS_SELECTOR, "details[open] pre")[:2]
    assert left.text.startswith(f"// {MARKUP}") and right.text.startswith(f"// {MARKUP}")
    assert left.rect["y"] == right.rect["y"]
    assert left.rect["x"] + left.rect["width"] < right.rect["x"]


WHOLE_MAGNET = "magnet, width: 64, views: [ast, cfg, dfg], cross_attention: true"


@pytest.mark.parametrize(
    ("model", "benchmark"),
    [
        (WHOLE_MAGNET, "bigclonebench-test"),
        (WHOLE_MAGNET, None),
        ("seed", "bigclonebench-test"),
        ("magnet, cross_attention: false", "bigclonebench-test"),
        ("magnet, views: [ast, dfg]", "bigclonebench-test"),
    ],
)
def test_the_papers_column_is_for_magnet_on_bigclonebench_alone(run, tmp_path, model, benchmark):
    results = json.loads((run / "results.json").read_text())
    if benchmark:
        results["test"]["benchmark"] = benchmark
    (tmp_path / "results.json").write_text(json.dumps(results))
    (tmp_path / "config.yaml").write_text(f"model: {{name: {model}}}")
    magnet("report", tmp_path, "--tables=csv")
    belongs = model == WHOLE_MAGNET and benchmark is not None
    t4 = list(csv.DictReader((tmp_path / "tables/test-types.csv").read_text().splitlines()))[-1]
    assert t4.get("paper") == ("0.97" if belongs else None)
    assert (">paper<" in (tmp_path / "report.html").read_text()) == belongs


def details(model, data, folder):
    result = magnet_json("eval", model, "--data", data, "--details", folder / "pairs.csv")
    rows = csv.DictReader((folder / "pairs.csv").read_text().splitlines())
    return result, [row["label"] == row["verdict"] for row in rows]


@pytest.fixture(scope="module")
def weak(example_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("weak") / "<b>weak"
    train(example_data, folder, "train.max_steps=1", "eval.final_splits=")
    return folder


def test_each_run_is_tested_against_the_first(weak, example_model, example_data, tmp_path):
    words = ("report", weak, example_model, weak, "--out", tmp_path / "all.html")
    report = magnet_json(*words, ranks=2)
    (before, was_right), (after, is_right) = (
        details(model, example_data, tmp_path) for model in (weak, example_model)
    )
    first, second, again = report["runs"]
    assert (first["f1"], second["f1"]) == (before["f1"], after["f1"])
    test = second["against_first"]
    assert test["f1"] == pytest.approx(after["f1"] - before["f1"])
    assert test["interval"][0] < test["f1"] < test["interval"][1]
    changes = [now - earlier for earlier, now in zip(was_right, is_right, strict=True)]
    assert (test["gained"], test["lost"]) == (changes.count(1), changes.count(-1))
    assert (again["against_first"]["f1"], again["against_first"]["p"]) == (0, 1)
    assert report["caveats"] == []


def test_several_runs_share_a_page_and_a_table(browser, weak, example_model, tmp_path):
    charts = show(browser, weak, example_model, weak, "--out", tmp_path / "all.html")
    assert charts == ["Recall by clone type", "Precision against recall", "Validation F1"]
    head, *rows = cells(browser, "comparison")
    assert [row[0] for row in rows] == [str(weak), str(example_model), str(weak)]
    assert [rows[0][head.index("p")], rows[2][head.index("p")]] == ["-", "1.0000"]
    assert ["train.max_steps", "1", "60", "1"] in cells(browser, "comparison-settings")


def test_runs_are_compared_on_the_pairs_that_they_share(example_model, example_data, tmp_path):
    fewer = preprocess_with(tmp_path, train=slice(None), valid=slice(None), test=slice(20, 120))
    other = tmp_path / "other"
    train(fewer, other, "train.max_steps=1", "eval.final_splits=")
    words = ("report", example_model, other, "--out", tmp_path / "both.html")
    report = magnet_json(*words)
    assert report["pairs"] == 100 and "only 100 were scored by every run" in report["caveats"][-1]
    assert report["runs"][0]["f1"] == magnet_json("eval", example_model, "--data", fewer)["f1"]

    shutil.rmtree(fewer)
    assert "name it with --data" in magnet(*words, status=2).stderr
    printed = magnet(*words, "--data", example_data)
    assert "on 144 pairs" in printed.stdout and "threshold from another data set" in printed.stderr
    tuned = magnet_json(*words, "--data", example_data, "--tune-on=valid")["runs"][1]
    alone = magnet_json("eval", other, "--data", example_data, "--tune-on=valid", "--brief")
    assert tuned["threshold"] == alone["threshold"]
    assert "for one, use magnet eval" in magnet("report", other, "--split=valid", status=2).stderr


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
