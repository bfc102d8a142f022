magnet_library(inputs
  SOURCES inputs/packing.cpp inputs/sub_tokens.cpp inputs/vocabulary.cpp
  LINKS magnet_data)

magnet_library(models TORCH
  SOURCES batch.cpp kernels/attention.cpp kernels/sparse.cpp layers.cpp loss.cpp magnet.cpp
          model_file.cpp parameters.cpp registry.cpp tensor_file.cpp
  LINKS magnet_inputs magnet_runtime)
