# SEED without its match, trained on classes, for functionality that it has not seen.
# docs/seed.md has the reasons.
seed: 1

model:
  name: seed
  siamese: true
  steps: 2
  gate_bias: 1
  readout_width: 4096
  readout_init: whitened
  embedding_init: random
  details: true
  min_count: 5
  hash_buckets: 1024

loss:
  name: infonce
  temperature: 0.1

optimizer:
  learning_rate: 0.001
  rates: ["embedding:10", "message.by_type:10", "readout:0.01"]

schedule:
  warmup_steps: 3
  decay_steps: 120
  plateau_factor: 1 # the decay takes its place

train:
  epochs: 0
  max_steps: 120
  batch_size: 64
  per_class: 4

eval:
  every_epoch: false
