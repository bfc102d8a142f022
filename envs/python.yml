# Builds the Python package on the libraries of build/cpu, and runs its tests and its notebook.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pytorch=2.10.*=cpu_mkl*
  - pytorch_geometric
  - pip
  - nanobind
  - scikit-build-core>=1.1
  - pytest
  - pandas
  - matplotlib-base
  - optuna
  - ipykernel
  - nbclient
