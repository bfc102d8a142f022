#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "graphs/clone_signature.h"
#include "graphs/graph.h"
#include "graphs/language.h"
#include "graphs/semantic/semantic_graph.h"

namespace magnet {

class Compiler;

// Whether a fragment gets a semantic graph, and whether it is refused if it can have none.
enum class Semantic : uint8_t { none, automatic, required };
inline constexpr std::array<std::string_view, 3> kSemanticNames = {"none", "auto", "required"};

struct GraphOptions {
  Language language = kDefaultLanguage;
  Semantic semantic = Semantic::none;
  const Compiler* compiler = nullptr;   // needed for the semantic graphs of C, C++ and bitcode
  std::string_view header_folder = {};  // where the source's own headers are, if anywhere
  // Fragments past any limit are refused as oversized.
  size_t max_source_bytes = size_t{4} << 20;
  size_t max_ast_nodes = 20'000;
  size_t max_flow_edges = 200'000;  // in each of the other views
  // Merges straight runs of statements into one CFG node.
  bool basic_blocks = false;
  // Takes away what the names of parameters and local variables say, if the front end can.
  bool rename_locals = false;
  // Gives neutral names to the functions that the source defines, and to their parameters.
  bool hide_names = false;
};

enum class ParseStatus : uint8_t {
  clean,
  recovered,     // the source has syntax errors; the graphs cover what parses
  unparsable,    // no graphs
  oversized,     // no graphs
  uncompilable,  // no graphs, since the semantic one is required
};

constexpr bool has_graphs(ParseStatus status) {
  return status == ParseStatus::clean || status == ParseStatus::recovered;
}

// One unit of comparison: a bare member or a whole file.
struct ParsedFragment {
  ParseStatus status = ParseStatus::clean;
  std::string reason;  // one line, unless the status is clean
  Views views;
  CloneSignature signature;
  std::string why_no_semantic_graph = {};  // if one was wanted
};

// The AST of all the source, and in each other view the union of its functions' graphs with the
// calls between them linked. LLVM IR has the semantic view alone. Safe to call from many threads at
// once.
ParsedFragment parse_fragment(std::string_view source, const GraphOptions& options = {});

// A call from a node of one function to another function of the same source, or to itself.
struct CallSite {
  std::array<uint32_t, kViewNames.size()> nodes = {};  // by view
  uint32_t callee = 0;                                 // an index into ParsedFunctions::functions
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

// The AST, CFG and DFG of each function apart. The limits on nodes and edges apply to each
// function.
ParsedFunctions parse_functions(std::string_view source, const GraphOptions& options = {});

// The same for the semantic view.
ParsedFunctions parse_semantic_functions(std::string_view source, const GraphOptions& options,
                                         Variant variant);

}  // namespace magnet
