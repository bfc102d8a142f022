"""What the per-pair loop and the batched form both offer."""

from collections.abc import Callable
from typing import Protocol

from torch import Tensor

from peer.arrays import Indices

# Computes the scores of some pairs from input that is already on the device.
type Scorer = Callable[[], Tensor]


class Form(Protocol):
    """Both methods take fragment indices, [pairs, 2], and only prepare work."""

    def for_training(self, pairs: Indices) -> list[Scorer]:
        """Scorers of consecutive pairs, each small enough to keep its activations."""

    def for_scoring(self, pairs: Indices, batch: int) -> Scorer:
        """One scorer of all the pairs, to be run without gradients."""
