# The PyTorch peer, the end-to-end tests and the linters.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pytorch=2.10.*=cpu_mkl*
  - pytorch_geometric
  - safetensors
  - h5py
  - python-xxhash
  - tensorboard
  - selenium
  - jsonschema
  - pytest
  - ruff
  - mypy
  - shellcheck
  - clang-tools=22
  - clangxx=22
