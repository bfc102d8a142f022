"""What the package does to the process that it is in, and how it is installed."""

import os
import signal
import threading
import time
from pathlib import Path

import magnet
import pytest
import torch
from installed import CORPUS, SMALL, SMALL_WORDS, SOURCES, losses, run

LEAVES_THE_PROCESS_ALONE = """
import sys
import torch

def state():
    masks = [line for line in open("/proc/self/status") if line.startswith(("SigCgt", "SigIgn"))]
    # The C library takes two signals above 31 with the first thread.
    return [int(line.split()[1], 16) % 2**31 for line in masks], torch.get_num_threads()

torch.set_num_threads(3)
before, tiny = state(), 1e-320
import magnet
magnet.load().embed(["int f() { return 1; }"])
magnet.preprocess(magnet.EXAMPLES / "corpus", "data")
magnet.train("fast", "data", "run", SMALL)
assert state() == before, (state(), before)
assert tiny * 2 > 0
assert "libmpi" not in open("/proc/self/maps").read()
"""


def test_it_starts_no_mpi_and_takes_no_signal_even_under_a_launcher():
    script = f"SMALL = {SMALL!r}{LEAVES_THE_PROCESS_ALONE}"
    run("python", "-c", script, OMPI_COMM_WORLD_RANK="1", PMIX_RANK="1", SLURM_STEP_NUM_TASKS="2")
    run("python", "-c", "import sys, magnet; assert 'torch' not in sys.modules")


def interrupt_when(is_due):
    """From another thread, which runs only if the GIL is released."""

    def wait():
        deadline = time.monotonic() + 300
        while not is_due() and time.monotonic() < deadline:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=wait, daemon=True).start()


@pytest.fixture(autouse=True)
def hearing_ctrl_c():
    """A shell's background jobs ignore it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_ends_a_batch_and_the_model_stays_fit(shipped):
    before = shipped.embed(SOURCES)
    start = time.process_time()
    interrupt_when(lambda: time.process_time() > start + 1)
    with pytest.raises(KeyboardInterrupt):
        shipped.embed(SOURCES * 1000)
    interrupted, start = time.process_time() - start, time.process_time()
    assert (shipped.embed(SOURCES) == before).all()
    assert interrupted < 1 + 100 * (time.process_time() - start)  # a tenth of the work


def test_ctrl_c_saves_a_run_which_then_resumes(data):
    endless = SMALL | {"train.max_steps": 10**9, "eval.every_steps": 0, "eval.every_epoch": False}
    interrupt_when(lambda: Path("run/config.yaml").exists() and len(losses("run")) >= 3)
    with pytest.raises(KeyboardInterrupt):
        magnet.train("fast", data, "run", endless)
    steps = len(losses("run"))
    assert Path(f"run/checkpoints/step-{steps:09}.safetensors").exists()
    magnet.train("fast", data, "run", endless | {"train.max_steps": steps + 2})
    assert len(losses("run")) == steps + 2


def test_ctrl_c_ends_a_command():
    os.mkfifo("pairs.csv")  # which the command waits on for ever
    children = Path(f"/proc/self/task/{os.getpid()}/children")
    start = time.monotonic()
    interrupt_when(lambda: time.monotonic() > start + 0.5)
    with pytest.raises(KeyboardInterrupt):
        magnet.search("pairs.csv", CORPUS)
    assert children.read_text() == ""


def test_another_pytorch_gets_a_clear_message(tmp_path):
    (tmp_path / "other/torch").mkdir(parents=True)
    (tmp_path / "other/torch/__init__.py").touch()
    (tmp_path / "other/torch/version.py").write_text("__version__ = '2.3.1+cpu'\ncuda = None\n")
    for words in (("python", "-c", "import magnet"), ("magnet", "--version")):
        message = run(*words, status=1, PYTHONPATH=str(tmp_path / "other")).stderr
        assert f"built for PyTorch {torch.__version__.partition('+')[0]}" in message
        assert "but PyTorch 2.3.1 is installed" in message
    assert "Traceback" not in message


def test_the_main_job_runs_on_two_ranks(small_run):
    run("magnet", "preprocess", CORPUS, "--out", "data")
    config = magnet.CONFIGS / "fast.yaml"
    log = run("magnet-local", 2, "train", config, "data=data", "out=run", *SMALL_WORDS).stderr
    assert "2 rank(s) over mpi" in log
    assert losses("run") == pytest.approx(losses(small_run), abs=1e-4)
    for name in ("submit", "pipeline"):
        assert "Example: " in run(f"magnet-{name}", "--help").stdout


def test_the_command_has_cuda_where_pytorch_has_it():
    version, features = run("magnet", "--version").stdout.splitlines()
    assert version == f"magnet {magnet.__version__}"
    assert ("no CUDA" in features) == (torch.version.cuda is None)


def test_every_public_name_has_a_docstring():
    for name in set(magnet.__all__) - {"CONFIGS", "EXAMPLES"}:
        assert getattr(magnet, name).__doc__, name
    for kind in (magnet.Model, magnet.Dataset):
        assert all(member.__doc__ for name, member in vars(kind).items() if name[0] != "_")
    assert Path(magnet.__file__).with_name("py.typed").exists()
