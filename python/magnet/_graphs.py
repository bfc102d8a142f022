import json
from typing import Any, TypedDict

from magnet._native import core, source_bytes
from magnet._types import Language, Source, View


class _EveryNode(TypedDict):
    kind: str
    line: int | None  # from 1; None for a function's entry and exit
    tokens: list[str]


class Node(_EveryNode, total=False):
    """A node of a graph."""

    calls: list[int]  # the places, in the list of functions, of those that it calls


class Function(TypedDict):
    """One view of a function. Each edge starts with its two ends, as places in `nodes`."""

    name: str
    line: int
    nodes: list[Node]
    edges: list[list[Any]]


def graphs(source: Source, language: Language = "java", *, view: View = "cfg") -> list[Function]:
    """Returns a graph for each function of the source, as `magnet graph --json` does.

    Args:
        source: The code of a function, or of a whole file.
        language: That of the source.
        view: The syntax tree, the control flow, the data flow, or SEED's semantic graph.

    Raises:
        InputError: The source cannot be read, or a function is too large.
    """
    found: list[Function] = json.loads(
        core().graphs_json(source_bytes(source, "the source"), str(language), str(view))
    )
    return found
