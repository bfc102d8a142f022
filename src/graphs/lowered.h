#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graphs/fragment.h"
#include "graphs/semantic/ssa.h"
#include "graphs/statements.h"
#include "graphs/syntax_tree.h"

namespace magnet {

inline constexpr const char* kNoCode = "no code";

// Source in the statement form, and how well it parsed. LLVM IR has no tree and no functions.
struct Lowered {
  ParseStatus status = ParseStatus::clean;
  std::string reason = {};
  SyntaxTree tree = {};
  std::vector<Function> functions = {};
  // Renaming must change neither clone types nor twins.
  std::optional<CloneSignature> signature_before_renaming = std::nullopt;
  std::optional<std::string> text_with_names_hidden = std::nullopt;
};

// The first gives the tree alone, and the second the functions too. Both throw Oversized.
Lowered parse_source(std::string_view source, const GraphOptions& options, size_t max_nodes);
Lowered lower(std::string_view source, const GraphOptions& options, size_t max_nodes);

// Throws Oversized and Uncompilable. Code that compiles only by a guess becomes `recovered`.
std::vector<ssa::Function> lower_to_ssa(std::string_view source, Lowered& lowered,
                                        const GraphOptions& options);

}  // namespace magnet
