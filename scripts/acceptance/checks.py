"""Stages that check results."""

import math
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from .machine import ROOT
from .runner import Failed, Skipped, Stage
from .subject import CORPUS, NO_EVALUATION, PAPER, Subject, require_modules, rows_of

STEPS = 12
LOSS_BOUND = 1e-3  # in fp32, where devices and back ends differ only in the order of their sums


def train(
    subject: Subject, stage: Stage, run: Path, *settings: str, **launch: Any
) -> tuple[list[float], str]:
    """The paper's model on the bundled corpus. Returns each step's loss, and the log."""
    fixed = [f"data={subject.preprocessed(stage, CORPUS)}", f"out={run}", *NO_EVALUATION]
    fixed += [f"train.device={subject.device}", "train.precision=fp32", "train.log_every=1"]
    fixed += [f"train.max_steps={STEPS}", "train.timeout_seconds=120"]
    log = subject.magnet(stage, "train", PAPER, *fixed, *settings, **launch).log
    losses = [row["loss"] for row in rows_of(run / "metrics.jsonl")]
    if not losses or not all(loss is not None and math.isfinite(loss) for loss in losses):
        raise Failed(f"the losses in {run} are {losses}")
    return losses, log


def compare(stage: Stage, name: str, found: list[float], expected: list[float]) -> None:
    if not len(found) == len(expected) == STEPS:
        raise Failed(f"{len(found)} and {len(expected)} steps were logged, not {STEPS}")
    difference = max(abs(a - b) for a, b in zip(found, expected, strict=True))
    stage.figures[name] = {"largest_loss_difference": difference, "bound": LOSS_BOUND}
    print(f"{name}: the losses differ by at most {difference:.2g}")
    if difference > LOSS_BOUND:
        raise Failed(f"the losses differ by {difference:.2g}, and may by {LOSS_BOUND}")


def require_in(log: str, words: str) -> None:
    if words not in log:
        raise Failed(f"magnet's log does not say '{words}'")


def first_step(subject: Subject, stage: Stage) -> None:
    stage.figures["version"] = subject.magnet(stage, "--version").output.strip()
    run = subject.fresh_folder("first-step")
    losses, _ = train(subject, stage, run, "train.max_steps=1", "train.precision=auto")
    stage.figures["loss"] = losses[0]
    stage.figures["doctor"] = subject.doctor(stage)


def losses(subject: Subject, stage: Stage) -> None:
    folder = subject.fresh_folder("losses")
    on_cpu, _ = train(subject, stage, folder / "cpu", "train.device=cpu")
    if subject.device != "cpu":
        with stage.part("one rank"):
            compare(stage, "one_rank_against_cpu", train(subject, stage, folder / "one")[0], on_cpu)
    with stage.part("two ranks"):
        run, sharing = folder / "two", "train.share_gpus=true"
        train(subject, stage, run, sharing, f"train.max_steps={STEPS // 2}", ranks=2)
        resumed, log = train(subject, stage, run, sharing, ranks=2)
        require_in(log, f"resuming after step {STEPS // 2}")
        compare(stage, "two_ranks_resumed_against_cpu", resumed, on_cpu)


def as_separate_hosts(subject: Subject, folder: Path) -> dict[str, object]:
    """The environment in which NCCL takes each rank for a host, and so lets them share a GPU."""
    shutil.copy(subject.build / "mpiexec.path", folder)
    (folder / "magnet").write_text(
        "#!/bin/sh\n"
        'export NCCL_HOSTID="rank-${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"\n'
        f'exec {shlex.quote(str(subject.program("magnet")))} "$@"\n'
    )
    (folder / "magnet").chmod(0o755)
    return {"MAGNET_BUILD": folder, "NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": 1}


def nccl(subject: Subject, stage: Stage) -> None:
    if subject.device == "cpu":
        raise Skipped("NCCL needs a GPU")
    folder = subject.fresh_folder("nccl")
    gpus = subject.doctor(stage)["ranks"][0]["visible_gpus"]
    over_loopback, ranks = gpus == 1, max(gpus, 2)
    stage.figures.update(ranks=ranks, over_loopback=over_loopback)
    # To a file, since NCCL would otherwise write into the JSON on standard output.
    env: dict[str, object] = {"NCCL_DEBUG": "INFO", "NCCL_DEBUG_FILE": folder / "nccl-%p.log"}
    if over_loopback:
        env |= as_separate_hosts(subject, folder)
        if subject.kind == "emulated":
            env["CUDA_VISIBLE_DEVICES"] = 0  # or it would make a GPU for each rank

    def train_over(backend: str) -> list[float]:
        settings = (f"train.backend={backend}", "train.share_gpus=true")
        run, patience = folder / backend, "train.nccl_timeout_seconds=60"
        found, log = train(subject, stage, run, *settings, patience, ranks=ranks, env=env)
        require_in(log, f"{ranks} rank(s) over {backend}")
        if not over_loopback:  # whose time would say nothing
            report = subject.doctor(stage, *settings, ranks=ranks, env=env)
            stage.figures[f"all_reduce_over_{backend}"] = report["all_reduce"]
        return found

    over_mpi = train_over("mpi")
    try:
        compare(stage, "nccl_against_mpi", train_over("nccl"), over_mpi)
    finally:
        logs = [path.read_text(errors="replace") for path in folder.glob("nccl-*.log")]
        lines = "\n".join(logs).splitlines()
        stage.figures["nccl_warnings"] = [line for line in lines if "NCCL WARN" in line][:20]


def require_gpu_tests(subject: Subject) -> dict[str, object]:
    """The environment in which a test that finds no GPU fails, and is not skipped."""
    return {} if subject.device == "cpu" else {"MAGNET_REQUIRE_GPU": 1}


def run_tests(stage: Stage, report: Path, *command: object, env: dict[str, object]) -> None:
    """Runs a command that writes `report` in JUnit's format."""
    with stage.part("tests"):
        stage.run(*command, env=env)
    if not report.exists():
        raise Failed("the tests left no report")
    cases = list(ElementTree.parse(report).iter("testcase"))
    failed = [c for c in cases if c.find("failure") is not None or c.find("error") is not None]
    skipped = sum(case.find("skipped") is not None for case in cases)
    passed = len(cases) - len(failed) - skipped
    names = [f"{case.get('classname')}.{case.get('name')}" for case in failed]
    stage.figures.update(passed=passed, skipped=skipped, failed=names)
    print(f"{passed} passed, {len(failed)} failed, {skipped} skipped")
    if not passed:
        raise Skipped("every test was skipped; its log says why")


def kernels(subject: Subject, stage: Stage) -> None:
    report = subject.fresh_folder("kernels") / "report.xml"
    command = (subject.program("models_test"), "--gtest_brief=1", f"--gtest_output=xml:{report}")
    run_tests(stage, report, *command, env=require_gpu_tests(subject))


def end_to_end(file: Path, subject: Subject, stage: Stage) -> None:
    if subject.device == "cpu":
        raise Skipped("these tests need a GPU, or the emulated one")
    require_modules("pytest", "numpy", "safetensors")
    subject.program("probe")
    folder = subject.fresh_folder(file.stem)
    report = folder / "report.xml"
    env = require_gpu_tests(subject)
    env |= {"MAGNET_BUILD": subject.build, "MAGNET_GPU_BUILD": subject.build}
    if subject.data and subject.data.name == "bcb":
        env["MAGNET_DATA"] = subject.data.parent
    # A machine's own plugins of pytest are none of ours.
    env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = 1
    options = ("-q", f"--rootdir={ROOT}", f"--basetemp={folder / 'tmp'}", f"--junitxml={report}")
    run_tests(stage, report, sys.executable, "-m", "pytest", *options, file, env=env)
