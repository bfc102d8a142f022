"""Solutions to contest problems, with a folder for each problem."""

import zipfile
import zlib
from collections import defaultdict
from pathlib import Path

from .downloads import BadDownload, find, numbered_files

DOUBLED_PROBLEMS = ("65", "81")

ATCODER_LANGUAGES = {".c": "c", ".cpp": "cpp", ".java": "java", ".py": "python"}
ATCODER_CHARACTERS = range(20, 30_001)
MIXED_UP_PROBLEMS = ("arc001_", "abc001_A", "abc001_B")  # their folders share submissions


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


def split_of(problem: str) -> str:
    """By its name alone, so that the shipped model's test problems stay test problems."""
    return {0: "test", 1: "valid"}.get(zlib.crc32(problem.encode()) % 10, "train")


def atcoder(downloads: Path, out: Path) -> None:
    contests = find(downloads, "Kawser-nerd/CLCDSA", "Source Codes/AtCoder")
    alike: dict[str, list[tuple[str, Path, str]]] = defaultdict(list)
    for file in sorted(contests.glob("*/*/*")):
        problem = f"{file.parent.parent.name}_{file.parent.name}"
        if file.suffix in ATCODER_LANGUAGES and not problem.startswith(MIXED_UP_PROBLEMS):
            # The crawl has several encodings, and names none.
            code = file.read_text("utf-8-sig", errors="replace")
            if len(code) in ATCODER_CHARACTERS:
                alike["".join(code.split())].append((problem, file, code))
    problems = set()
    for (problem, file, code), *copies in alike.values():
        if all(other == problem for other, _, _ in copies):
            folder = out / ATCODER_LANGUAGES[file.suffix] / problem
            folder.mkdir(parents=True, exist_ok=True)
            (folder / file.name).write_bytes(code.encode())
            problems.add(problem)
    if not problems:
        raise BadDownload(f"{contests} has no programs in folders such as abc002/A")
    rows = [f"{problem}\t{split_of(problem)}\n" for problem in sorted(problems)]
    (out / "splits.tsv").write_text("".join(["problem\tsplit\n", *rows]))
