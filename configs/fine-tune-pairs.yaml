# Goes on from the model that ships, on labelled pairs.
seed: 1

model:
  name: general
  token_dropout: 0.2
  rename_share: 0.3

loss:
  name: logistic
  scale: 20
  margin: 0.5

optimizer:
  learning_rate: 0.002
  rates: ["bag:4", "nodes:3", "gate:10"]
  clip_norm: 1.0

schedule:
  warmup_steps: 30
  decay_steps: 800
  plateau_factor: 1 # the decay takes its place

train:
  init_from: magnet:general
  epochs: 0
  max_steps: 800
  sampler: neighbours
  block_fragments: 128
  batch_size: 400
  extend_vocabulary: true

eval:
  every_steps: 100
  every_epoch: false
