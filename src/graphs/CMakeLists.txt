if(LLVM_FOUND)
  set(llvm_source semantic/llvm_reader.cpp)
  set(llvm found::llvm)
else()
  set(llvm_source semantic/llvm_none.cpp)
  set_property(SOURCE ${llvm_source} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endif()

magnet_library(graphs
  SOURCES clone_signature.cpp control_flow.cpp data_flow.cpp definitions.cpp fragment.cpp
          language.cpp lost_function.cpp lowered.cpp own_names.cpp printing.cpp source_file.cpp
          source_text.cpp syntax_tree.cpp variables.cpp

          c/bodies.cpp c/brackets.cpp c/conditionals.cpp c/declarations.cpp c/draft.cpp
          c/expressions.cpp c/front_end.cpp c/function_parser.cpp c/functions.cpp c/grammars.cpp
          c/heads.cpp c/lowering.cpp c/oddities.cpp c/outline.cpp c/own_names.cpp c/parser.cpp
          c/tokens.cpp c/words.cpp

          java/expressions.cpp java/front_end.cpp java/lowering.cpp java/names.cpp
          java/operations.cpp java/own_names.cpp java/parser.cpp java/renaming.cpp
          python/bindings.cpp python/expressions.cpp python/front_end.cpp python/logical_lines.cpp
          python/lowering.cpp python/optional_marks.cpp python/own_names.cpp python/parser.cpp
          python/program.cpp python/renaming.cpp python/scopes.cpp
          semantic/compiler.cpp semantic/semantic_graph.cpp semantic/ssa_construction.cpp
          ${llvm_source}
  LINKS magnet_base found::tree_sitter grammar_java grammar_c grammar_cpp grammar_python ${llvm}
  DEFINES MAGNET_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang" MAGNET_LLVM_LIBRARY="${llvm_library}")
