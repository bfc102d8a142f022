"""The archive of `make bundle`, unpacked. packaging/bundle/rehearse.sh also builds magnet in it."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from machine import require
from program import ROOT

ARCHIVE = ROOT / "build/magnet-offline.tar.xz"
# No environment of ours, whose libraries would stand in for any that the bundle lacks.
BARE = {"PATH": "/usr/bin:/bin"}
# Those of Ubuntu 22.04, as docs/acceptance.md promises.
NEWEST = {"GLIBC": (2, 35), "GLIBCXX": (3, 4, 30), "CXXABI": (1, 3, 13), "GCC": (12, 0, 0)}
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|util|pthread|gcc_s|atomic|stdc\+\+))\.so\.\d+")

SUM_OF_RANKS = """
#include <mpi.h>
#include <stdio.h>
int main(void) {
  int rank, sum;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("%d\\n", sum);
  return MPI_Finalize();
}
"""


def run(*words, env=None):
    result = subprocess.run(words, capture_output=True, text=True, env=BARE | (env or {}))
    assert result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    require(ARCHIVE.exists(), "run `make bundle` first")
    tools = ("cc", "c++", "cmake", "readelf")
    require(all(shutil.which(t, path=BARE["PATH"]) for t in tools), f"needs the system's {tools}")
    folder = tmp_path_factory.mktemp("bundle")
    run("tar", "-xf", ARCHIVE, "-C", folder)
    return folder / "magnet-offline"


def test_it_has_at_most_32_mib(bundle):
    assert ARCHIVE.stat().st_size <= 32 * 2**20


def test_its_binaries_need_only_each_other_and_an_old_system(bundle):
    files = [path for path in bundle.glob("offline/**/*") if path.is_file()]
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    text = run("readelf", "--dynamic", "--version-info", *binaries).stdout
    needed = set(re.findall(r"Shared library: \[(.*)\]", text))
    assert "libmpi.so.40" in {path.name for path in binaries} and "libc.so.6" in needed
    for name in needed:
        assert (bundle / "offline/lib" / name).exists() != bool(SYSTEM.fullmatch(name)), name
    for family, version in set(re.findall(rf"Name: ({'|'.join(NEWEST)})_([\d.]+)", text)):
        assert tuple(map(int, version.split("."))) <= NEWEST[family], (family, version)


def test_each_package_travels_with_its_licence(bundle):
    packages = json.loads((bundle / "offline/contents.json").read_bytes())["packages"]
    assert {"openmpi", "hdf5", "libnl"} <= set(packages)
    for name in packages:
        assert any((bundle / "offline/licences" / name / "licenses").iterdir()), name


def test_cmake_finds_in_it_all_but_torch(bundle, tmp_path):
    hints = bundle / "offline/offline.cmake"
    run("cmake", bundle, "--preset=cpu", "-B", tmp_path, "-C", hints, f"-DTORCH_ROOT={sys.prefix}")
    cache = (tmp_path / "CMakeCache.txt").read_text()
    found = dict(re.findall(r"^(\w+(?:_LIBRARY\w*|_DIR)):\w*PATH=(/.*)", cache, re.MULTILINE))
    outside = {name for name, path in found.items() if not path.startswith(str(bundle))}
    assert "crc32c_LIBRARY" in found
    assert outside == {"c10_LIBRARY", "c10_INCLUDE_DIR", "torch_LIBRARY", "torch_INCLUDE_DIR"}


def test_the_launcher_joins_ranks_with_its_mpi(bundle, tmp_path):
    offline = bundle / "offline"
    (tmp_path / "sum.c").write_text(SUM_OF_RANKS)
    flags = (f"-I{offline}/include", f"-L{offline}/lib", f"-Wl,-rpath,{offline}/lib", "-lmpi")
    run("cc", tmp_path / "sum.c", "-o", tmp_path / "magnet", *flags)
    (tmp_path / "mpiexec.path").write_text(f"{offline}/bin/mpiexec\n")
    env = {"MAGNET_BUILD": str(tmp_path), "HOME": os.environ["HOME"]}
    result = run(bundle / "launch/local.sh", "3", "sum", env=env)
    assert (result.stdout, result.stderr) == ("3\n3\n3\n", "")
