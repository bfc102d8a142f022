"""Runs clang-tidy on all cores, and skips a source that has passed with the same content."""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSED = ROOT / "build/tidy-passed"


def sources_in(unit: Path) -> set[Path]:
    """A unity build compiles a file that includes a library's sources."""
    if unit.parent.name != "Unity":
        return {unit}
    return {Path(name).resolve() for name in re.findall(r'#include "(.+)"', unit.read_text())}


def units_covering(sources: set[Path], builds: list[Path]) -> list[tuple[Path, Path, str]]:
    """What to check, with its build folder and command. Removes what is covered from `sources`."""
    units = []
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            unit = Path(entry["file"]).resolve()
            if unit.exists() and sources & sources_in(unit):
                sources -= sources_in(unit)
                units.append((unit, build, entry["command"]))
    return units


def fingerprint(source: Path, command: str) -> str:
    """A hash of the command, the tools, and every file of the project that the source includes."""
    words = shlex.split(command)
    scan = subprocess.run(
        [*words[: words.index("-o")], "-MM", str(source)],
        capture_output=True,
        text=True,
        check=True,
    )
    included = shlex.split(scan.stdout.replace("\\\n", " "))[1:]
    digest = hashlib.sha256(command.encode())
    for path in [ROOT / ".clang-tidy", *sorted(ROOT.glob("envs/*.yml")), *map(Path, included)]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def passes(source: Path, build: Path, command: str) -> bool:
    stamp = PASSED / fingerprint(source, command)
    if stamp.exists():
        return True
    # The environment's compiler searches this folder unasked, so the command does not name it.
    headers = Path(shlex.split(command)[0]).parents[1] / "include"
    tidy = ["clang-tidy", "--quiet", f"-p={build}", f"--extra-arg=-idirafter{headers}", str(source)]
    result = subprocess.run(tidy, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--builds", type=Path, nargs="+", required=True)
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()

    unbuilt = {source.resolve() for source in arguments.sources}
    units = units_covering(unbuilt, arguments.builds)
    if unbuilt:
        print("no build compiles", *sorted(unbuilt))
        return 1
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: passes(*unit), units))
    print(f"clang-tidy: {sum(results)} of {len(results)} translation units pass")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
