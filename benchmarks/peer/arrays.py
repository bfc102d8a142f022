"""Index arithmetic for runs of rows that lie end to end."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

type Indices = NDArray[np.int64]


def offsets_of(lengths: Indices) -> Indices:
    """Where each run starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)])


def ranges(starts: Indices, lengths: Indices) -> Indices:
    """The ranges [start, start + length), end to end."""
    offsets = offsets_of(lengths)
    rows: Indices = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)
    return rows


def to_device(indices: Indices, device: torch.device) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(indices)).to(device)
