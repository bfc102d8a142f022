magnet_library(graphs
  SOURCES clone_signature.cpp control_flow.cpp data_flow.cpp fragment.cpp java_expressions.cpp
          java_lowering.cpp java_names.cpp java_parser.cpp
          java_renaming.cpp printing.cpp syntax_tree.cpp
  LINKS magnet_base found::tree_sitter grammar_java)
