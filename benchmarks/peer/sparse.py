"""Products with a constant sparse matrix, through `embedding_bag`'s tuned kernel."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from peer.arrays import Indices, offsets_of


@dataclass(frozen=True)
class SparseMatrix:
    columns: Tensor
    offsets: Tensor  # [rows] into `columns`
    values: Tensor

    @classmethod
    def of(cls, rows: Indices, columns: Indices, values: Tensor, height: int) -> Self:
        # NumPy sorts keys of 16 bits by radix, which is several times as fast.
        order = np.argsort(rows.astype(np.uint16) if height <= 2**16 else rows, kind="stable")
        offsets = offsets_of(np.bincount(rows, minlength=height))[:-1]
        return cls(
            torch.from_numpy(columns[order].astype(np.int32)),
            torch.from_numpy(offsets.astype(np.int32)),
            values.index_select(0, torch.from_numpy(order)),
        )

    def __matmul__(self, x: Tensor) -> Tensor:
        weights = self.values.to(x.dtype)
        # Without a gradient to prepare for, the kernel does less.
        x = x.detach().contiguous()
        return functional.embedding_bag(
            self.columns, x, self.offsets, mode="sum", per_sample_weights=weights
        )


class Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: SparseMatrix, transposed: SparseMatrix, x: Tensor) -> Tensor:
        context.transposed = transposed
        return matrix @ x

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, context.transposed @ gradient


def product(matrix: SparseMatrix, transposed: SparseMatrix, x: Tensor) -> Tensor:
    """`matrix @ x`, with a gradient."""
    result: Tensor = Product.apply(matrix, transposed, x)  # type: ignore[no-untyped-call]
    return result
