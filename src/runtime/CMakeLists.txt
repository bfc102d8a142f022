# Only these two libraries know whether the build has CUDA.
if(MAGNET_CUDA)
  magnet_library(gpu SOURCES gpu_cuda.cpp LINKS magnet_nccl found::torch found::torch_cuda)
  set(gpu magnet_gpu)
else()
  magnet_library(no_gpu SOURCES gpu_none.cpp LINKS magnet_dist)
  set(gpu magnet_no_gpu)
endif()

magnet_library(runtime TORCH
  SOURCES capacity.cpp cpu.cpp gauges.cpp gpu_choice.cpp gpu_watch.cpp nvml.cpp out_of_memory.cpp
          runtime.cpp step_clock.cpp zero_pages.cpp
  LINKS magnet_dist ${gpu} ${CMAKE_DL_LIBS})
