# MAGNET at the paper's size, for about 8 GPUs and CodeXGLUE's full list of 901,028 training pairs.
# The rate and the warm-up follow the rule of docs/results.md. This recipe has never been run.
seed: 1

model:
  name: magnet
  width: 128
  heads: 8
  head_size: 64
  token_dropout: 0.15
  embedding_std: 0.1
  gate_bias: 3
  sub_tokens: true
  statement_tokens: true
  hash_buckets: 4096
  min_count: 3

loss:
  name: logistic
  embedding_weight: 1

optimizer:
  learning_rate: 0.004 # eight times the paper's
  clip_norm: 1.0

schedule:
  warmup_steps: 700
  decay_steps: 7040 # five epochs
  plateau_factor: 1

train:
  epochs: 5
  batch_size: 640

eval:
  clone_share: 0.137

checkpoint:
  every_steps: 500
