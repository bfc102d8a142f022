# SEED for functionality that it has not seen. docs/seed.md has the reasons.
seed: 1

model:
  name: seed
  steps: 2
  gate_bias: 1
  attention_scale: 40
  readout_width: 1024
  readout_init: whitened
  embedding_init: random
  details: true
  min_count: 5
  hash_buckets: 1024

loss:
  name: logistic
  scale: 10
  margin: 0.3

# Longer or faster training learns the training classes at the cost of all others.
optimizer:
  learning_rate: 0.0003

schedule:
  warmup_steps: 20
  decay_steps: 300
  plateau_factor: 1 # the decay takes its place

train:
  epochs: 0
  max_steps: 300
  batch_size: 32

eval:
  every_steps: 100
  every_epoch: false
