"""Builds magnet with no network, and checks and times it on this machine's GPUs."""

import argparse
import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import building, checks, machine, recipes, runner, speed
from .machine import OFFLINE, ROOT
from .subject import Subject

# With the time that a stopped command gets to save, this keeps a stage under 8 minutes.
STAGE_SECONDS = 445

STAGES: dict[str, Callable[[Subject, runner.Stage], None]] = {
    "build": building.build,
    "first-step": checks.first_step,
    "losses": checks.losses,
    "nccl": checks.nccl,
    "speed": speed.speed,
    "peer": speed.peer,
    "build-tests": building.build_tests,
    "kernels": checks.kernels,
    **{
        file.stem.replace("_", "-"): partial(checks.end_to_end, file)
        for file in sorted(ROOT.glob("tests/e2e/test_gpu*.py"))
    },
    "bigclonebench": recipes.bigclonebench,
}


def stage_names(text: str) -> list[str]:
    names = text.split(",")
    if unknown := [name for name in names if name not in STAGES]:
        raise argparse.ArgumentTypeError(f"no stage is called {unknown[0]!r}: {', '.join(STAGES)}")
    return names


def absolute(text: str) -> Path:
    return Path(text).resolve()


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scripts/gpu-acceptance",
        description=__doc__,
        epilog=f"The stages: {', '.join(STAGES)}. docs/acceptance.md describes them.",
    )
    add = parser.add_argument

    def path(flag: str, kind: str, text: str) -> None:
        add(flag, type=absolute, metavar=kind, help=text)

    add(
        "data",
        nargs="?",
        type=absolute,
        metavar="DATA",
        help="BigCloneBench, as a source or preprocessed (default $MAGNET_DATA/bcb)",
    )
    add("--stages", type=stage_names, metavar="A,B", help="run only these (default all)")
    add(
        "--device",
        choices=["cuda", "emulated", "cpu"],
        default="cuda",
        help="emulated and cpu rehearse without a GPU",
    )
    path("--build", "FOLDER", "take this finished build, and compile nothing")
    path("--work", "FOLDER", "for logs, data sets and runs (default build/acceptance)")
    path("--json", "FILE", "the results, added to those it holds (default WORK/results.json)")
    add(
        "--stage-seconds",
        type=float,
        default=STAGE_SECONDS,
        metavar="S",
        help=f"a stage is stopped after this long (default {STAGE_SECONDS})",
    )
    add(
        "--set",
        dest="settings",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="for the trainings of the last stage",
    )
    add("-D", dest="cmake", action="append", default=[], metavar="NAME=VALUE", help="for CMake")
    return parser


def default_build(device: str) -> Path:
    if device == "emulated":
        return ROOT / "build/emulated"
    # launch/local.sh looks in build/cuda, but in a checkout that belongs to `make cuda`.
    return ROOT / ("build/cuda" if OFFLINE.is_dir() else "build/acceptance")


def default_data() -> Path | None:
    folder = os.environ.get("MAGNET_DATA")
    return absolute(folder) / "bcb" if folder and Path(folder, "bcb").is_dir() else None


def main() -> int:
    parser = make_parser()
    args = parser.parse_args()
    hardware = machine.hardware()
    build = args.build or default_build(args.device)
    prebuilt = bool(args.build) or args.device == "emulated"
    names = [name for name in STAGES if name in (args.stages or STAGES)]

    if args.data and not args.data.is_dir():
        parser.error(f"{args.data} is not a folder")
    if not args.stage_seconds > 0:
        parser.error("--stage-seconds must be above 0")
    if (prebuilt or not {"build", "build-tests"} & set(names)) and not (build / "magnet").is_file():
        remedy = "build it" if prebuilt else "run the stage build"
        parser.error(f"{build / 'magnet'} is missing: {remedy} first")
    if args.device == "cuda" and not hardware["gpus"] and not args.stages:
        parser.error("nvidia-smi lists no GPU. To rehearse, pass --device cpu or --device emulated")
    if args.device == "cuda" and prebuilt and machine.is_emulated(build):
        parser.error(f"{build} emulates its GPU: pass --device emulated")

    subject = Subject(
        kind=args.device,
        on_real_gpu=args.device == "cuda" and bool(hardware["gpus"]),
        build=build,
        prebuilt=prebuilt,
        cmake_options=[f"-D{option}" for option in args.cmake],
        work=args.work or ROOT / "build/acceptance",
        data=args.data or default_data(),
        settings=args.settings,
    )
    results, logs = args.json or subject.work / "results.json", subject.work / "logs"
    try:
        runner.read_results(results)
        for folder in (results.parent, logs):
            folder.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        parser.error(str(error))

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: runner.interrupted.set())
    versions = machine.versions()
    status = runner.run_stages(
        {name: partial(STAGES[name], subject) for name in names},
        results=results,
        logs=logs,
        seconds=args.stage_seconds,
        heading={"machine": hardware, "versions": versions},
        marks={
            "device": subject.kind,
            "gpu_figures": subject.on_real_gpu,
            "hardware": hardware["gpus"][0]["name"]
            if subject.on_real_gpu
            else hardware["processor"],
            "commit": versions["commit"],
        },
    )

    print(f"\n{results} holds these stages; their logs are in {logs}.")
    for name, entry in runner.read_results(results)["stages"].items():
        print(f"  {name:22} {entry['status']:11} {'' if entry['gpu_figures'] else 'without a GPU'}")
    return status


if __name__ == "__main__":
    sys.exit(main())
