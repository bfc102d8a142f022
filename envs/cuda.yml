# Everything that building and running magnet on NVIDIA GPUs needs.
channels: [conda-forge, nodefaults]
dependencies:
  - libtorch=2.10.*=cuda130*
  - cuda-version=13.0
  - cuda-nvcc
  - cuda-libraries-dev
  - cuda-nvtx-dev
  - nccl
  - cxx-compiler
  - c-compiler
  - cmake
  - ninja
  - ccache
  - nodejs
  - openmpi=5
  - hdf5
  - highfive
  - yaml-cpp
  - fmt
  - cli11
  - nlohmann_json
  - libtree-sitter
  - llvmdev=22
  - clangxx=22
  - libfaiss=1.9.*=*_cpu  # the cpu_mkl builds would bring a second, sequential MKL
  - xxhash
  - libcrc32c
  - gtest
