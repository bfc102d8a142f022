# What `magnet status` needs of a sweep, without LibTorch.
magnet_library(sweep_files SOURCES folder.cpp halving.cpp journal.cpp plan.cpp results.cpp
  LINKS magnet_base)

magnet_library(sweep
  SOURCES collecting.cpp planning.cpp runner.cpp slots.cpp space.cpp sweep_file.cpp
          trial.cpp validation.cpp
  LINKS magnet_sweep_files magnet_train)
