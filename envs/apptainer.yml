# For the tests that run jobs in a container. Debian 12 has no Apptainer.
channels: [conda-forge, nodefaults]
dependencies:
  - apptainer=1.4
