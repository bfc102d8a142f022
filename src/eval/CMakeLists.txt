magnet_library(eval TORCH
  SOURCES analysis.cpp baselines.cpp class_pairs.cpp embeddings.cpp evaluate.cpp judge.cpp
          metrics.cpp report.cpp resampling.cpp scoring.cpp tables.cpp
  LINKS magnet_models)
