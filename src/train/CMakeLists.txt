magnet_library(train TORCH
  SOURCES checkpoint.cpp config.cpp hooks/checkpoint_hook.cpp hooks/progress_hook.cpp
          hooks/validation_hook.cpp row_log.cpp schedule.cpp train.cpp
  LINKS magnet_step)
add_subdirectory(step)
