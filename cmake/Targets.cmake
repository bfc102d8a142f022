# What every target of the project is compiled with.
add_library(magnet_options INTERFACE)
target_include_directories(magnet_options INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_compile_options(magnet_options INTERFACE -Wall -Wextra -Wshadow
                       $<$<BOOL:${MAGNET_WERROR}>:-Werror>)
# A pip torch carries fmt's headers, which would come before those of the fmt that we link.
if(MAGNET_TORCH AND TORCH_ROOT)
  get_target_property(fmt_headers fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
  list(GET fmt_headers 0 fmt_headers)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/first")
  file(CREATE_LINK "${fmt_headers}/fmt" "${PROJECT_BINARY_DIR}/first/fmt" SYMBOLIC)
  target_include_directories(magnet_options SYSTEM INTERFACE "${PROJECT_BINARY_DIR}/first")
endif()
# For libmagnet. Programs get the same flags, or they could not share the precompiled headers.
target_compile_options(magnet_options INTERFACE -fPIC -fno-semantic-interposition)
if(MAGNET_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(magnet_options INTERFACE ${sanitizers} -fno-omit-frame-pointer)
  target_link_options(magnet_options INTERFACE ${sanitizers})
endif()

# ATen's headers take longer to parse than any of our files, so all targets share one parse. They
# must then all see the same macros, those that HDF5 and MPI bring included.
if(MAGNET_TORCH)
  file(CONFIGURE OUTPUT torch_headers.cpp CONTENT "")
  add_library(magnet_torch_headers OBJECT EXCLUDE_FROM_ALL
              "${PROJECT_BINARY_DIR}/torch_headers.cpp")
  target_link_libraries(magnet_torch_headers PRIVATE magnet_options fmt::fmt found::torch
                        HDF5::HDF5 MPI::MPI_CXX)
  target_precompile_headers(magnet_torch_headers PRIVATE <ATen/ATen.h> <fmt/format.h>
                            <nlohmann/json.hpp> <torch/csrc/autograd/custom_function.h>)
endif()
function(magnet_use_torch target)
  target_link_libraries(${target} PRIVATE found::torch HDF5::HDF5 MPI::MPI_CXX)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM magnet_torch_headers)
  endif()
endfunction()

# magnet_library(NAME [TORCH] SOURCES ... LINKS ... DEFINES ...) declares the static library
# magnet_NAME.
function(magnet_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "TORCH" "" "SOURCES;LINKS;DEFINES")
  set(target magnet_${name})
  set(prebuilt "${MAGNET_PREBUILT}/lib/lib${target}.a")
  if(MAGNET_PREBUILT AND EXISTS "${prebuilt}")
    add_library(${target} STATIC IMPORTED GLOBAL)
    set_target_properties(${target} PROPERTIES IMPORTED_LOCATION "${prebuilt}")
    target_link_libraries(${target} INTERFACE magnet_options ${arg_LINKS}
                          $<$<BOOL:${arg_TORCH}>:found::torch>)
    return()
  endif()
  add_library(${target} STATIC ${arg_SOURCES})
  target_link_libraries(${target} PUBLIC magnet_options ${arg_LINKS}
                        $<$<BOOL:${arg_TORCH}>:found::torch>)
  target_compile_definitions(${target} PRIVATE ${arg_DEFINES})
  if(arg_TORCH)
    magnet_use_torch(${target})
  endif()
endfunction()
