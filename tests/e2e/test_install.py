"""What `cmake --install` gives, used from outside the checkout."""

import json
import os
import re
import shutil
import subprocess

import pytest
from program import BUILD, ROOT, USERS_ENVIRONMENT, magnet
from runs import SMALL, rows


def run(*words, cwd=None):
    """With the environment of someone who has no checkout."""
    plain = {name: value for name, value in os.environ.items() if name != "MAGNET_BUILD"}
    result = subprocess.run(
        list(map(str, words)), cwd=cwd, env=plain, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def cmake(*words):
    subprocess.run(
        [ROOT / "scripts/with-env", "cpu", "cmake", *words], env=USERS_ENVIRONMENT, check=True
    )


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place, and then moved."""
    folder = tmp_path_factory.mktemp("install")
    cmake("--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "my prefix")


def test_the_main_job_runs_from_an_installation(prefix, tmp_path):
    share, program = prefix / "share/magnet", prefix / "bin/magnet"
    run(program, "preprocess", share / "examples/corpus", "--out", "data", cwd=tmp_path)
    settings = (
        share / "configs/fast.yaml",
        "data=data",
        "out=run",
        *SMALL,
        "loss.embedding_steps=5",
    )
    run(prefix / "bin/magnet-local", 2, "train", *settings, cwd=tmp_path)
    assert len(rows(tmp_path / "run")) == 20
    found = run(program, "scan", "run", share / "examples/corpus", "--json", cwd=tmp_path)
    assert json.loads(found)["files"] == 128
    for name in ("local", "submit", "pipeline"):
        assert "\nExample: " in run(prefix / f"bin/magnet-{name}", "--help")


def test_a_program_outside_the_tree_adds_a_hook_and_scores_a_pair(prefix, example_data, tmp_path):
    source = shutil.copytree(prefix / "share/magnet/examples/library", tmp_path / "source")
    cmake("-S", source, "-B", tmp_path / "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    cmake("--build", tmp_path / "build")
    config = ROOT / "tests/e2e/config.yaml"
    printed = run(tmp_path / "build/watch_recall", config, example_data, tmp_path / "run", *SMALL)
    assert re.findall(r"step (\d+): recall", printed) == ["10", "20"]

    for name, code in zip(
        "ab", re.findall(r'"(int gcd.*)"', (source / "watch_recall.cpp").read_text()), strict=True
    ):
        (tmp_path / f"{name}.java").write_text(code)
    expected = magnet(
        "compare", tmp_path / "run", tmp_path / "a.java", tmp_path / "b.java", "--json"
    )
    score = float(re.search(r"score (\S+),", printed)[1])
    assert score == pytest.approx(json.loads(expected.stdout)["score"], abs=1e-5)


def test_the_version_names_the_features_and_is_the_recipes():
    first, features = magnet("--version").stdout.splitlines()
    assert re.fullmatch(
        r"features: MPI, HDF5, LLVM \S+, LibTorch 2\S+, Faiss \S+, .*NCCL", features
    )
    assert f"version: {first.split()[1]}\n" in (ROOT / "packaging/conda/recipe.yaml").read_text()


def test_every_help_has_an_example():
    overview = magnet("--help").stdout
    commands = re.findall(r"^  (\w+)  ", overview.partition("SUBCOMMANDS")[2], re.MULTILINE)
    assert len(commands) == 15 and "Example: magnet" in overview
    for command in commands:
        assert re.search(rf"Example.*magnet {command}", magnet(command, "--help").stdout)
