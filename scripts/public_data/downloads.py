"""Finds files among the user's downloads."""

import shutil
from pathlib import Path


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


def utf8_of(file: Path) -> str:
    try:
        return file.read_bytes().decode()
    except UnicodeDecodeError:
        raise BadDownload(f"{file} is not UTF-8: download it again") from None
