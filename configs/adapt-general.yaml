# Adapts the model that ships to a source tree with no labels (`magnet preprocess --format tree`).
# Functions that share a name count as alike. docs/tutorials/adapt.md shows how to use it.
seed: 1

model:
  name: general # its shape and vocabulary come from train.init_from

loss:
  name: infonce
  part_weight: 0.5
  lexical_share: 0.5

optimizer:
  learning_rate: 0.0003 # low, or the model forgets more than a tree teaches it
  rates: ["bag:4", "nodes:3", "factors:2", "role_factors:2"]
  clip_norm: 1.0

schedule:
  warmup_steps: 15
  decay_steps: 150
  plateau_factor: 1 # the decay takes its place

train:
  init_from: magnet:general
  epochs: 0
  max_steps: 150
  batch_size: 64
  per_class: 4
  groups: [names]
  hidden_name_share: 0.5

eval:
  every_epoch: false
