magnet_library(step TORCH
  SOURCES batch_stream.cpp feeding.cpp optimizer.cpp step.cpp step_clock.cpp
  LINKS magnet_eval)
