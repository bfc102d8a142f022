set(MAGNET_WHEEL_FILES "" CACHE PATH "A folder whose files go into the Python package")

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
set(CMAKE_UNITY_BUILD OFF)  # nanobind's own sources do not allow it
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS
  call.cpp dataset.cpp graphs.cpp model.cpp module.cpp training.cpp world.cpp)
set_property(TARGET _core PROPERTY UNITY_BUILD ON)
target_compile_definitions(_core PRIVATE MAGNET_VERSION="${PROJECT_VERSION}")
# Loading MPI's libraries would set signal handlers, so the module must not even name them. This is
# no link option, because it must come after the one that CUDA brings.
target_link_libraries(_core PRIVATE -Wl,--as-needed magnet_batches magnet_train)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
