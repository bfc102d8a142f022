# The CPU build, for rattler-build. `make package` builds it from this checkout.
package:
  name: magnet
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  script:
    env:
      MAGNET_GRAMMARS: ${{ env.get("MAGNET_GRAMMARS", default="") }}
    content:
      - cmake $CMAKE_ARGS --preset cpu -DMAGNET_TESTS=OFF "-DMAGNET_GRAMMARS=$MAGNET_GRAMMARS"
        "-DCMAKE_INSTALL_PREFIX=$PREFIX" "-DMPIEXEC_EXECUTABLE=$PREFIX/bin/mpiexec"
      - cmake --build build/cpu --parallel "$CPU_COUNT"
      - cmake --install build/cpu --strip

requirements:
  build:
    - c-compiler
    - cxx-compiler
    - cmake
    - ninja
    - nodejs
  host:
    - libtorch 2.10.* cpu_mkl*
    - openmpi 5.*
    - hdf5
    - highfive
    - yaml-cpp
    - fmt
    - cli11
    - nlohmann_json
    - libtree-sitter >=0.25
    - libiconv
    - llvmdev 22.*
    - libfaiss 1.9.* *_cpu
    - xxhash
    - libcrc32c
  # The other libraries of `host` add themselves.
  run:
    - bash
    - clangxx 22.*
    - libfaiss 1.9.* # its own pin allows versions whose classes differ
    - libllvm22
    - llvm-openmp
    - libgcc
    - libstdcxx

tests:
  - script:
      - magnet --version | grep 'LLVM 22.*Faiss 1'
      - magnet preprocess "$PREFIX/share/magnet/examples/corpus" --out data
      - magnet-local 2 train "$PREFIX/share/magnet/configs/fast.yaml" data=data out=run
        train.max_steps=20 loss.embedding_steps=10 train.batch_size=32
      - magnet scan run "$PREFIX/share/magnet/examples/corpus" --no-cache --top 1
      - echo 'int main() { return 0; }' >main.c && magnet graph main.c --view semantic

about:
  summary: Trains code-clone detectors at scale, and searches source trees with them
