magnet_library(report
  SOURCES chart.cpp page.cpp run_page.cpp sweep_page.cpp
  LINKS magnet_sweep)
