# The MAGNET paper's Table V: each combination of views, at one reduced budget.
base: ../reduced.yaml

variants:
  AST: {model.views: [ast]}
  CFG: {model.views: [cfg]}
  DFG: {model.views: [dfg]}
  AST+CFG: {model.views: [ast, cfg]}
  AST+DFG: {model.views: [ast, dfg]}
  CFG+DFG: {model.views: [cfg, dfg]}
  AST+CFG+DFG: {model.views: [ast, cfg, dfg]}

seeds: [1, 2, 3]
