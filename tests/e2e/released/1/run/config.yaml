# Written by `magnet train`: every key of this run.
data: data
out: run
seed: 1
model:
  name: magnet
  views: [ast, cfg, dfg]
  width: 4
  gcn_layers: 3
  heads: 1
  head_size: 4
  ffn_width: 4
  set2set_steps: 3
  dropout: 0.1
  embedding_std: 0.1
  sub_tokens: true
  statement_tokens: true
  hash_buckets: 4
  min_count: 1
  max_tokens: 100000
loss:
  name: logistic
  scale: 10
  margin: 0.5
optimizer:
  learning_rate: 0.02
  beta1: 0.9
  beta2: 0.999
  epsilon: 1e-08
  clip_norm: 1
schedule:
  warmup_steps: 0
  decay_steps: 4000
  final_share: 0.02
  plateau_patience: 1
  plateau_factor: 1
train:
  split: train
  epochs: 0
  max_steps: 3
  batch_size: 3
  accumulate: 1
  log_every: 1
  prefetch: 2
  cache_mb: 1024
  device: cpu
  precision: fp32
  backend: auto
  threads: 1
  nccl_timeout_seconds: 600
eval:
  split: valid
  every_steps: 500
  patience: 0
  final_splits: [test]
  batch_nodes: 0
  memory_mb: 4096
checkpoint:
  every_steps: 500
  keep: 1
