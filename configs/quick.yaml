# The shortest way to a good F1 on labelled pairs: MAGNET's graph encoder and the cosine of two
# embeddings, with no attention at all.
seed: 1

model:
  name: magnet
  views: [ast, cfg, dfg]
  width: 64
  gcn_layers: 3
  self_attention: false
  cross_attention: false
  pooling: max
  readout_width: 512
  dropout: 0
  token_dropout: 0.25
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
  learning_rate: 0.004
  clip_norm: 1.0

schedule:
  warmup_steps: 30
  decay_steps: 600
  plateau_factor: 1 # the decay takes its place

train:
  epochs: 0
  max_steps: 600
  sampler: neighbours
  block_fragments: 128
  batch_size: 400

eval:
  every_steps: 100
  every_epoch: false
