"""Lays out the public data sets from downloads of their repositories. It fetches nothing."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from .bigclonebench import bcb, bcb406, bcb_export, bcb_faast, bcb_full
from .contests import atcoder, gcj, poj104
from .downloads import BadDownload, NoDownload
from .semanticclonebench import scb

DATA_SETS: dict[str, Callable[[Path, Path], None]] = {
    "bcb": bcb,
    "bcb-full": bcb_full,
    "bcb-faast": bcb_faast,
    "bcb-export": bcb_export,
    "bcb406": bcb406,
    "gcj": gcj,
    "poj104": poj104,
    "atcoder": atcoder,
    "scb": scb,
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
