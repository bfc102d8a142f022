magnet_library(data_cli SOURCES graph.cpp inspect.cpp preprocess.cpp program.cpp
  LINKS magnet_data CLI11::CLI11 DEFINES MAGNET_VERSION="${PROJECT_VERSION}")
add_executable(magnet)
target_link_libraries(magnet PRIVATE magnet_data_cli)

# launch/local.sh starts the program with the launcher of the MPI that it was linked against.
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/mpiexec.path" CONTENT "${MPIEXEC_EXECUTABLE}\n")

add_library(data_main OBJECT EXCLUDE_FROM_ALL data_main.cpp)  # in any build, for clang-tidy
target_link_libraries(data_main PRIVATE magnet_options)
if(NOT MAGNET_TORCH)
  target_link_libraries(magnet PRIVATE data_main)
  return()
endif()

magnet_library(search_cli SOURCES search_cache.cpp search_command.cpp
  LINKS magnet_data_cli magnet_scan_text)
magnet_library(status_cli SOURCES status.cpp LINKS magnet_status CLI11::CLI11)
target_link_libraries(magnet PRIVATE magnet_search_cli magnet_status_cli)

# main() is in the library, so that a CUDA build can link a prebuilt one.
magnet_library(cli
  SOURCES compare.cpp doctor.cpp embed.cpp eval.cpp export.cpp main.cpp report.cpp scan.cpp
          score.cpp search.cpp sweep.cpp train.cpp
  LINKS magnet_batches magnet_search_cli magnet_status_cli magnet_doctor magnet_report)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_executable(whole_program "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
target_link_libraries(whole_program PRIVATE magnet_cli)
# It has the same name, by which users and scripts find its processes.
set_target_properties(whole_program PROPERTIES OUTPUT_NAME magnet
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/with-torch")
# A sweep starts its trials with it.
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/with-torch/mpiexec.path"
     CONTENT "${MPIEXEC_EXECUTABLE}\n")

set(script "${PROJECT_SOURCE_DIR}/cmake/StoreAnswers.cmake")
add_custom_command(OUTPUT stored_answers.cpp DEPENDS whole_program "${script}" VERBATIM
  COMMAND "${CMAKE_COMMAND}" -DPROGRAM=$<TARGET_FILE:whole_program> -DOUTPUT=stored_answers.cpp
          -P "${script}")
target_sources(magnet PRIVATE front.cpp ../dist/world_alone.cpp ../models/shipped_model.cpp
               "${CMAKE_CURRENT_BINARY_DIR}/stored_answers.cpp")
target_link_libraries(magnet PRIVATE ${CMAKE_DL_LIBS})
target_link_options(magnet PRIVATE LINKER:--as-needed)
set_property(TARGET magnet PROPERTY UNITY_BUILD OFF)
