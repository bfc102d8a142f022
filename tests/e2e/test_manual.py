"""The tutorials' commands give the output that they show, and the manual quotes the source."""

import os
import re
import shutil
import subprocess

import pytest
from gpu import GPU_BUILD
from machine import require, require_root_and
from manual import Step, first_missing_line, read_steps
from program import BUILD, PATIENCE_SECONDS, ROOT
from slurm_cluster import PROGRAMS, running_cluster

TUTORIALS = ROOT / "docs/tutorials"
CORPUS = ROOT / "examples/corpus"
WITH_OWN_TEST = ("gpus.md", "slurm.md")


@pytest.fixture
def checkout(tmp_path):
    """What a user has after `make build`. The bundled corpus stands in for the public data."""
    for name in ("configs", "examples", "launch", "slurm"):
        shutil.copytree(ROOT / name, tmp_path / name)
    (tmp_path / "models").symlink_to(ROOT / "models")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/cpu").symlink_to(BUILD)
    shutil.copytree(CORPUS, tmp_path / "data/bcb")
    for file in (CORPUS / "fragments").iterdir():
        problem = tmp_path / "data/gcj" / file.stem.split("_")[0]
        problem.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, problem)
    return tmp_path


def follow(page, checkout, environment=os.environ, after_each=lambda: None):
    """Each block gets a shell of its own, with the variables that the earlier ones exported."""
    environment = {k: v for k, v in environment.items() if k not in ("MAGNET_BUILD", "MAGNET_SITE")}
    environment["MAGNET_DATA"] = str(checkout / "data")
    steps = [step for step in read_steps((TUTORIALS / page).read_text()) if step.runs]
    assert any(step.output for step in steps), "a tutorial shows what to expect"
    (checkout / ".exports").touch()
    for step in steps:
        script = f"source .exports\n{step.commands}\nexport -p >.exports"
        result = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=checkout,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        print(f"$ {step.commands}\n{result.stdout}")
        assert result.returncode == 0
        assert first_missing_line(step, result.stdout) is None
        after_each()


@pytest.mark.parametrize(
    "page", sorted(page.name for page in TUTORIALS.glob("*.md") if page.name not in WITH_OWN_TEST)
)
def test_a_tutorial_gives_the_output_that_it_shows(page, checkout):
    follow(page, checkout)


def test_the_gpu_tutorial_gives_the_output_that_it_shows(checkout):
    require((GPU_BUILD / "magnet").exists(), "no GPU build: run `make emulated`")
    if "MAGNET_GPU_BUILD" in os.environ:
        pytest.skip("the page shows the output of the emulated GPU")
    (checkout / "build/cuda").symlink_to(GPU_BUILD)
    follow("gpus.md", checkout)


def test_the_slurm_tutorial_gives_the_output_that_it_shows(checkout):
    require_root_and(*PROGRAMS)
    with running_cluster() as cluster:
        off_the_network = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,sm"}
        follow("slurm.md", checkout, cluster.environment | off_the_network, cluster.drain)


@pytest.mark.parametrize(
    ("numbers_vary", "printed", "missing"),
    [
        (False, "log\nT1   3\nlog\nF1 0.5 on a host", None),
        (False, "T1 3\nF1 0.6 on a host", "F1 0.5 on ..."),
        (True, "T1 70\nF1 0.6 on a host", None),
        (True, "T2 3\nF1 0.5 on a host", "T1 3"),
        (True, "F1 0.5 on a host\nT1 3", "F1 0.5 on ..."),
    ],
)
def test_changed_output_is_noticed(numbers_vary, printed, missing):
    step = Step("", output="T1 3\n...\nF1 0.5 on ...\n", numbers_vary=numbers_vary)
    assert first_missing_line(step, printed) == missing


def test_troubleshooting_quotes_only_messages_that_the_source_has():
    folders = ("src", "python", "launch", "slurm", "scripts", "cmake")
    files = [file for name in folders for file in (ROOT / name).rglob("*") if file.is_file()]
    source = "".join(file.read_text(errors="replace") for file in files if file.suffix != ".pyc")
    source = re.sub(r'"\s*\n\s*"', "", source)  # joins a string that is split over lines
    page = (ROOT / "docs/troubleshooting.md").read_text()
    quoted = re.findall(r"^> `+ ?(.+?) ?`+$", page, re.M)
    assert len(quoted) == page.count("\n> `") > 0
    parts = [part.strip() for message in quoted for part in message.split("...")]
    assert [part for part in parts if part not in source] == []


def test_the_tutorials_quote_only_code_that_the_source_has():
    pages = "".join(page.read_text() for page in TUTORIALS.glob("*.md"))
    excerpts = re.findall(r"^<!-- from: (\S+) -->\n+```\w+\n(.*?)^```$", pages, re.M | re.S)
    assert excerpts
    for path, code in excerpts:
        assert "".join(code.split()) in "".join((ROOT / path).read_text().split()), path
