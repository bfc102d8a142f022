"""Compares the functions that magnet finds in Python files with those of CPython's `ast` module.

A function agrees if its name, its first line and its last line do. By default the files are the
standard library of the Python that runs this. docs/results.md has the results.
"""

import argparse
import ast
import platform
import subprocess
import sysconfig
import warnings
from collections import Counter
from pathlib import Path

Function = tuple[str, int, int, str]  # file, first line, last line, name
SHOWN = 20


def judged_functions(file: Path) -> list[Function] | None:
    """None for a file that this Python refuses."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError, RecursionError):
        return None
    return [
        (str(file), node.lineno, node.end_lineno or 0, node.name)
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    ]


def magnet_functions(lister: Path, files: list[Path]) -> tuple[list[Function], list[str]]:
    """The functions, and a line for each file that is not clean."""
    listing = subprocess.run(
        [lister],
        input="".join(f"{file}\n" for file in files),
        stdout=subprocess.PIPE,
        text=True,
        errors="replace",
        check=True,
    )
    functions, faults = [], []
    for row in listing.stdout.splitlines():
        kind, file, first, last, text = row.split("\t", 4)
        if kind != "function":
            faults.append(f"{file}: {text}")
        elif text != "<module>":
            functions.append((file, int(first), int(last), text))
    return functions, faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lister", type=Path, help="the program list_functions of a build")
    parser.add_argument("tree", type=Path, nargs="?", default=sysconfig.get_path("stdlib"))
    arguments = parser.parse_args()

    files = sorted(
        file
        for file in arguments.tree.rglob("*.py")
        if "site-packages" not in file.relative_to(arguments.tree).parts and file.is_file()
    )
    expected: Counter[Function] = Counter()
    valid = []
    for file in files:
        if (functions := judged_functions(file)) is not None:
            valid.append(file)
            expected.update(functions)
    if not expected:
        raise SystemExit(f"{arguments.tree} holds no Python function")
    found, faults = magnet_functions(arguments.lister, valid)
    missed, invented = expected - Counter(found), Counter(found) - expected

    for label, entries in (("missed", missed), ("invented", invented), ("not clean", faults)):
        for entry in list(entries)[:SHOWN]:
            print(f"{label}: {entry}")
    agreed = expected.total() - missed.total()
    print(
        f"Python {platform.python_version()} accepts {len(valid)} of {len(files)} files, "
        f"of which magnet finds fault with {len(faults)}.\n"
        f"{agreed} of {expected.total()} functions agree ({agreed / expected.total():.3%}), "
        f"and {invented.total()} are invented."
    )


if __name__ == "__main__":
    main()
