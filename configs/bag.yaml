# A bag of hashed tokens: the learnt baseline that a graph model must beat.
seed: 1

model:
  name: bag
  width: 256
  hash_buckets: 262144
  token_dropout: 0.3

loss:
  name: infonce

optimizer:
  learning_rate: 0.01

schedule:
  warmup_steps: 30
  decay_steps: 900
  plateau_factor: 1 # the decay takes its place

train:
  epochs: 0
  max_steps: 900
  batch_size: 512
  per_class: 4
  groups: [classes, names, parts] # the last two where a data set has no classes

eval:
  every_steps: 300
  every_epoch: false
