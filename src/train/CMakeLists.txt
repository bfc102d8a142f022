magnet_library(train TORCH
  SOURCES batch_stream.cpp checkpoint.cpp config.cpp hooks/checkpoint_hook.cpp
          hooks/progress_hook.cpp hooks/validation_hook.cpp optimizer.cpp row_log.cpp schedule.cpp
          train.cpp
  LINKS magnet_eval)
