# MAGNET as its paper gives it. docs/model.md lists each point on which the paper is unclear.
# It needs a GPU: on a CPU, use fast.yaml.
seed: 1

model:
  name: magnet
  views: [ast, cfg, dfg]
  width: 128
  gcn_layers: 3
  heads: 8
  head_size: 64
  set2set_steps: 3
  dropout: 0.1
  embedding_std: 1.0
  sub_tokens: false
  statement_tokens: false

loss:
  name: mse

optimizer:
  learning_rate: 0.0005

schedule:
  plateau_patience: 1
  plateau_factor: 0.5

train:
  epochs: 5
  batch_size: 10

checkpoint:
  every_steps: 5000
