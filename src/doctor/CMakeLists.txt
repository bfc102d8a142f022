magnet_library(doctor TORCH
  SOURCES diagnosis.cpp exchange.cpp report.cpp survey.cpp
  LINKS magnet_runtime ${CMAKE_DL_LIBS}
  DEFINES MAGNET_VERSION="${PROJECT_VERSION}")
