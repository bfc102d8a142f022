# The model that ships. docs/general-model.md says how to make its three data sets:
#   data=ATCODER mix.data=LEETCODE,EVERYDAY
seed: 1

mix:
  weights: [8, 5, 7]

model:
  name: general
  views: [ast, cfg, dfg]
  width: 128
  layers: 4
  readout_width: 768
  bag_width: 256
  lexical_width: 768
  lexical_floor: 0.12
  hash_buckets: 8192
  min_count: 10
  max_words: 18000
  token_dropout: 0.1
  bag_dropout: 0.3
  rename_share: 0.3

loss:
  name: circle
  part_weight: 0.5
  lexical_share: 0.5

optimizer:
  learning_rate: 0.003
  rates: ["bag:4", "nodes:3", "factors:2", "role_factors:2", "gate:10"]
  clip_norm: 1.0

schedule:
  warmup_steps: 100
  decay_steps: 7000
  plateau_factor: 1 # the decay takes its place

train:
  epochs: 0
  max_steps: 7000
  batch_size: 256
  per_class: 4
  groups: [classes, shared_names, titles] # the last two for everyday code
  hidden_name_share: 0.5
  title_share: 0.25
  cache_mb: 6000

eval:
  every_epoch: false
  final_splits: [] # benchmarks/unseen scores the tests
