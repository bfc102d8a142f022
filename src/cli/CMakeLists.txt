set(sources main.cpp graph.cpp inspect.cpp preprocess.cpp)
set(links magnet_data CLI11::CLI11)
if(MAGNET_TORCH)
  list(APPEND sources compare.cpp doctor.cpp eval.cpp report.cpp scan.cpp search.cpp sweep.cpp train.cpp)
  list(APPEND links magnet_doctor magnet_report)
endif()

add_executable(magnet)
magnet_library(cli SOURCES ${sources} LINKS ${links}
  DEFINES MAGNET_VERSION="${PROJECT_VERSION}" $<$<BOOL:${MAGNET_TORCH}>:MAGNET_TORCH>)
# main() is in the library, so that a CUDA build can link a prebuilt one.
file(CONFIGURE OUTPUT program.cpp CONTENT "")
target_sources(magnet PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/program.cpp")
target_link_libraries(magnet PRIVATE magnet_cli)

# launch/local.sh starts the program with the launcher of the MPI that it was linked against.
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/mpiexec.path" CONTENT "${MPIEXEC_EXECUTABLE}\n")
