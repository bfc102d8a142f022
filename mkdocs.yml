# `make docs` builds this site. A broken link or anchor fails it, as does a page that `nav` lacks.
site_name: magnet
docs_dir: build/manual-source
site_dir: build/manual
use_directory_urls: false
strict: true

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # so that the pages load nothing from other hosts
  features: [navigation.sections, content.code.copy, search.highlight]

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true

nav:
  - Overview: README.md
  - Getting started:
      - docs/installing.md
      - docs/public-data.md
      - docs/glossary.md
      - docs/troubleshooting.md
  - Tutorials:
      - docs/tutorials/gate.md
      - docs/tutorials/adapt.md
      - docs/tutorials/paper.md
      - docs/tutorials/gpus.md
      - docs/tutorials/slurm.md
      - docs/tutorials/sweep.md
      - docs/tutorials/objective.md
      - docs/tutorials/model.md
      - docs/tutorials/language.md
  - Using magnet:
      - docs/data.md
      - docs/training.md
      - docs/monitoring.md
      - docs/objectives.md
      - docs/evaluation.md
      - docs/embedding.md
      - docs/python-package.md
      - docs/scanning.md
      - docs/sweeps.md
      - docs/clusters.md
      - docs/gpus.md
      - docs/acceptance.md
      - docs/library.md
      - docs/configuration.md
      - docs/formats.md
  - How it works:
      - docs/graphs.md
      - docs/c-and-cpp.md
      - docs/python.md
      - docs/model.md
      - docs/seed.md
      - docs/general-model.md
  - Figures:
      - docs/results.md
      - docs/performance.md
      - benchmarks/peer/README.md
  - Developing:
      - CONTRIBUTING.md
      - docs/architecture.md
