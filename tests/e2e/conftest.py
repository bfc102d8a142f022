"""Fixtures of the tests that drive the built program."""

import os
import shutil
from pathlib import Path

import pytest
from groups import preprocess_as_tree, preprocess_by_task
from machine import require
from program import ROOT, magnet
from runs import train


@pytest.fixture(scope="session")
def example_data(tmp_path_factory):
    """The bundled corpus, preprocessed."""
    folder = tmp_path_factory.mktemp("example") / "data"
    magnet("preprocess", ROOT / "examples/corpus", "--out", folder)
    return folder


@pytest.fixture(scope="session")
def example_classes(tmp_path_factory):
    return preprocess_by_task(tmp_path_factory.mktemp("classes"))


@pytest.fixture(scope="session")
def example_tree(tmp_path_factory):
    return preprocess_as_tree(tmp_path_factory.mktemp("tree"))


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds the public data sets."""
    if not os.environ.get("MAGNET_DATA"):
        pytest.skip("MAGNET_DATA is not set")
    return Path(os.environ["MAGNET_DATA"])


@pytest.fixture(scope="session")
def example_model(example_data, tmp_path_factory):
    """A small MAGNET, trained on the bundled corpus."""
    run = tmp_path_factory.mktemp("model") / "run"
    train(example_data, run, "train.max_steps=60", "loss.embedding_weight=1", "eval.final_splits=")
    return run


@pytest.fixture(scope="session", autouse=True)
def own_cache_folder(tmp_path_factory):
    """Keeps the caches of scans out of the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MAGNET_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    require(program and driver, "not installed: chromium and chromedriver")
    from selenium import webdriver  # late, so that the other tests run without it

    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in (
        "headless",
        "disable-gpu",
        "disable-dev-shm-usage",
        "disable-background-networking",
        "disable-component-update",
        "window-size=1400,1000",
        *(["no-sandbox"] if os.geteuid() == 0 else []),
    ):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session
