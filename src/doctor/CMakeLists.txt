magnet_library(doctor TORCH
  SOURCES diagnosis.cpp exchange.cpp report.cpp survey.cpp
  LINKS magnet_runtime ${CMAKE_DL_LIBS})
set_property(SOURCE survey.cpp PROPERTY COMPILE_DEFINITIONS MAGNET_VERSION="${PROJECT_VERSION}")
set_property(SOURCE diagnosis.cpp report.cpp survey.cpp PROPERTY SKIP_PRECOMPILE_HEADERS ON)
