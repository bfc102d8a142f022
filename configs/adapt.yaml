# MAGNET's encoder, trained on a source tree with no labels (`magnet preprocess --format tree`).
# Functions that share a name, which is hidden from the model, count as alike. It starts from random
# weights; adapt-general.yaml goes on from the model that ships. docs/objectives.md explains both.
seed: 1

model:
  name: magnet
  views: [ast, cfg, dfg]
  width: 64
  gcn_layers: 3
  self_attention: false
  cross_attention: false
  pooling: max
  readout_width: 1024
  dropout: 0
  token_dropout: 0.15
  embedding_std: 0.1
  sub_tokens: true
  statement_tokens: true
  hash_buckets: 512
  min_count: 10

loss:
  name: infonce

optimizer:
  learning_rate: 0.004
  clip_norm: 1.0

schedule:
  warmup_steps: 30
  decay_steps: 300
  plateau_factor: 1 # the decay takes its place

train:
  epochs: 0
  max_steps: 300
  batch_size: 64
  per_class: 4
  groups: [names] # add parts only for a tree in which few names repeat

eval:
  every_epoch: false
