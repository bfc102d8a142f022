# For building the conda package.
channels: [conda-forge, nodefaults]
dependencies:
  - rattler-build
