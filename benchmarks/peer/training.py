"""Losses and the optimiser's step."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from peer.form import Scorer
from peer.network import Encoder


@dataclass(frozen=True)
class Loss:
    name: str = "mse"
    scale: float = 10.0
    margin: float = 0.5

    def total(self, scores: Tensor, clones: Tensor) -> Tensor:
        """The sum over pairs, given labels of 0 and 1."""
        if self.name == "mse":
            return functional.mse_loss(scores, 2 * clones - 1, reduction="sum")  # (25)
        logits = self.scale * (scores - self.margin)
        return functional.binary_cross_entropy_with_logits(logits, clones, reduction="sum")


def make_gradients_dense(model: Encoder) -> None:
    """Adam moves every row of the embedding, although a step's gradient may be sparse."""
    table = model.embedding.weight
    if table.grad is not None and table.grad.is_sparse:
        table.grad = table.grad.to_dense()


def autocast(model: Encoder, bf16: bool) -> torch.autocast:
    return torch.autocast(model.device.type, torch.bfloat16, enabled=bf16)


@dataclass(frozen=True)
class Trainer:
    model: Encoder
    optimizer: torch.optim.Optimizer
    loss: Loss
    clip_norm: float = 0
    bf16: bool = False

    def backward(self, scorers: list[Scorer], clones: Tensor) -> Tensor:
        """Sets the gradients to those of the batch's mean loss, and returns its scores."""
        self.optimizer.zero_grad()
        parts = []
        first = 0
        for scorer in scorers:
            with autocast(self.model, self.bf16):
                scores = scorer()
            total = self.loss.total(scores, clones[first : first + len(scores)])
            torch.autograd.backward(total / len(clones))
            parts.append(scores.detach())
            first += len(scores)
        return torch.cat(parts)

    def step(self, scorers: list[Scorer], clones: Tensor) -> Tensor:
        """Updates the weights, and returns the scores from before."""
        scores = self.backward(scorers, clones)
        self.update()
        return scores

    def update(self) -> None:
        make_gradients_dense(self.model)
        if self.clip_norm > 0:
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.clip_norm)
        self.optimizer.step()
