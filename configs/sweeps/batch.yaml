# How the learning rate should follow the batch: unchanged, as its square root, or in proportion.
# Every trial sees 51,200 pairs, and warms up over the first tenth of them.
base: ../reduced.yaml

set: {model.self_attention: false, model.cross_attention: false, eval.final_splits: []}

seeds: [1, 2]

variants:
  1x:
    {train.batch_size: 10, optimizer.learning_rate: 0.002, train.max_steps: 5120,
     schedule.decay_steps: 5120, schedule.warmup_steps: 512}
  8x unchanged:
    {train.batch_size: 80, optimizer.learning_rate: 0.002, train.max_steps: 640,
     schedule.decay_steps: 640, schedule.warmup_steps: 64}
  8x root:
    {train.batch_size: 80, optimizer.learning_rate: 0.0057, train.max_steps: 640,
     schedule.decay_steps: 640, schedule.warmup_steps: 64}
  8x linear:
    {train.batch_size: 80, optimizer.learning_rate: 0.016, train.max_steps: 640,
     schedule.decay_steps: 640, schedule.warmup_steps: 64}
  64x unchanged:
    {train.batch_size: 640, optimizer.learning_rate: 0.002, train.max_steps: 80,
     schedule.decay_steps: 80, schedule.warmup_steps: 8}
  64x root:
    {train.batch_size: 640, optimizer.learning_rate: 0.016, train.max_steps: 80,
     schedule.decay_steps: 80, schedule.warmup_steps: 8}
  64x linear:
    {train.batch_size: 640, optimizer.learning_rate: 0.128, train.max_steps: 80,
     schedule.decay_steps: 80, schedule.warmup_steps: 8}
