# The tests' own recipe, so that tuning configs/fast.yaml moves none of their figures.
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
  embedding_std: 0.1
  sub_tokens: true
  statement_tokens: true
  hash_buckets: 512
  min_count: 3

loss:
  name: logistic
  scale: 10
  margin: 0.5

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
  batch_size: 32

eval:
  every_steps: 500

checkpoint:
  every_steps: 500
