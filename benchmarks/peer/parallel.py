"""The training step under DistributedDataParallel."""

from contextlib import nullcontext
from functools import partial

import torch
from torch import Tensor, distributed, nn
from torch.nn import functional
from torch.nn.parallel import DistributedDataParallel

from peer.form import Scorer
from peer.network import Encoder
from peer.training import Trainer, autocast


class Scoring(nn.Module):
    """DDP prepares its exchange in `forward`, so scorers must be called from one."""

    def __init__(self, model: Encoder) -> None:
        super().__init__()
        self.model = model

    def forward(self, scorer: Scorer) -> Tensor:
        return scorer()


def no_scores(model: Encoder) -> Tensor:
    """Empty, but made from every weight: a rank with no pairs must still join the exchange."""
    table = model.embedding
    no_rows = torch.empty(0, dtype=torch.int64, device=model.device)
    parts = [functional.embedding(no_rows, table.weight, sparse=table.sparse)]
    parts += [weight for weight in model.parameters() if weight is not table.weight]
    return torch.cat([part.flatten()[:0] for part in parts])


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
