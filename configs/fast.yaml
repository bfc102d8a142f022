# The whole MAGNET architecture, narrower, with a recipe that learns in minutes on a CPU.
# docs/results.md has its figures.
seed: 1

model:
  name: magnet
  views: [ast, cfg, dfg]
  width: 64
  gcn_layers: 3
  heads: 2
  head_size: 32
  ffn_width: 128
  set2set_steps: 3
  dropout: 0.1
  token_dropout: 0.15
  embedding_std: 0.1
  gate_bias: 3 # the second stage starts from what the embedding has learnt
  sub_tokens: true
  statement_tokens: true
  hash_buckets: 512
  min_count: 3

loss:
  name: logistic
  scale: 10
  margin: 0.5
  embedding_weight: 1
  embedding_steps: 2500
  matched_share: 0.125

optimizer:
  learning_rate: 0.002
  clip_norm: 1.0

schedule:
  warmup_steps: 100
  decay_steps: 4000
  plateau_factor: 1 # the decay takes its place

train:
  epochs: 0
  max_steps: 4000
  sampler: neighbours
  block_fragments: 16
  batch_size: 240 # all pairs of two groups, where all are listed

eval:
  every_steps: 1000
  every_epoch: false

checkpoint:
  every_steps: 500
