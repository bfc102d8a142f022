magnet_library(inputs
  SOURCES inputs/packing.cpp inputs/sub_tokens.cpp inputs/vocabulary.cpp
  LINKS magnet_data)

set(kernels kernels/cpu/attention_portable.cpp)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  list(APPEND kernels kernels/cpu/attention_avx2.cpp kernels/cpu/attention_avx512.cpp)
endif()
set_property(SOURCE ${kernels} PROPERTY COMPILE_OPTIONS -O3 -ffp-contract=fast)
set_property(SOURCE kernels/cpu/attention_avx2.cpp APPEND PROPERTY COMPILE_OPTIONS -mavx2 -mfma)
set_property(SOURCE kernels/cpu/attention_avx512.cpp APPEND PROPERTY COMPILE_OPTIONS
             -mavx512bw -mavx512vl -mfma)
magnet_library(cpu_kernels SOURCES ${kernels})

magnet_library(models TORCH
  SOURCES batch.cpp kernels/cpu_attention.cpp kernels/cuda_attention.cpp
          kernels/sparse.cpp layers.cpp loss.cpp magnet.cpp
          model_file.cpp parameters.cpp registry.cpp tensor_file.cpp
  LINKS magnet_cpu_kernels magnet_inputs magnet_runtime)
