# SEED with the changes that helped on held-out problems. docs/seed.md has the figures.
seed: 1

model:
  name: seed
  details: true
  attention_scale: 40
  token_dropout: 0.15
  min_count: 5
  hash_buckets: 64
  embedding_init: random

loss:
  name: logistic
  scale: 30
  margin: 0.7

optimizer:
  learning_rate: 0.001

schedule:
  decay_steps: 4000
  plateau_factor: 1 # the decay takes its place

train:
  epochs: 0
  max_steps: 4000
  batch_size: 32

eval:
  every_steps: 1000
  every_epoch: false
