# A budget of a minute on one core, for the sweeps that compare many models. As in the paper,
# every pair is matched and statements have no tokens.
model:
  name: magnet
  width: 32
  heads: 2
  head_size: 16
  ffn_width: 64
  embedding_std: 0.1
  sub_tokens: true
  hash_buckets: 512
  min_count: 3

loss:
  name: logistic

optimizer:
  learning_rate: 0.004
  clip_norm: 1.0

schedule:
  warmup_steps: 20
  decay_steps: 200
  plateau_factor: 1

train:
  epochs: 0
  max_steps: 200
  batch_size: 32

eval:
  every_epoch: false
  brief: true
