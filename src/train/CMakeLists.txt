# What `magnet status` needs of a run, without LibTorch.
magnet_library(run_files SOURCES checkpoint_files.cpp job_log.cpp LINKS magnet_base)

magnet_library(train TORCH
  SOURCES checkpoint.cpp config.cpp event_log.cpp final_results.cpp
          first_model.cpp hooks/checkpoint_hook.cpp
          hooks/last_model_hook.cpp hooks/progress_hook.cpp hooks/validation_hook.cpp
          inheritance.cpp kept_model.cpp loss_tally.cpp row_log.cpp run_folder.cpp schedule.cpp
          train.cpp training_data.cpp
  LINKS magnet_run_files magnet_step found::crc32c)
add_subdirectory(step)
