from __future__ import annotations

import functools
import operator
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex, get_args

import numpy as np
from numpy.typing import NDArray

from magnet._errors import InputError
from magnet._native import core
from magnet._types import PathLike, View

if TYPE_CHECKING:
    from torch_geometric.data import Data


class Dataset:
    """The fragments of a preprocessed data set, as a sequence of PyTorch Geometric graphs.

    Graphs are read when they are asked for, so it can go to a `DataLoader` whatever its size.
    Only they need the package `torch_geometric`.

    Args:
        folder: What `preprocess` wrote.
        view: Which of each fragment's graphs `dataset[i]` gives.
    """

    def __init__(self, folder: PathLike, view: View = "ast") -> None:
        if view not in get_args(View):
            raise InputError(f"{view!r} is not a view: choose one of {', '.join(get_args(View))}")
        self.folder = Path(folder).absolute()
        self.view = view
        self._native = core().Dataset(self.folder)

    @functools.cached_property
    def ids(self) -> list[str]:
        """Each fragment's id in the source."""
        return list(self._native.ids())

    @functools.cached_property
    def classes(self) -> list[str]:
        """Each fragment's class or functionality, which is empty if the source gave none."""
        return list(self._native.classes())

    @functools.cached_property
    def strings(self) -> list[str]:
        """The kinds and tokens of all nodes, which the graphs give by their places here."""
        return list(self._native.strings())

    @property
    def splits(self) -> list[str]:
        """The names of the splits."""
        return list(self._native.splits())

    def members(self, split: str) -> NDArray[np.int64]:
        """The numbers of a split's fragments, ascending."""
        return np.array(self._native.members(split), np.int64)

    def pairs(self, split: str) -> dict[str, NDArray[Any]]:
        """A split's pairs, as columns for `pandas.DataFrame`.

        `a` and `b` are fragments' numbers, `label` is 1 for a clone, and `type` is a clone's type
        and otherwise empty.
        """
        a, b, label, kind = self._native.pairs(split).astype(np.int64).reshape(-1, 4).T
        names = np.array([*core().TYPE_NAMES, ""])
        return {"a": a, "b": b, "label": label, "type": names[np.minimum(kind, len(names) - 1)]}

    def code(self, index: SupportsIndex) -> str:
        """The first 8 KiB of a fragment's code."""
        return str(self._native.excerpt(self._number(index)))

    def graph(self, index: SupportsIndex, view: View | None = None) -> Data:
        """One view of a fragment, which has no nodes if the fragment lacks it.

        `x` has each node's kind and `tokens` all nodes' tokens, both as places in `strings`.
        `token_index` has each token's node, `edge_index` the directed edges, and `fragment` the
        fragment's number.
        """
        import torch
        from torch_geometric.data import Data

        number = self._number(index)
        kinds, offsets, tokens, ends = (
            torch.from_numpy(array.astype(np.int64))
            for array in self._native.graph(number, view or self.view)
        )
        return Data(
            x=kinds,
            edge_index=ends.reshape(-1, 2).T.contiguous(),
            tokens=tokens,
            token_index=torch.repeat_interleave(offsets.diff()),
            fragment=number,
            num_nodes=len(kinds),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: SupportsIndex) -> Data:
        return self.graph(index)

    def __iter__(self) -> Iterator[Data]:
        return map(self.graph, range(len(self)))

    def __reduce__(self) -> tuple[type[Dataset], tuple[Path, View]]:
        return type(self), (self.folder, self.view)  # for the workers of a DataLoader

    def __repr__(self) -> str:
        return f"<magnet.Dataset {self.folder}: {len(self)} fragments>"

    def _number(self, index: SupportsIndex) -> int:
        number = operator.index(index)
        if not -len(self) <= number < len(self):
            raise IndexError(f"there is no fragment {number} among {len(self)}")
        return number % len(self)
