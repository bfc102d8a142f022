"""The contrastive step, with the loss of all anchors at once."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn import functional
from torch.nn.parallel import DistributedDataParallel

from peer.contrast import Embedder
from peer.form import Scorer
from peer.parallel import Scoring, no_scores
from peer.training import autocast, make_gradients_dense

# Takes a batch's cosines, and masks of its positives and its negatives, to each anchor's loss.
type BatchLoss = Callable[[Tensor, Tensor, Tensor], Tensor]


def log_sum_exp(terms: Tensor, among: Tensor) -> Tensor:
    # The least finite number, because an anchor with no negative would have a gradient of NaN.
    return terms.masked_fill(~among, torch.finfo(terms.dtype).min / 2).logsumexp(1, keepdim=True)


def softplus(x: Tensor) -> Tensor:
    return torch.logaddexp(x, x.new_zeros(()))


def infonce(temperature: float) -> BatchLoss:
    def loss(cosines: Tensor, positives: Tensor, negatives: Tensor) -> Tensor:
        logits = cosines / temperature
        each = softplus(log_sum_exp(logits, negatives) - logits)
        return (each * positives).sum(1) / positives.sum(1)

    return loss


def circle(scale: float, margin: float) -> BatchLoss:
    def loss(cosines: Tensor, positives: Tensor, negatives: Tensor) -> Tensor:
        pull = scale * (1 + margin - cosines.detach()).relu() * (1 - margin - cosines)
        push = scale * (cosines.detach() + margin).relu() * (cosines - margin)
        return softplus(log_sum_exp(pull, positives) + log_sum_exp(push, negatives))[:, 0]

    return loss


def loss_of(keys: Mapping[str, Any]) -> BatchLoss:
    """Takes the keys under `loss` in a run's config."""
    if keys["name"] == "infonce":
        return infonce(float(keys["temperature"]))
    if keys["name"] == "circle":
        return circle(float(keys["scale"]), float(keys["margin"]))
    raise ValueError(f"the peer's contrastive step has infonce and circle, and not {keys['name']}")


def batch_loss(loss: BatchLoss, embeddings: Tensor, groups: Tensor, kin: Tensor) -> Tensor:
    """As `contrast.anchor_by_anchor`."""
    units = functional.normalize(embeddings)
    positives = (groups[:, None] == groups).fill_diagonal_(False)
    return loss(units @ units.T, positives, kin[:, None] != kin).mean()


class ContrastTrainer:
    """Alone, or as one rank of several, each of which embeds a share and takes the whole loss."""

    def __init__(
        self, model: Embedder, optimizer: torch.optim.Optimizer, loss: BatchLoss, bf16: bool
    ) -> None:
        self._model, self._optimizer, self._loss, self._bf16 = model, optimizer, loss, bf16
        self._run: nn.Module = Scoring(model)
        self._ranks = distributed.get_world_size() if distributed.is_initialized() else 1
        if self._ranks > 1:
            self._run = DistributedDataParallel(self._run, gradient_as_bucket_view=True)

    def step(self, embed: Scorer | None, places: Tensor, classes: Tensor) -> Tensor:
        """`embed` gives the fragments at `places` of the batch. Returns the loss once for each."""
        model = self._model
        self._optimizer.zero_grad()
        with autocast(model, self._bf16):
            own = self._run(embed or (lambda: no_scores(model).view(0, model.width)))
        embeddings = own.new_zeros(len(classes), model.width).index_copy_(0, places, own.detach())
        if self._ranks > 1:
            distributed.all_reduce(embeddings)
        loss = batch_loss(self._loss, embeddings.index_copy(0, places, own), classes, classes)
        # DDP takes the mean over ranks, and the gradient is their sum.
        torch.autograd.backward(loss * self._ranks)
        make_gradients_dense(model)
        self._optimizer.step()
        return loss.detach().expand(len(places))
