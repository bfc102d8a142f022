magnet_library(sweep
  SOURCES folder.cpp halving.cpp journal.cpp plan.cpp process.cpp results.cpp runner.cpp
          slots.cpp space.cpp sweep_file.cpp trial.cpp validation.cpp
  LINKS magnet_train)
