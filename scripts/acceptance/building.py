"""Stages that compile, against the torch that python3 imports."""

from .machine import OFFLINE, ROOT, torch_folder
from .runner import Failed, Skipped, Stage
from .subject import Subject


def compile_targets(subject: Subject, stage: Stage, *targets: str) -> None:
    if subject.prebuilt:
        raise Skipped(f"{subject.build} is taken as it is")
    torch = torch_folder()
    if not torch:
        raise Failed("python3 has no torch. Install it, or name a finished build with --build")
    has_cuda = (torch / "lib/libtorch_cuda.so").exists()
    if subject.kind == "cuda" and not has_cuda:
        raise Failed(f"the torch in {torch} is built without CUDA")

    options: list[object] = ["--preset", "cuda" if has_cuda else "cpu", f"-DTORCH_ROOT={torch}"]
    if OFFLINE.is_dir():
        options += ["-C", OFFLINE / "offline.cmake"]
    stage.run("cmake", "-S", ROOT, "-B", subject.build, *options, *subject.cmake_options)
    stage.run("cmake", "--build", subject.build, "--target", *targets, resumable=True)


def build(subject: Subject, stage: Stage) -> None:
    compile_targets(subject, stage, "magnet")


def build_tests(subject: Subject, stage: Stage) -> None:
    compile_targets(subject, stage, "probe", "models_test")
