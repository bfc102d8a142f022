# A random search around fast.yaml. Halving stops most of its 36 trials early.
base: ../fast.yaml

random:
  optimizer.learning_rate: {log_uniform: [3e-4, 6e-3]}
  model.dropout: {uniform: [0, 0.3]}
  model.gcn_layers: {int_uniform: [2, 4]}
  loss.name: {choice: [mse, logistic]}
samples: 18

seeds: [1, 2]

halving:
  rungs: [500, 1500, 4000]
  factor: 3
