"""Fixtures of the tests that drive the built program."""

import os
from pathlib import Path

import pytest
from program import ROOT, magnet


@pytest.fixture(scope="session")
def example_data(tmp_path_factory):
    """The bundled corpus, preprocessed."""
    folder = tmp_path_factory.mktemp("example") / "data"
    magnet("preprocess", ROOT / "examples/corpus", "--out", folder)
    return folder


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds the public data sets."""
    if not os.environ.get("MAGNET_DATA"):
        pytest.skip("MAGNET_DATA is not set")
    return Path(os.environ["MAGNET_DATA"])
