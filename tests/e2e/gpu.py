"""The build whose GPU the tests use: the one that MAGNET_GPU_BUILD names, or the emulated one."""

import contextlib
import functools
import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import program
import pytest
from machine import require

GPU_BUILD = Path(os.environ.get("MAGNET_GPU_BUILD", program.ROOT / "build/emulated")).resolve()
CPU, CUDA = "train.device=cpu", "train.device=cuda"


@functools.cache
def what_a_rank_sees():
    if not (GPU_BUILD / "magnet").exists():
        return None
    report = subprocess.run([GPU_BUILD / "magnet", "doctor", "--json"], capture_output=True)
    rank = json.loads(report.stdout)["ranks"][0]
    return rank if rank["gpu"] else None


def is_emulated():
    return what_a_rank_sees()["gpu"]["name"] == "emulated GPU"


def most_nccl_ranks():
    """The emulator has a GPU for each rank."""
    return 2 if is_emulated() else what_a_rank_sees()["visible_gpus"]


def require_emulator():
    if not is_emulated():
        pytest.skip("needs the emulated GPU's counters or limits")


@contextlib.contextmanager
def gpu_build():
    """Makes `program` run that build."""
    reason = f"needs a GPU, or `make emulated`: {GPU_BUILD} has none"
    assert what_a_rank_sees() or not os.environ.get("MAGNET_REQUIRE_GPU"), reason
    require(what_a_rank_sees(), reason)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(program, "BUILD", GPU_BUILD)
        patch.delenv("SLURM_JOB_ID", raising=False)  # two ranks may have to share a GPU
        yield


def give_each_rank(patch, folder, assignment):
    """Starts each rank behind a shell's `assignment`, in which $rank is its number."""
    folder.mkdir()
    shutil.copy(GPU_BUILD / "mpiexec.path", folder)
    start = f'{assignment} exec {shlex.quote(str(GPU_BUILD / "magnet"))} "$@"'
    (folder / "magnet").write_text(f"#!/bin/sh\nrank=$OMPI_COMM_WORLD_RANK\n{start}\n")
    (folder / "magnet").chmod(0o755)
    patch.setattr(program, "BUILD", folder)


@contextlib.contextmanager
def emulated_usage(path):
    """Gives a dict that, after the block, has what its one process asked of the device."""
    usage = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MAGNET_EMULATED_USAGE", str(path))
        yield usage
    usage |= json.loads(path.read_text())
    path.unlink()
