"""MAGNET's layers. Numbers in brackets are the paper's equations.

Which nodes attend to which is left to the caller, who passes a function that does the attention.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GCNConv, Set2Set
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from peer.features import Packed
from peer.model_file import Config, ModelFile

# Takes queries, keys and values to outputs, all [nodes, heads, head size].
type Attend = Callable[[Tensor, Tensor, Tensor], Tensor]


class FeedForward(nn.Module):
    """FFN(LN(x)), as in (10) and (15)."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.width)
        self.up = nn.Linear(config.width, config.ffn_width)
        self.down = nn.Linear(config.ffn_width, config.width)

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.down(self.up(self.norm(x)).relu_())
        return result


class AttentionBlock(nn.Module):
    """The weights that self-attention and cross-attention each have."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        inner = config.heads * config.head_size
        self.heads = config.heads
        self.norm = nn.LayerNorm(config.width)
        self.query = nn.Linear(config.width, inner, bias=False)
        self.key = nn.Linear(config.width, inner, bias=False)
        self.value = nn.Linear(config.width, inner, bias=False)
        self.output = nn.Linear(inner, config.width, bias=False)
        self.ffn = FeedForward(config)

    def mix(self, attend: Attend, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """O of (8) and (14)."""
        by_head = (x.view(len(x), self.heads, -1) for x in (query, key, value))
        result: Tensor = self.output(attend(*by_head).flatten(1))
        return result


class SelfAttention(AttentionBlock):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, states: Tensor, attend: Attend) -> Tensor:
        x = self.norm(states)  # (7)
        mixed = self.mix(attend, self.query(x), self.key(x), self.value(x))
        states = self.dropout(mixed) + states  # (9)
        result: Tensor = self.dropout(self.ffn(states)) + states  # (11)
        return result


class CrossAttention(AttentionBlock):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.gru = nn.GRUCell(config.width, config.width)

    def forward(self, states: Tensor, others: Tensor, attend: Attend) -> Tensor:
        x, y = self.norm(states), self.norm(others)  # (12)
        mixed = self.mix(attend, self.query(x), self.key(y), self.value(y))
        result: Tensor = self.gru(self.ffn(mixed), states)  # (15) and (16)
        return result


class Encoder(nn.Module):
    """What depends on one fragment alone."""

    def __init__(self, file: ModelFile) -> None:
        super().__init__()
        config, width = file.config, file.config.width
        rows = 1 + len(file.kinds) + len(file.tokens) + config.hash_buckets
        self.embedding = nn.EmbeddingBag(rows, width, mode="sum")
        self.gcn = nn.ModuleList(
            GCNConv(width, width, bias=False, normalize=False) for _ in range(config.gcn_layers)
        )
        self.self = SelfAttention(config) if config.self_attention else None

    def load(self, weights: dict[str, Tensor]) -> None:
        own_names = {stored_name(name): name for name in self.state_dict()}
        self.load_state_dict({own_names.get(name, name): w for name, w in weights.items()})

    @property
    def device(self) -> torch.device:
        return self.embedding.weight.device

    @property
    def dtype(self) -> torch.dtype:
        return self.embedding.weight.dtype

    def stored_parameters(self) -> dict[str, nn.Parameter]:
        """The parameters under the names that they have in a model file."""
        return {stored_name(name): parameter for name, parameter in self.named_parameters()}

    def encode(self, graphs: Packed, attend: Attend) -> Tensor:
        """H_ATT of (11), [nodes, width]."""
        x = self.embedding(graphs.rows, graphs.row_offsets, graphs.row_weights)
        # Normalised once for all layers. The edges already have their self-loops.
        edges, weights = gcn_norm(graphs.edges, None, len(x), add_self_loops=False, dtype=x.dtype)
        outputs = []
        for layer in self.gcn:
            x = layer(x, edges, weights).relu_()  # (5)
            outputs.append(x)
        states: Tensor = sum(outputs[1:], outputs[0])  # (6)
        return states if self.self is None else self.self(states, attend)


class Magnet(Encoder):
    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        self.cross = CrossAttention(file.config)
        self.pool = Set2Set(file.config.width, file.config.set2set_steps)
        self.load(file.weights)


def stored_name(name: str) -> str:
    return name.replace(".lin.", ".").removesuffix("_l0")


def similarity(pooled: Tensor) -> Tensor:
    """(24), from [2 * pairs, 2 * width] with the two sides of each pair next to each other."""
    return functional.cosine_similarity(pooled[0::2], pooled[1::2])
