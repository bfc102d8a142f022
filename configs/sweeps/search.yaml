# A random search around fast.yaml. Halving stops most of its 36 trials early.
base: ../fast.yaml

set:
  loss.embedding_steps: 0 # so that the first rung has trained the whole model

random:
  optimizer.learning_rate: {log_uniform: [5e-4, 4e-3]}
  model.token_dropout: {uniform: [0, 0.4]}
  model.gcn_layers: {int_uniform: [2, 4]}
  loss.name: {choice: [logistic, contrastive]}
samples: 18

seeds: [1, 2]

halving:
  rungs: [500, 1500, 4000]
  factor: 3
