magnet_library(graphs SOURCES fragment.cpp LINKS magnet_base found::tree_sitter grammar_java)
