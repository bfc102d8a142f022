magnet_library(eval TORCH
  SOURCES evaluate.cpp metrics.cpp report.cpp scoring.cpp
  LINKS magnet_models)
