import magnet
import pytest
from installed import CORPUS, SMALL


@pytest.fixture(scope="session", autouse=True)
def own_cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MAGNET_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "data"
    magnet.preprocess(CORPUS, folder)
    return folder


@pytest.fixture(scope="session")
def small_run(data, tmp_path_factory):
    """A MAGNET that matches pairs node by node."""
    folder = tmp_path_factory.mktemp("small") / "run"
    magnet.train("fast", data, folder, SMALL)
    return folder


@pytest.fixture(scope="session")
def shipped():
    return magnet.load()
