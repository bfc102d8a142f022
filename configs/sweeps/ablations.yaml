# The MAGNET paper's Table VI: the model without each of its parts, at one reduced budget.
base: ../reduced.yaml

variants:
  no residual sum: {model.residual: false}
  no self-attention: {model.self_attention: false}
  # The paper's row also replaces the cosine. The next one shows which of the two changes counts.
  no cross-attention and a linear head: {model.cross_attention: false, model.head: linear}
  no cross-attention: {model.cross_attention: false}
  mean pooling: {model.pooling: mean}
  attention pooling: {model.pooling: attention}
  whole:

seeds: [1, 2, 3]
