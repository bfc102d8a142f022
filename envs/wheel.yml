# What `pip install` compiles against and PyPI does not have. The wheel carries its own copies.
channels: [conda-forge, nodefaults]
dependencies:
  - nodejs
  - hdf5 ==1.14.6 nompi*  # version 2 loads a dozen more libraries
  - highfive 3.*
  - yaml-cpp ==0.8.0 h59595ed_0  # later builds of these two need the libstdc++ of gcc 13
  - fmt ==11.0.2 h434a139_0
  - cli11
  - nlohmann_json
  - libtree-sitter >=0.25
  - libiconv
  - xxhash
  - libcrc32c
