"""Lays out the public data sets from downloads of their repositories. It fetches nothing."""

import argparse
import hashlib
import json
import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

FUNCTIONS = "yy462/Expanding-Software-Horizons-Code-Clone-Detection-via-Data-driven-Methods"
SAMPLES = "soarsmu/attack-pretrain-models-of-code"

# Each list's place in SAMPLES, and the SHA-256 of the one that the manual's figures come from.
SAMPLED_LISTS = {
    "train.txt": (
        "CodeXGLUE/Clone-detection-BigCloneBench/dataset/train_sampled.txt",
        "f966679dbc67bded4936c39b9f6ec5832146f3ba445ee029f5d6354cd4243ab4",
    ),
    "valid.txt": (
        "GraphCodeBERT/clonedetection/dataset/valid_sampled.txt",
        "8b78e85c002ccf10810f4ff76384a8342999f16d4d1363ef77b4e3a8ce2b7074",
    ),
    "test.txt": (
        "CodeXGLUE/Clone-detection-BigCloneBench/dataset/test_sampled.txt",
        "7aba89432c62c493e1a1e272c09b99947f24fd93d09141e5609e9ec0c9603b32",
    ),
}
DOUBLED_PROBLEMS = ("65", "81")


class BadDownload(Exception):
    pass


class NoDownload(BadDownload):
    pass


def find(downloads: Path, repository: str, path: str) -> Path:
    """A path within a clone, or within an unpacked archive, whose name ends in its branch."""
    name = repository.split("/")[1].lower()
    folders = [
        folder
        for folder in sorted(downloads.iterdir())
        if folder.is_dir() and f"{folder.name.lower()}-".startswith(f"{name}-")
    ]
    if not folders:
        raise NoDownload(f"clone or unpack https://github.com/{repository} in {downloads}")
    found = [folder / path for folder in folders if (folder / path).exists()]
    if not found:
        raise BadDownload(f"{folders[0]} has no {path}; docs/public-data.md names the commit")
    if len(found) > 1:
        raise BadDownload(f"{found[0]} and {found[1]} are both from {repository}: keep one")
    return found[0]


def numbered_files(folder: Path, ending: str) -> list[Path]:
    files = [file for file in folder.glob(f"*{ending}") if file.stem.isdecimal()]
    if not files:
        raise BadDownload(f"{folder} has no numbered {ending} files")
    return sorted(files, key=lambda file: int(file.stem))


def copy(downloads: Path, repository: str, folder: str, names: list[str], out: Path) -> None:
    for name in names:
        source = find(downloads, repository, f"{folder}/{name}")
        if source.is_dir():
            shutil.copytree(source, out / name)
        else:
            shutil.copyfile(source, out / name)


def bcb(downloads: Path, out: Path) -> None:
    functions = find(downloads, FUNCTIONS, "BCB/bigclonebenchdata")
    for name, (path, checksum) in SAMPLED_LISTS.items():
        source = find(downloads, SAMPLES, path)
        pairs = source.read_bytes().replace(b"\r\n", b"\n")  # as git may check it out
        if hashlib.sha256(pairs).hexdigest() != checksum:
            print(f"warning: {source} is not the list of the manual's figures", file=sys.stderr)
        (out / name).write_bytes(pairs)
    with (out / "data.jsonl").open("w") as lines:
        for file in numbered_files(functions, ".txt"):
            try:
                code = file.read_bytes().decode()
            except UnicodeDecodeError:
                raise BadDownload(f"{file} is not UTF-8: download it again") from None
            print(json.dumps({"func": code, "idx": file.stem}), file=lines)


def bcb_full(downloads: Path, out: Path) -> None:
    folder = "Code-Code/Clone-detection-BigCloneBench/dataset"
    copy(downloads, "microsoft/CodeXGLUE", folder, ["data.jsonl", *SAMPLED_LISTS], out)


def bcb_faast(downloads: Path, out: Path) -> None:
    copy(downloads, FUNCTIONS, "BCB", ["bigclonebenchdata", "traindata.txt", "devdata.txt"], out)


def bcb_export(downloads: Path, out: Path) -> None:
    folders = ["ref", "raw", "ref_neg", "raw_neg"]
    copy(downloads, "lifelongcoding/code-clone-detection", "data", folders, out)


def bcb406(downloads: Path, out: Path) -> None:
    repository = "jkrinke/BigCloneBench-Sample-Validation"
    copy(downloads, repository, "BCB406", ["snippets", "finaltruth.csv"], out)


def gcj(downloads: Path, out: Path) -> None:
    path = find(downloads, "jacobwwh/graphmatch_clone", "googlejam4_src.zip")
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.namelist():
                problem, name = ("", *member.split("/"))[-2:]
                if problem.isdecimal() and name.endswith(".java") and not name.startswith("."):
                    (out / problem).mkdir(exist_ok=True)
                    (out / problem / name).write_bytes(archive.read(member))
    except zipfile.BadZipFile as error:
        raise BadDownload(f"{path} is damaged ({error}): download it again") from None
    if not any(out.iterdir()):
        raise BadDownload(f"{path} has no numbered folders of Java files")


def poj104(downloads: Path, out: Path) -> None:
    problems = find(downloads, "guilhermeivo/dataset-poj-104", "codexglue")
    for problem in numbered_files(problems, ""):
        (out / problem.name).mkdir()
        seen = set()
        for file in numbered_files(problem, ".cpp"):
            code = file.read_bytes()
            # In any other problem, equal files are separate submissions.
            if problem.name not in DOUBLED_PROBLEMS or code not in seen:
                (out / problem.name / file.name).write_bytes(code)
            seen.add(code)


DATA_SETS: dict[str, Callable[[Path, Path], None]] = {
    "bcb": bcb,
    "bcb-full": bcb_full,
    "bcb-faast": bcb_faast,
    "bcb-export": bcb_export,
    "bcb406": bcb406,
    "gcj": gcj,
    "poj104": poj104,
}


def lay_out(name: str, downloads: Path, folder: Path) -> None:
    """The folder appears whole or not at all, so one that exists is finished."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder.parent) as scratch:
        draft = Path(scratch) / name
        draft.mkdir()
        DATA_SETS[name](downloads, draft)
        draft.rename(folder)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/lay-out-data", description=__doc__)
    parser.add_argument("downloads", type=Path, help="the folder that holds the repositories")
    parser.add_argument(
        "names",
        nargs="*",
        default=[],
        metavar="NAME",
        help=f"{', '.join(DATA_SETS)}; by default all whose downloads are there",
    )
    parser.add_argument(
        "--out", type=Path, default=os.environ.get("MAGNET_DATA") or None, help="or MAGNET_DATA"
    )
    arguments = parser.parse_intermixed_args()
    if arguments.out is None:
        parser.error("set MAGNET_DATA, or pass --out, to name the folder for the data sets")
    if not arguments.downloads.is_dir():
        parser.error(f"{arguments.downloads} is not a folder")
    for name in arguments.names:
        if name not in DATA_SETS:
            parser.error(f"no data set is called {name!r}: choose from {', '.join(DATA_SETS)}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    any_ready = any_failed = False
    for name in arguments.names or DATA_SETS:
        folder = arguments.out / name
        try:
            if folder.is_dir() and any(folder.iterdir()):
                print(f"{name}: {folder} exists, and is left as it is")
            else:
                lay_out(name, arguments.downloads, folder)
                print(f"{name}: laid out in {folder}")
            any_ready = True
        except (BadDownload, OSError) as error:
            is_optional = isinstance(error, NoDownload) and not arguments.names
            print(f"{name}: {'skipped' if is_optional else 'failed'}: {error}", file=sys.stderr)
            any_failed |= not is_optional
    return 0 if any_ready and not any_failed else 2


if __name__ == "__main__":
    sys.exit(main())
