#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "graphs/clone_signature.h"
#include "graphs/graph.h"

namespace magnet {

struct GraphOptions {
  // Fragments past any limit are refused as oversized.
  size_t max_source_bytes = size_t{4} << 20;
  size_t max_ast_nodes = 20'000;
  size_t max_flow_edges = 200'000;  // in the CFG, and again in the DFG
  // Merges straight runs of statements into one CFG node.
  bool basic_blocks = false;
  // Takes away what the names of parameters and local variables say.
  bool rename_locals = false;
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

// The AST of all the source, and the union of its functions' CFGs and DFGs with the calls between
// them linked. Safe to call from many threads at once.
ParsedFragment parse_fragment(std::string_view source, const GraphOptions& options = {});

// A call from a node of one function to another function of the same source, or to itself.
struct CallSite {
  uint32_t cfg_node = 0;
  uint32_t dfg_node = 0;
  uint32_t callee = 0;  // an index into ParsedFunctions::functions
};

struct FunctionGraphs {
  std::string name;
  uint32_t line = 0;
  std::string refusal;  // the limit that this function is past, if any; it then has no graphs
  Views views;
  std::vector<CallSite> calls;
};

struct ParsedFunctions {
  ParseStatus status = ParseStatus::clean;
  std::string reason;
  std::vector<FunctionGraphs> functions;
};

// The graphs of each function apart. The limits on nodes and edges apply to each function.
ParsedFunctions parse_functions(std::string_view source, const GraphOptions& options = {});

}  // namespace magnet
