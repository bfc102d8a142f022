# The SEED paper's third experiment: its three kinds of semantic graph, at one reduced budget.
base: ../seed.yaml

set: {train.epochs: 0, train.max_steps: 400, eval.brief: true}

grid:
  model.variant: [operations, types, identifiers]

seeds: [1, 2, 3]
