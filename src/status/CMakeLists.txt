magnet_library(status SOURCES run_status.cpp sweep_status.cpp
  LINKS magnet_run_files magnet_sweep_files)
