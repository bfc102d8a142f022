# Written by `magnet train`: every key of this run.
data: data
out: run
seed: 1
model:
  name: seed
  variant: types
  width: 4
  steps: 4
  attention_scale: 1
  embedding_init: word2vec
  embedding_std: 1
  details: false
  token_dropout: 0
  sub_tokens: false
  hash_buckets: 1
  min_count: 1
loss:
  name: mse
  scale: 10
  margin: 0.5
  embedding_weight: 0
  embedding_steps: 0
  matched_share: 1
optimizer:
  learning_rate: 0.001
  beta1: 0.9
  beta2: 0.999
  epsilon: 1e-08
  clip_norm: 0
schedule:
  warmup_steps: 0
  decay_steps: 0
  final_share: 0.02
  epoch_factor: 0.9
  plateau_patience: 1
  plateau_factor: 1
train:
  split: train
  epochs: 10
  max_steps: 3
  batch_size: 2
  accumulate: 1
  log_every: 1
  prefetch: 2
  cache_mb: 1024
  sampler: random
  block_fragments: 8
  pass_nodes: 0
  init_from: ""
  device: auto
  precision: fp32
  backend: auto
  threads: 0
  nccl_timeout_seconds: 600
  timeout_seconds: 600
  max_skipped_steps: 10
eval:
  split: valid
  every_steps: 0
  every_epoch: true
  patience: 0
  final_splits: []
  batch_nodes: 0
  memory_mb: 4096
  brief: false
  clone_share: 0
  queries: 20000
  rerank: 0
checkpoint:
  every_steps: 1000
  every_minutes: 30
  keep: 2
