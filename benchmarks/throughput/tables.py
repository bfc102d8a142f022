"""Tables that read well both in a terminal and as Markdown."""

from collections.abc import Mapping, Sequence


def table(rows: Sequence[Mapping[str, str]], labels: int = 1) -> str:
    """The first `labels` columns are set left and the others right. Empty ones are left out."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = []
    for place, name in enumerate(names):
        cells = [row.get(name, "") for row in rows]
        if not any(cells):
            continue
        width = max(3, *map(len, [name, *cells]))
        align, rule = (str.ljust, "-") if place < labels else (str.rjust, ":")
        columns.append([align(cell, width) for cell in (name, rule.rjust(width, "-"), *cells)])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))
