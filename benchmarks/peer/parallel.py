"""The training step under DistributedDataParallel."""

from contextlib import nullcontext
from functools import partial

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from peer.form import Scorer
from peer.network import Magnet
from peer.training import Trainer, autocast


class Scoring(nn.Module):
    """DDP prepares its exchange in `forward`, so scorers must be called from one."""

    def __init__(self, model: Magnet) -> None:
        super().__init__()
        self.model = model

    def forward(self, scorer: Scorer) -> Tensor:
        return scorer()


def no_scores(model: Magnet) -> Tensor:
    """Empty, but made from every weight: a rank with no pairs must still join the exchange."""
    return torch.cat([weight.flatten()[:0] for weight in model.parameters()])


class ParallelTrainer:
    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer
        self._ddp = DistributedDataParallel(Scoring(trainer.model), gradient_as_bucket_view=True)

    def step(self, scorers: list[Scorer], clones: Tensor, batch: int) -> Tensor:
        """Takes this rank's share of a step of `batch` pairs, and returns its scores."""
        trainer = self._trainer
        trainer.optimizer.zero_grad()
        scorers = scorers or [partial(no_scores, trainer.model)]
        # DDP takes the mean over ranks, whose shares differ in size.
        scale = distributed.get_world_size() / batch
        parts = []
        first = 0
        for scorer in scorers:
            with nullcontext() if scorer is scorers[-1] else self._ddp.no_sync():
                with autocast(trainer.model, trainer.bf16):
                    scores = self._ddp(scorer)
                total = trainer.loss.total(scores, clones[first : first + len(scores)])
                torch.autograd.backward(total * scale)
            parts.append(scores.detach())
            first += len(scores)
        trainer.update()
        return torch.cat(parts)
