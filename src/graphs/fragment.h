#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "graphs/clone_signature.h"
#include "graphs/graph.h"

namespace magnet {

struct GraphOptions {
  // Fragments past either limit are refused as oversized.
  size_t max_source_bytes = size_t{4} << 20;
  size_t max_ast_nodes = 20'000;
  // Merges straight runs of statements into one CFG node.
  bool basic_blocks = false;
};

enum class ParseStatus : uint8_t {
  clean,
  recovered,   // the source has syntax errors; the graphs cover what parses
  unparsable,  // no graphs
  oversized,   // no graphs
};

// One unit of comparison: a bare member or a whole file.
struct ParsedFragment {
  ParseStatus status = ParseStatus::clean;
  std::string reason;  // one line, unless the status is clean
  Views views;         // each has at least one node, unless there are no graphs
  CloneSignature signature;
};

// Safe to call from many threads at once.
ParsedFragment parse_fragment(std::string_view source, const GraphOptions& options = {});

}  // namespace magnet
