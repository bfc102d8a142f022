#include "graphs/front_end.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "graphs/c/lowering.h"
#include "graphs/c/parser.h"
#include "graphs/control_flow.h"
#include "graphs/java/lowering.h"
#include "graphs/java/parser.h"
#include "graphs/java/renaming.h"
#include "graphs/oversized.h"
#include "graphs/semantic/compiler.h"
#include "graphs/semantic/llvm_reader.h"
#include "graphs/semantic/ssa_construction.h"

namespace magnet {

Lowered parse_source(std::string_view source, const GraphOptions& options, size_t max_nodes) {
  if (source.size() > options.max_source_bytes) throw Oversized(options.max_source_bytes, "bytes");
  if (options.language == Language::llvm) return {};
  if (source.substr(0, 4).find('\0') != std::string_view::npos) {
    return {ParseStatus::unparsable, "it is binary or UTF-16; save it as UTF-8"};
  }
  const bool is_java = options.language == Language::java;
  Lowered lowered;
  lowered.tree =
      is_java ? java::parse(source, max_nodes) : c::parse(source, options.language, max_nodes);
  if (is_java && options.rename_locals) {
    lowered.signature_before_renaming = clone_signature(lowered.tree.root());
    java::rename_locals(lowered.tree);
  }
  const SyntaxTree& tree = lowered.tree;
  if (tree.damage == 0 && tree.root().first_named_child() == nullptr) {
    return {ParseStatus::unparsable, kNoCode};
  }
  if (tree.damage == 0) return lowered;

  lowered.status = ParseStatus::recovered;
  lowered.reason = "syntax error";
  if (tree.first_error_line > 0)
    lowered.reason += fmt::format(" at line {}", tree.first_error_line);
  // The parser makes loose statements of any text, so only a declared body shows that this is code.
  const auto has_body = [](const SyntaxNode& node) {
    return (node.kind.ends_with("_declaration") || node.is("function_definition")) &&
           node.child("body") != nullptr;
  };
  if (std::ranges::none_of(tree.root().subtree(), has_body)) {
    return {ParseStatus::unparsable, fmt::format("{}, and no {} parses", lowered.reason,
                                                 is_java ? "method or class" : "function")};
  }
  return lowered;
}

Lowered lower(std::string_view source, const GraphOptions& options, size_t max_nodes) {
  Lowered lowered = parse_source(source, options, max_nodes);
  if (lowered.tree.nodes.empty()) return lowered;
  const SyntaxNode& root = lowered.tree.root();
  lowered.functions = options.language == Language::java
                          ? java::lower(root, options.semantic != Semantic::none)
                          : c::lower(root);
  return lowered;
}

std::vector<ssa::Function> lower_to_ssa(std::string_view source, Lowered& lowered,
                                        const GraphOptions& options) {
  if (options.language == Language::llvm ||
      (options.language != Language::java && llvm_version().empty())) {
    return read_llvm(source);
  }
  if (options.language != Language::java) {
    const Compiled compiled =
        options.compiler->compile(*lowered.tree.text, options.language, options.header_folder);
    if (!compiled.guessed.empty()) {
      lowered.status = ParseStatus::recovered;
      lowered.reason +=
          fmt::format("{}undeclared and compiled as constants: {}",
                      lowered.reason.empty() ? "" : "; ", fmt::join(compiled.guessed, ", "));
    }
    return read_llvm(compiled.bitcode);
  }
  std::vector<ssa::Function> functions;
  functions.reserve(lowered.functions.size());
  for (const Function& function : lowered.functions) {
    functions.push_back(construct_ssa(lowered.functions, functions.size(),
                                      control_flow(function, options.max_flow_edges),
                                      options.max_flow_edges));
  }
  return functions;
}

}  // namespace magnet
