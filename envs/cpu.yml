# Everything that building and running magnet on CPUs needs.
channels: [conda-forge, nodefaults]
dependencies:
  - libtorch=2.10.*=cpu_mkl*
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
