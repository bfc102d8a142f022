# MAGNET's encoder, trained so that fragments of one class have embeddings close together.
# It needs a data set with classes. docs/objectives.md explains it.
seed: 1

model:
  name: magnet
  views: [ast, cfg, dfg]
  width: 64
  gcn_layers: 3
  self_attention: false
  pooling: max
  readout_width: 1024
  dropout: 0
  token_dropout: 0.15
  embedding_std: 0.1
  sub_tokens: true
  statement_tokens: true
  hash_buckets: 512
  min_count: 300
  # Cross-attention stays untrained and unused, until rerank.yaml goes on from this model.
  heads: 2
  head_size: 32
  ffn_width: 128
  gate_bias: 3

loss:
  name: circle

optimizer:
  learning_rate: 0.004
  clip_norm: 1.0

schedule:
  warmup_steps: 30
  decay_steps: 600
  plateau_factor: 1 # the decay takes its place

train:
  epochs: 0
  max_steps: 600
  batch_size: 64
  per_class: 4

eval:
  every_steps: 200
  every_epoch: false
