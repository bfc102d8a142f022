"""Embeddings, and the losses that compare all those of a batch with each other."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import Set2Set

from peer.model_file import Config, ModelFile
from peer.network import Encoder

ANY_ENCODER: dict[str, object] = {"model.residual": True}

# Takes an anchor's cosines with its positives and with its negatives to its loss.
type AnchorLoss = Callable[[Tensor, Tensor], Tensor]


class Peaks(nn.Module):
    """The largest value of each column of a linear layer, over one fragment's nodes."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.width)
        self.peaks = nn.Linear(config.width, config.readout_width)

    def forward(self, nodes: Tensor) -> Tensor:
        values: Tensor = self.peaks(self.norm(nodes))
        return values.amax(0, keepdim=True)


class Embedder(Encoder):
    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        config = file.config
        if config.pooling not in ("max", "set2set"):
            raise ValueError(f"the peer pools by max or set2set, and not by {config.pooling}")
        is_max = config.pooling == "max"
        self.width = config.readout_width if is_max else 2 * config.width  # of an embedding
        self.pool = Peaks(config) if is_max else Set2Set(config.width, config.set2set_steps)
        self.load({name: w for name, w in file.weights.items() if not name.startswith("cross.")})


def infonce(temperature: float) -> AnchorLoss:
    def loss(positives: Tensor, negatives: Tensor) -> Tensor:
        logits = torch.cat([positives[:, None], negatives.expand(len(positives), -1)], 1)
        return -(logits / temperature).log_softmax(1)[:, 0].mean()

    return loss


def circle(scale: float, margin: float) -> AnchorLoss:
    """Equation (6) of Sun et al., 2020."""

    def loss(positives: Tensor, negatives: Tensor) -> Tensor:
        pull = (1 + margin - positives.detach()).relu() * (positives - (1 - margin))
        push = (negatives.detach() + margin).relu() * (negatives - margin)
        return ((scale * push).exp().sum() * (-scale * pull).exp().sum()).log1p()

    return loss


def triplet(margin: float) -> AnchorLoss:
    return lambda positives, negatives: (negatives.max() - positives + margin).relu().mean()


def anchor_by_anchor(loss: AnchorLoss, embeddings: Tensor, groups: Tensor, kin: Tensor) -> Tensor:
    """The mean loss. Others of a group are positives, and only other kins are negatives."""
    units = functional.normalize(embeddings)
    places = torch.arange(len(units))
    return torch.stack(
        [
            loss(cosines[(groups == groups[i]) & (places != i)], cosines[kin != kin[i]])
            for i, cosines in enumerate(units @ units.T)
        ]
    ).mean()
