"""Gathers the everyday code from which the shipped model learns.

    python scripts/everyday_code.py --mirror URL --out DIR [--avoid FILE ...]

It takes a little code from each of many small source packages of Debian 12, since many authors
teach more than many lines. URL is any Debian mirror, up to the folder that holds `dists`. DIR gets
`train/PACKAGE/...`, `valid/PACKAGE/...` and `packages.tsv`. A file is left out if it holds a
function of one of the --avoid files, which are the `data.jsonl` of the test sets.
"""

import argparse
import hashlib
import io
import json
import lzma
import re
import tarfile
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from email.parser import HeaderParser
from pathlib import Path, PurePosixPath

INDEX = "dists/bookworm/main/source/Sources.xz"
SUFFIXES = {"java": {".java"}, "python": {".py"}, "c": {".c", ".cc", ".cpp", ".cxx"}}
PACKAGES = {"java": 1200, "python": 800, "c": 1200}
ARCHIVE_BYTES = {"java": 4 << 20, "python": 600 << 10, "c": 700 << 10}
CODE_BYTES = {"java": 500 << 10, "python": 120 << 10, "c": 130 << 10}
SMALLEST_ARCHIVE = 20 << 10
LARGEST_FILE = 80 << 10
ONE_VALIDATION_PACKAGE_IN = 10
# Tests and bundled libraries are much the same everywhere.
UNWANTED = re.compile(r"test|third.?party|vendor|gnulib|getopt|versioneer|setup\.py", re.IGNORECASE)
# So many characters of a function, without white space, identify it.
SIGNATURE_LENGTH = 120
UNLISTED = "see the package"


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    language: str
    code: str  # the paths of its two archives under the mirror
    packaging: str

    @property
    def split(self) -> str:
        return "valid" if digest(f"split {self.name}") % ONE_VALIDATION_PACKAGE_IN == 0 else "train"


def digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big")


def download(mirror: str, path: str) -> bytes:
    with urllib.request.urlopen(f"{mirror.rstrip('/')}/{path}", timeout=120) as answer:
        content: bytes = answer.read()
    return content


def language_of(section: str, needs: str) -> str | None:
    if section in SUFFIXES:
        return section
    if "default-jdk" in needs:
        return "java"
    compiled = {"utils", "libs", "devel", "net", "math", "science", "games", "graphics", "text"}
    return "c" if section in compiled and not re.search("python|perl|golang|ruby", needs) else None


def small_packages(index: str) -> Iterator[Package]:
    for paragraph in index.strip().split("\n\n"):
        entry = HeaderParser().parsestr(paragraph)
        language = language_of(entry["Section"], entry.get("Build-Depends", ""))
        files = [line.split() for line in entry["Files"].strip().splitlines()]
        code = [(name, int(size)) for _, size, name in files if re.search(r"orig\.tar\.\w+$", name)]
        packaging = [name for _, _, name in files if ".debian.tar." in name]
        if not (language and code and packaging) or "jdk" in entry["Package"]:
            continue
        if SMALLEST_ARCHIVE <= code[0][1] <= ARCHIVE_BYTES[language]:
            paths = (f"{entry['Directory']}/{name}" for name in (code[0][0], packaging[0]))
            yield Package(entry["Package"], entry["Version"], language, *paths)


def choose(index: str) -> list[Package]:
    by_name = {package.name: package for package in small_packages(index)}
    shuffled = sorted(by_name.values(), key=lambda package: digest(package.name))
    return [
        package
        for language, count in PACKAGES.items()
        for package in [one for one in shuffled if one.language == language][:count]
    ]


def files_of(archive: bytes, wanted: set[str]) -> Iterator[tuple[str, bytes]]:
    """Those whose suffix or name is wanted."""
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r|*") as members:
        for member in members:
            path = PurePosixPath(member.name)
            fits = member.isfile() and member.size <= LARGEST_FILE
            if fits and wanted & {path.suffix, path.name} and (file := members.extractfile(member)):
                yield member.name, file.read()


def licences(package: Package, mirror: str) -> str:
    try:
        packaging = download(mirror, package.packaging)
    except OSError:
        return UNLISTED
    text = b"".join(content for _, content in files_of(packaging, {"copyright"}))
    names = re.findall(r"^License: *(\S.*)", text.decode(errors="replace"), re.MULTILINE)
    return "; ".join(sorted({" ".join(name.split())[:40] for name in names})) or UNLISTED


class Avoided:
    """Recognises a function by how its body starts, whatever its name and layout."""

    def __init__(self, lists: list[Path]) -> None:
        lines = (line for path in lists for line in path.read_bytes().splitlines())
        bodies = (b"".join(json.loads(line)["func"].encode().split()) for line in lines)
        starts = (body.partition(b"{")[2][:SIGNATURE_LENGTH] for body in bodies)
        self.starts = {start for start in starts if len(start) == SIGNATURE_LENGTH}

    def occurs_in(self, code: bytes) -> bool:
        dense = b"".join(re.sub(rb"/\*.*?\*/|(?<!:)//[^\n]*", b"", code, flags=re.DOTALL).split())
        bodies = (brace.end() for brace in re.finditer(rb"\{", dense))
        return any(dense[at : at + SIGNATURE_LENGTH] in self.starts for at in bodies)


def gather(package: Package, mirror: str, out: Path, avoided: Avoided) -> str | None:
    """Writes some of the package's files, and returns its row of packages.tsv if there were any."""
    try:
        files = dict(files_of(download(mirror, package.code), SUFFIXES[package.language]))
        licence = licences(package, mirror)
    except (OSError, tarfile.TarError) as error:
        print(f"{package.name} is left out: {error}")
        return None
    folder = out / package.split / package.name
    size = count = 0
    for name in sorted(files, key=digest):
        if size >= CODE_BYTES[package.language]:
            break
        if UNWANTED.search(name) or avoided.occurs_in(files[name]):
            continue
        folder.mkdir(parents=True, exist_ok=True)
        size += (folder / f"{count}_{PurePosixPath(name).name}").write_bytes(files[name])
        count += 1
    return f"{package.name}\t{package.version}\t{package.split}\t{licence}\n" if count else None


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--mirror", required=True, metavar="URL")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--avoid", type=Path, nargs="*", default=[], metavar="FILE")
    args = parser.parse_args()
    if args.out.exists():
        parser.error(f"{args.out} exists already")
    avoided = Avoided(args.avoid)
    packages = choose(lzma.decompress(download(args.mirror, INDEX)).decode())
    args.out.mkdir(parents=True)
    with ThreadPoolExecutor(6) as pool:
        found = pool.map(lambda one: gather(one, args.mirror, args.out, avoided), packages)
        rows = sorted(row for row in found if row)
    table = "package\tversion\tsplit\tlicences\n" + "".join(rows)
    (args.out / "packages.tsv").write_text(table, encoding="utf-8")
    print(f"gathered code of {len(rows)} packages in {args.out}")


if __name__ == "__main__":
    main()
