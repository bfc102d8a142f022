"""The build backend: scikit-build-core, with the libraries before it and auditwheel after it."""

import asyncio
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from _magnet_install import BUILD_RECORD, Torch, open_mpi_prefix
from magnet_requirements import build_requirements, torch_to_build_for, uses_site_libraries
from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

Settings = dict[str, str | list[str]]

# These come from the user's own packages. The wheel carries every other library that it loads.
NOT_CARRIED = ["libtorch*", "libc10*", "libcudart*", "libnccl*", "libmpi.*"]


def get_requires_for_build_wheel(config_settings: Settings | None = None) -> list[str]:
    return [*build.get_requires_for_build_wheel(config_settings), *build_requirements()]


def fetch_libraries(prefix: Path, licences: Path) -> None:
    """Unpacks the packages of envs/wheel.yml. It needs no conda, and touches none."""
    import rattler
    import yaml

    recipe = yaml.safe_load(Path("envs/wheel.yml").read_text())
    cache = prefix.with_name("downloads")

    async def fetch() -> None:
        records = await rattler.solve(
            [channel for channel in recipe["channels"] if channel != "nodefaults"],
            recipe["dependencies"],
            gateway=rattler.Gateway(cache_dir=cache),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)

    asyncio.run(fetch())
    for folder in cache.glob("packages/*/info/licenses"):
        shutil.copytree(folder, licences / folder.parents[1].name, dirs_exist_ok=True)


def library_options(prefix: Path) -> dict[str, object]:
    mpi = open_mpi_prefix()
    return {
        "CMAKE_PREFIX_PATH": prefix,
        "CMAKE_INSTALL_RPATH": prefix / "lib",  # where auditwheel looks for what to carry
        "MAGNET_LLVM": "OFF",
        "MAGNET_FAISS": "OFF",
        "HDF5_ROOT": prefix,
        "HDF5_NO_FIND_PACKAGE_CONFIG_FILE": "ON",
        "MPI_SKIP_COMPILER_WRAPPER": "ON",
        "MPI_CXX_HEADER_DIR": mpi / "include",
        "MPI_CXX_LIB_NAMES": "mpi",
        "MPI_mpi_LIBRARY": mpi / "lib/libmpi.so.40",
        "MPIEXEC_EXECUTABLE:STRING": "mpiexec",  # on the PATH that _magnet_install gives
    }


def torch_options(torch: Torch) -> dict[str, object]:
    options: dict[str, object] = {"TORCH_ROOT": torch.folder, "MAGNET_CUDA": bool(torch.cuda)}
    if torch.cuda and (beside := torch.folder.with_name("nvidia")).is_dir():
        for_build = importlib.util.find_spec("nvidia")
        folders = [beside, *((for_build and for_build.submodule_search_locations) or [])]
        options["MAGNET_CUDA_WHEELS"] = ";".join(map(str, folders))
    return options


def carry_libraries(wheel: Path, folder: Path) -> Path:
    """Under names of their own, so that they cannot meet other versions in a Python process."""
    excluded = [f"--exclude={pattern}" for pattern in NOT_CARRIED]
    repair = [sys.executable, "-m", "auditwheel", "repair", *excluded, "--wheel-dir", str(folder)]
    subprocess.run([*repair, str(wheel)], check=True)
    return next(folder.glob("*.whl"))


def build_wheel(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    torch = torch_to_build_for()
    if torch is None:
        sys.exit("magnet is built against PyTorch: install that first")
    settings = dict(config_settings or {})
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(str(settings.setdefault("build-dir", f"{temporary}/build"))).resolve()
        files = work / "wheel-files"
        files.mkdir(parents=True, exist_ok=True)
        mpi = "site" if uses_site_libraries() else "openmpi"
        record = {"torch": torch.version, "cuda": torch.cuda, "mpi": mpi}
        (files / BUILD_RECORD).write_text(json.dumps(record))

        options = {"MAGNET_WHEEL_FILES": files, **torch_options(torch)}
        if not uses_site_libraries():
            prefix = work / "libraries"
            fetch_libraries(prefix, files / "licences")
            os.environ["PATH"] += f"{os.pathsep}{prefix / 'bin'}"  # npm needs `node` there
            options |= library_options(prefix)
        for name, value in options.items():
            settings.setdefault(f"cmake.define.{name}", str(value))

        wheel = Path(temporary, build.build_wheel(temporary, settings, metadata_directory))
        if not uses_site_libraries():
            wheel = carry_libraries(wheel, Path(temporary, "repaired"))
        shutil.copy(wheel, wheel_directory)
        return wheel.name
