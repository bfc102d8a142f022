# SEED as its paper and its authors' implementation give it. docs/seed.md lists the differences.
seed: 1

model:
  name: seed
  variant: operations
  width: 100
  steps: 4
  embedding_init: word2vec

loss:
  name: mse

optimizer:
  learning_rate: 0.001

schedule:
  epoch_factor: 0.9
  plateau_factor: 1

train:
  epochs: 10
  batch_size: 32

checkpoint:
  every_steps: 1000
