# The SEED paper's second experiment: ever more problems to train on, at one reduced budget.
# docs/results.md has the command that makes these splits.
base: ../seed.yaml

set: {train.epochs: 0, train.max_steps: 400, eval.brief: true}

grid:
  train.split: [first15, first30, first45, first60, first75]

seeds: [1, 2, 3]
