# The libraries that travel in the offline bundle.
channels: [conda-forge, nodefaults]
dependencies:
  - ninja
  - openmpi=5
  - libxml2-16=2.15.1=hf2a90c1_1  # for hwloc; this build is without ICU, which has 35 MB
  - hdf5
  - highfive
  - yaml-cpp
  - fmt
  - cli11
  - nlohmann_json
  - libtree-sitter
  - libiconv
  - xxhash
  - libcrc32c
  - gtest=1.14  # later builds need the libstdc++ of gcc 14
