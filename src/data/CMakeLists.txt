magnet_library(data
  SOURCES audit.cpp dataset.cpp description.cpp fragment_list.cpp graph_sizes.cpp pair_order.cpp
          pair_sampling.cpp preprocess.cpp reading.cpp
          samplers/block_sampler.cpp samplers/neighbour_sampler.cpp
          splits.cpp semantic_variant.cpp
          sources/bigclonebench_layouts.cpp sources/class_evidence.cpp sources/class_tables.cpp
          sources/codexglue_layouts.cpp sources/corpus.cpp sources/git_ignore.cpp
          sources/file_layouts.cpp sources/pair_file.cpp sources/source_tree.cpp
          sources/table_reader.cpp sources/text.cpp sources/tree_layout.cpp
          stages/graph_stage.cpp stages/pair_stage.cpp stages/signature_store.cpp
          store/array_file.cpp store/manifest.cpp store/output_folder.cpp store/shards.cpp
          store/spool.cpp
  LINKS magnet_graphs magnet_dist found::highfive)
