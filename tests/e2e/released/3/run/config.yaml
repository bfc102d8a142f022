# Written by `magnet train`: every key of this run.
data: data
out: run
seed: 1
mix:
  data: []
  weights: []
model:
  name: general
  views: [ast, cfg, dfg]
  width: 32
  layers: 1
  readout_width: 32
  bag_width: 4
  lexical_width: 32
  lexical_floor: 0.2
  hash_buckets: 64
  min_count: 4
  max_words: 20
  token_dropout: 0.1
  bag_dropout: 0.3
  rename_share: 0.3
loss:
  name: infonce
  temperature: 0.5
  part_weight: 0.5
  lexical_share: 0
train:
  groups: [classes]
  per_class: 2
  kept_share: 0.5
  hidden_name_share: 1
  title_share: 1
  split: train
  epochs: 0
  max_steps: 3
  batch_size: 8
  accumulate: 1
  log_every: 1
  prefetch: 0
  cache_mb: 1024
  pass_nodes: 0
  activation_mb: 0
  resident_mb: 8192
  init_from: ""
  extend_vocabulary: false
  device: auto
  precision: fp32
  backend: auto
  threads: 0
  nccl_timeout_seconds: 600
  share_gpus: false
  group_attention: true
  timeout_seconds: 600
  max_skipped_steps: 10
optimizer:
  learning_rate: 0.0005
  beta1: 0.9
  beta2: 0.999
  epsilon: 1e-08
  clip_norm: 0
  weight_decay: 0
  rates: []
  frozen: []
schedule:
  warmup_steps: 0
  decay_steps: 0
  final_share: 0.02
  epoch_factor: 1
  plateau_patience: 1
  plateau_factor: 0.5
eval:
  split: ""
  metric: auto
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
