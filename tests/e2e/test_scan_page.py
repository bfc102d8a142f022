"""Triage from the page of a scan, in a browser."""

import copy
import random

import edits
import pytest
from program import magnet
from selenium.webdriver.common.by import By
from trees import EDITED, SUM, UNRELATED, write_tree

LONG = "x" * 400


@pytest.fixture(scope="module")
def page_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    tree = write_tree(
        folder / "tree",
        {
            "core/A.java": f"class Inner {{\n{SUM}\n}}",
            "core/B.java": SUM.replace("summed", LONG).replace("limit", "most"),
            "util/D.java": EDITED,
            "util/U.java": UNRELATED,
            "web/V.java": UNRELATED,
        },
    )
    draw = random.Random(0)
    functions = [edits.function(draw, 12) for _ in range(3)]
    changed = copy.deepcopy(functions)
    edits.insert(changed[1], draw, "python")
    edits.write_functions(tree / "web/old", functions, "python")
    edits.write_functions(tree / "web/new", changed, "python")
    magnet("scan", tree, "--html", folder / "page.html")
    return folder / "page.html"


@pytest.fixture
def page(page_file, browser):
    browser.get("about:blank")
    browser.get(page_file.as_uri())
    return browser


def texts(within, selector):
    """Of those that are on show."""
    found = within.find_elements(By.CSS_SELECTOR, selector)
    return [element.text for element in found if element.is_displayed()]


def test_the_overview_counts_groups_by_folder_and_type(page):
    rows = [row.split() for row in texts(page, "#folders tr")]
    assert rows[0][2:6] == ["T1", "T2", "VST3", "ST3"]
    assert [row[:5] for row in rows[1:]] == [
        ["core/", "0", "1", "0", "1"],
        ["util/", "1", "1", "0", "1"],
        ["web/", "1", "0", "1", "0"],
    ]
    assert rows[1][5] == f"{22 / 28:.1%}"
    assert "T2 The same, with other names or values 1 group(s)" in texts(page, "#types tr")


def test_filters_by_folder_type_and_kind_combine(page):
    def shown_after(control):
        page.find_element(By.XPATH, f"//label[contains(., '{control}')]").click()
        return [heading.split(",")[0] for heading in texts(page, ".group h2")]

    assert shown_after("All folders") == ["1. 2 files", "2. 3 functions", "3. 2 functions"]
    assert shown_after("util/") == ["2. 3 functions", "3. 2 functions"]
    assert shown_after("T1") == ["2. 3 functions"]
    assert shown_after("All folders") == ["1. 2 files", "2. 3 functions"]
    assert shown_after("whole files") == ["2. 3 functions"]


def test_members_are_listed_once_with_their_classes(page):
    group = page.find_element(By.ID, "group-2")
    assert texts(group, "li b") == ["C.Inner.sum", "C.sum", "C.sum"]
    assert group.text.count("A.java:3-13") == 1


def test_differences_are_marked_within_lines_and_never_clipped(page):
    group = page.find_element(By.ID, "group-2")
    assert texts(group, "mark") == ["limit", "most", "limit", "most", "summed", LONG]
    first, second = group.find_elements(By.TAG_NAME, "summary")
    long_mark = group.find_elements(By.TAG_NAME, "mark")[5].rect
    assert long_mark["x"] + long_mark["width"] <= group.rect["x"] + group.rect["width"]
    assert page.execute_script(
        "const e = document.documentElement; return e.scrollWidth <= e.clientWidth"
    )
    first.click()
    second.click()
    assert texts(group, "mark") == ["check(total);", "flush();"]


def test_a_copied_file_shows_only_what_differs(page):
    group = page.find_element(By.ID, "group-1")
    group.find_element(By.TAG_NAME, "summary").click()
    assert len(texts(group, "mark")) == 1 and len(texts(group, ".cut")) == 2
