magnet_library(step TORCH
  SOURCES batch_stream.cpp mixture.cpp optimizer.cpp optimizer_options.cpp step.cpp timetable.cpp
  LINKS magnet_objectives)
