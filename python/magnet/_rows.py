"""The tables of runs and sweeps, as lists of flat rows for `pandas.DataFrame`."""

import csv
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from magnet._errors import InputError
from magnet._types import PathLike, Row

RUN_TABLES = {"training": "metrics.jsonl", "validation": "validation.jsonl"}
SWEEP_TABLES = {"trials": "results.csv", "leaderboard": "leaderboard.csv"}
TEXT_COLUMNS = ("variant", "status", "run", "reason")


def read_run(run: PathLike, table: Literal["training", "validation"] = "training") -> list[Row]:
    """Returns a row for each logged step of a run, or for each of its validations.

    Nested values get dotted names, such as `by_type.T1.recall`. The run may still be going on.
    """
    file = _table_file(run, "run", "config.yaml", RUN_TABLES, table)
    return [
        parse_row(line, f"{file}:{number}")
        for number, line in enumerate(whole_lines(file), start=1)
        if line.strip()
    ]


def read_sweep(sweep: PathLike, table: Literal["trials", "leaderboard"] = "trials") -> list[Row]:
    """Returns a row for each trial of a sweep, or for each candidate, the best first.

    Each varied key has a column. A trial's `run` is its folder within the sweep's.
    """
    file = _table_file(sweep, "sweep", "plan.json", SWEEP_TABLES, table)
    if not file.exists():
        return []
    with file.open(encoding="utf-8-sig", errors="replace", newline="") as text:
        rows = list(csv.DictReader(text))
    first = "trial" if table == "trials" else "rank"
    if any(first not in row or None in row or None in row.values() for row in rows):
        raise InputError(f"{file} is not as magnet wrote it: run the sweep's command again")
    return [{column: _cell(column, text) for column, text in row.items()} for row in rows]


def flatten(values: Mapping[str, Any], prefix: str = "") -> Row:
    flat = {}
    for key, value in values.items():
        name = f"{prefix}{key}"
        flat.update(flatten(value, f"{name}.") if isinstance(value, Mapping) else {name: value})
    return flat


def whole_lines(file: Path) -> list[str]:
    """Without a last one that is still being written."""
    if not file.exists():
        return []
    return file.read_text(encoding="utf-8-sig", errors="replace").split("\n")[:-1]


def parse_row(line: str, place: str) -> Row:
    try:
        row = json.loads(line)
        row.pop("hyperparameters", None)  # as columns, they would be empty in all rows but one
        return flatten(row)
    except (ValueError, AttributeError, TypeError):
        raise InputError(f"{place}: this line is not as magnet wrote it") from None


def _table_file(
    folder: PathLike, kind: str, landmark: str, tables: Mapping[str, str], table: str
) -> Path:
    if table not in tables:
        raise InputError(f"{table!r} is not a table of a {kind}: choose {' or '.join(tables)}")
    if not Path(folder, landmark).is_file():
        raise InputError(f"{Path(folder)} is not the folder of a {kind}: it has no {landmark}")
    return Path(folder, tables[table])


def _cell(column: str, text: str) -> object:
    text = re.sub(r"^'(?=\s*[=+@-])", "", text)  # which keeps a spreadsheet from running it
    if column in TEXT_COLUMNS:
        return text
    try:
        return json.loads(text) if text else None
    except ValueError:
        return text
