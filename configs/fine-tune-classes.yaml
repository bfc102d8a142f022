# Goes on from the model that ships, on classes of fragments that do the same job.
seed: 1

model:
  name: general

loss:
  name: circle
  part_weight: 0.5

optimizer:
  learning_rate: 0.001
  rates: ["bag:4", "nodes:3", "gate:10"]
  clip_norm: 1.0

schedule:
  warmup_steps: 30
  decay_steps: 600
  plateau_factor: 1 # the decay takes its place

train:
  init_from: magnet:general
  epochs: 0
  max_steps: 600
  batch_size: 128
  per_class: 4

eval:
  every_steps: 200
  every_epoch: false
