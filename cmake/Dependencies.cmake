find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(HDF5 REQUIRED COMPONENTS C)

# An imported target for a library that ships no CMake package everywhere.
function(magnet_find target header)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "NAMES;HINTS")
  find_path(${target}_INCLUDE_DIR ${header} HINTS ${arg_HINTS} PATH_SUFFIXES include REQUIRED)
  add_library(found::${target} INTERFACE IMPORTED)
  target_include_directories(found::${target} INTERFACE "${${target}_INCLUDE_DIR}")
  if(arg_NAMES)
    find_library(${target}_LIBRARY NAMES ${arg_NAMES} HINTS ${arg_HINTS} PATH_SUFFIXES lib REQUIRED)
    target_link_libraries(found::${target} INTERFACE "${${target}_LIBRARY}")
  endif()
endfunction()

magnet_find(xxhash xxhash.h NAMES xxhash)
magnet_find(tree_sitter tree_sitter/api.h NAMES tree-sitter)
magnet_find(highfive highfive/highfive.hpp)
target_link_libraries(found::highfive INTERFACE HDF5::HDF5)

# LibTorch's own CMake package wants a CUDA compiler and a GPU to probe. magnet compiles no device
# code, so it links the libraries directly.
set(TORCH_ROOT "" CACHE PATH "A LibTorch folder, or the folder of a pip-installed torch")
if(MAGNET_TORCH)
  magnet_find(c10 c10/core/Device.h NAMES c10 HINTS "${TORCH_ROOT}")
  magnet_find(torch ATen/ATen.h NAMES torch_cpu HINTS "${TORCH_ROOT}")
  target_link_libraries(found::torch INTERFACE found::c10)
endif()
if(MAGNET_CUDA)
  find_package(CUDAToolkit REQUIRED)
  magnet_find(nccl nccl.h NAMES nccl libnccl.so.2 HINTS "${TORCH_ROOT}/../nvidia/nccl")
  magnet_find(c10_cuda c10/cuda/CUDAStream.h NAMES c10_cuda HINTS "${TORCH_ROOT}")
  magnet_find(torch_cuda ATen/ATen.h NAMES torch_cuda HINTS "${TORCH_ROOT}")
  target_link_libraries(found::torch_cuda INTERFACE found::c10_cuda CUDA::cudart)
  # No symbol of torch_cuda is named: it registers its kernels when it is loaded.
  target_link_options(found::torch_cuda INTERFACE "LINKER:--no-as-needed")
endif()
