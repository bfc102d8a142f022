"""The layers between the calls of attention. They treat each node alone, so they compile well."""

import torch
from torch import Tensor

from peer.network import AttentionBlock, CrossAttention, FeedForward, SelfAttention
from peer.products import Linear


def project(linear: Linear, block: AttentionBlock, states: Tensor) -> list[Tensor]:
    """Queries, keys and values, each [nodes, heads, head size]."""
    x = block.norm(states)
    layers = (block.query, block.key, block.value)
    return [linear(x, layer.weight, None).view(len(x), block.heads, -1) for layer in layers]


def feed_forward(linear: Linear, ffn: FeedForward, x: Tensor) -> Tensor:
    inner = linear(ffn.norm(x), ffn.up.weight, ffn.up.bias).relu_()
    return linear(inner, ffn.down.weight, ffn.down.bias)


def after_self_attention(
    linear: Linear, block: SelfAttention, states: Tensor, attended: Tensor
) -> Tensor:
    """(8) to (11)."""
    states = block.dropout(linear(attended, block.output.weight, None)) + states
    result: Tensor = block.dropout(feed_forward(linear, block.ffn, states)) + states
    return result


def after_cross_attention(
    linear: Linear, block: CrossAttention, states: Tensor, hidden: Tensor, attended: Tensor
) -> Tensor:
    """(14) to (16). `hidden` is the product of the GRU's hidden side, which needs no partner."""
    x = feed_forward(linear, block.ffn, linear(attended, block.output.weight, None))
    inputs = linear(x, block.gru.weight_ih, block.gru.bias_ih)
    widths = [2 * states.size(1), states.size(1)]
    input_gates, input_new = torch.split(inputs, widths, 1)
    hidden_gates, hidden_new = torch.split(hidden, widths, 1)
    reset, keep = (input_gates + hidden_gates).sigmoid_().chunk(2, 1)
    return torch.addcmul(input_new, reset, hidden_new).tanh_().lerp(states, keep)
