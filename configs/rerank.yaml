# A second stage for a model of contrastive.yaml: add train.init_from=RUN. Cross-attention learns
# to tell each fragment's classmates from the strangers that its embedding finds nearest.
seed: 1

model:
  name: magnet
  gate_bias: 3
  embedding_std: 0.1
  min_count: 300
  dropout: 0
  token_dropout: 0.15

loss:
  name: logistic
  scale: 10
  margin: 0.5

optimizer:
  learning_rate: 0.002
  clip_norm: 1.0
  frozen: [embedding, gcn, pool] # so that the embedding retrieves what it did before

schedule:
  warmup_steps: 30
  decay_steps: 400
  plateau_factor: 1 # the decay takes its place

train:
  epochs: 0
  max_steps: 400
  sampler: retrieved
  negatives: 2
  batch_size: 32

eval:
  metric: average_precision
  every_steps: 200
  every_epoch: false
