magnet_library(eval TORCH
  SOURCES analysis.cpp baselines.cpp benchmark.cpp class_pairs.cpp embeddings.cpp evaluate.cpp
          judge.cpp metrics.cpp paired_test.cpp report.cpp resampling.cpp score_files.cpp
          scoring.cpp side_by_side.cpp tables.cpp
  LINKS magnet_models)
