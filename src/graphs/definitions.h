#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graphs/fragment.h"
#include "graphs/lost_function.h"

namespace magnet {

// A function, method or constructor with a body, cut out of its file.
struct Definition {
  std::string name;
  uint32_t start = 0;  // the file's own lines, from 1 and inclusive
  uint32_t end = 0;
  uint32_t syntax_nodes = 0;
  std::string code;
  CloneSignature signature;
  std::vector<uint32_t> names;  // a hash of each distinct identifier, ascending
};

struct FileDefinitions {
  ParseStatus status = ParseStatus::clean;
  std::string reason;
  std::vector<Definition> found;  // in the order of their starts
  std::vector<LostFunction> lost = {};
};

Definition definition_of(std::string name, const SyntaxNode& node);

struct SyntaxTree;

// Is shown a file's tree while that exists, and the node of each definition that was found. That is
// null for one which is no single stretch of the file.
using TreeVisitor = std::function<void(const SyntaxTree& tree, std::span<const SyntaxNode* const>)>;

// The language must have source text. One that lies within another is listed too.
FileDefinitions find_definitions(std::string_view source, const GraphOptions& options,
                                 const TreeVisitor& visit = {});

}  // namespace magnet
