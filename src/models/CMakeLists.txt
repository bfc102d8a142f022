magnet_library(inputs
  SOURCES inputs/dealing.cpp inputs/instance.cpp inputs/packing.cpp inputs/sub_tokens.cpp
          inputs/vocabulary.cpp inputs/word2vec.cpp
  LINKS magnet_data)

magnet_library(joint_graphs
  SOURCES general/dead_code.cpp general/features.cpp general/joint_graph.cpp general/outline.cpp
          general/statements.cpp general/syntax.cpp
  LINKS magnet_inputs)

set(kernels portable.cpp)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  list(APPEND kernels avx2.cpp avx512.cpp avx512_bf16.cpp)
endif()
list(TRANSFORM kernels PREPEND kernels/cpu/)
set_property(SOURCE ${kernels} PROPERTY COMPILE_OPTIONS -O2 -ffp-contract=fast -fno-math-errno)
set_property(SOURCE kernels/cpu/avx2.cpp APPEND PROPERTY COMPILE_OPTIONS -mavx2 -mfma)
set_property(SOURCE kernels/cpu/avx512.cpp kernels/cpu/avx512_bf16.cpp APPEND
             PROPERTY COMPILE_OPTIONS -mavx512bw -mavx512dq -mavx512vl -mfma)
set_property(SOURCE kernels/cpu/avx512_bf16.cpp APPEND PROPERTY COMPILE_OPTIONS -mavx512bf16)
magnet_library(cpu_kernels SOURCES ${kernels} kernels/cpu/dispatch.cpp)

magnet_library(models TORCH
  SOURCES bag.cpp batch.cpp compaction.cpp device_draws.cpp feeder.cpp general/config.cpp general/network.cpp
          kernels/attention_plan.cpp kernels/contrast.cpp kernels/convolutions.cpp
          kernels/cpu_attention.cpp kernels/cpu_launch.cpp kernels/cpu_steps.cpp
          kernels/cuda_attention.cpp kernels/equal_nodes.cpp kernels/gru.cpp kernels/layer_norm.cpp
          kernels/linear.cpp kernels/masked_sum.cpp kernels/messages.cpp kernels/peaks.cpp
          kernels/readout.cpp kernels/sparse.cpp kernels/upload.cpp
          layers.cpp magnet.cpp magnet_config.cpp model.cpp model_file.cpp parameters.cpp
          pooling.cpp registry.cpp resident_graphs.cpp seed.cpp seed_config.cpp seed_start.cpp
          seed_siamese.cpp
          shipped_model.cpp tensor_file.cpp whitening.cpp
  LINKS magnet_cpu_kernels magnet_inputs magnet_joint_graphs magnet_runtime ${CMAKE_DL_LIBS})

# A build folder has the shipped model where an installation has it.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/magnet")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/models" "${PROJECT_BINARY_DIR}/share/magnet/models" SYMBOLIC)
