# What the shared library and the commands `embed` and `score` have in common.
magnet_library(batches TORCH SOURCES batches.cpp pair_list.cpp source_units.cpp LINKS magnet_scan)

# A shared library with one header and no dependency that shows. So its users need find neither
# LibTorch nor MPI, and the layers beneath it stay free to change.
add_library(magnet_api SHARED magnet.cpp)
add_library(magnet::magnet ALIAS magnet_api)
set_target_properties(magnet_api PROPERTIES OUTPUT_NAME magnet EXPORT_NAME magnet
                      VERSION ${PROJECT_VERSION} SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
target_sources(magnet_api PUBLIC FILE_SET HEADERS FILES magnet/magnet.h)
target_compile_features(magnet_api INTERFACE cxx_std_17)
target_compile_definitions(magnet_api PRIVATE MAGNET_VERSION="${PROJECT_VERSION}")
target_link_libraries(magnet_api PRIVATE magnet_batches magnet_train)
target_link_options(magnet_api PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
magnet_use_torch(magnet_api)
