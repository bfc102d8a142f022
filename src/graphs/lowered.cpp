#include "graphs/lowered.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "graphs/control_flow.h"
#include "graphs/front_end.h"
#include "graphs/oversized.h"
#include "graphs/own_names.h"
#include "graphs/semantic/compiler.h"
#include "graphs/semantic/llvm_reader.h"
#include "graphs/semantic/ssa_construction.h"

namespace magnet {

Lowered parse_source(std::string_view source, const GraphOptions& options, size_t max_nodes) {
  if (source.size() > options.max_source_bytes) throw Oversized(options.max_source_bytes, "bytes");
  const FrontEnd& language = front_end(options.language);
  if (!language.has_source()) return {};
  if (source.substr(0, 4).find('\0') != std::string_view::npos) {
    return {ParseStatus::unparsable,
            "it is binary or UTF-16; save it as UTF-8, or pass --encoding"};
  }
  Lowered lowered;
  lowered.tree = language.parse(source, max_nodes);
  const bool renames_locals = options.rename_locals && language.rename_locals != nullptr;
  if (renames_locals || options.hide_names) {
    lowered.signature_before_renaming = clone_signature(lowered.tree.root());
  }
  if (options.hide_names) {
    lowered.text_with_names_hidden =
        hide_own_names(language.find_own_names(lowered.tree.root()), lowered.tree);
  }
  if (renames_locals) language.rename_locals(lowered.tree);
  const SyntaxTree& tree = lowered.tree;
  if (tree.damage == 0 && tree.root().first_named_child() == nullptr) {
    return {ParseStatus::unparsable, kNoCode};
  }
  if (tree.damage == 0) return lowered;

  lowered.status = ParseStatus::recovered;
  lowered.reason = "syntax error";
  if (tree.first_error_line > 0)
    lowered.reason += fmt::format(" at line {}", tree.first_error_line);
  if (!tree.only_declares && std::ranges::none_of(tree.root().subtree(), language.proves_code)) {
    return {ParseStatus::unparsable,
            fmt::format("{}, and no {} parses", lowered.reason, language.proof_of_code)};
  }
  lowered.reason += describe_losses(tree.lost);
  return lowered;
}

Lowered lower(std::string_view source, const GraphOptions& options, size_t max_nodes) {
  Lowered lowered = parse_source(source, options, max_nodes);
  if (lowered.tree.nodes.empty()) return lowered;
  lowered.functions =
      front_end(options.language).lower(lowered.tree.root(), options.semantic != Semantic::none);
  return lowered;
}

std::vector<ssa::Function> lower_to_ssa(std::string_view source, Lowered& lowered,
                                        const GraphOptions& options) {
  const FrontEnd& language = front_end(options.language);
  if (language.semantic_source == SemanticSource::none) {
    throw Uncompilable(fmt::format("{} has no semantic graphs", language.title));
  }
  if (language.semantic_source == SemanticSource::ir) {
    if (source.starts_with(kByteOrderMark)) source.remove_prefix(kByteOrderMark.size());
    if (!is_bitcode(source) || llvm_version().empty()) return read_llvm(source);
    return read_llvm(options.compiler->disassemble(source));
  }
  if (language.semantic_source == SemanticSource::compiler) {
    if (llvm_version().empty()) return read_llvm(source);  // which says what is missing
    const Compiled compiled =
        options.compiler->compile(lowered.text_with_names_hidden.value_or(*lowered.tree.text),
                                  options.language, options.header_folder);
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
