"""Runs clang-tidy on all cores, and skips a source that has passed with the same content."""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSED = ROOT / "build/tidy-passed"


def compile_commands(builds: list[Path]) -> dict[Path, tuple[Path, str]]:
    """Each source's build folder and command, from the first build that has it."""
    commands: dict[Path, tuple[Path, str]] = {}
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            commands.setdefault(Path(entry["file"]).resolve(), (build, entry["command"]))
    return commands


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

    commands = compile_commands(arguments.builds)
    sources = [source.resolve() for source in arguments.sources]
    if unbuilt := [str(source) for source in sources if source not in commands]:
        print("no build compiles", *unbuilt)
        return 1
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda source: passes(source, *commands[source]), sources))
    print(f"clang-tidy: {sum(results)} of {len(results)} sources pass")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
