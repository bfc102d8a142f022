#pragma once

// Flow graphs as sets of words. Each source has at most one statement a line, and starts at line 1,
// so that "2>4" is the edge from line 2 to line 4. A lambda's head ends in L, a switch expression's
// in S, and a for loop's initialiser and update in i and u.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <iterator>
#include <set>
#include <sstream>
#include <string>

#include "graphs/fragment.h"

namespace magnet {

using Edges = std::set<std::string>;

inline Edges edges(const std::string& list) {
  std::istringstream words(list);
  return {std::istream_iterator<std::string>(words), {}};
}

inline std::string name_of(const Graph& graph, uint32_t index) {
  const Node& node = graph.nodes.at(index);
  if (node.line == 0) return node.kind == "entry" ? "in" : "out";
  std::string suffix;
  if (node.kind == "lambda_expression") suffix = "L";
  if (node.kind == "switch_expression") suffix = "S";
  for (const Node& other : graph.nodes) {
    if (other.kind == "for_statement" && other.line == node.line && &other != &node) {
      suffix = &node < &other ? "i" : "u";
    }
  }
  return std::to_string(node.line) + suffix;
}

inline Edges edges_of(View view, const std::string& source, size_t function,
                      const GraphOptions& options) {
  const ParsedFunctions parsed = parse_functions(source, options);
  EXPECT_EQ(parsed.status, ParseStatus::clean) << parsed.reason;
  const Graph& graph = parsed.functions.at(function).views[static_cast<size_t>(view)];
  Edges found;
  for (const Edge& edge : graph.edges) {
    found.insert(name_of(graph, edge.from) + ">" + name_of(graph, edge.to));
  }
  return found;
}

inline Edges cfg(const std::string& source, const GraphOptions& options = {}) {
  return edges_of(View::cfg, source, 0, options);
}

inline Edges dfg(const std::string& source, size_t function = 0) {
  return edges_of(View::dfg, source, function, {});
}

// "5>2" says that line 5 calls the function that starts at line 2.
inline Edges calls(const std::string& source, const GraphOptions& options = {}) {
  const ParsedFunctions parsed = parse_functions(source, options);
  EXPECT_EQ(parsed.status, ParseStatus::clean) << parsed.reason;
  Edges found;
  for (const FunctionGraphs& function : parsed.functions) {
    for (const CallSite& call : function.calls) {
      const Node& node = function.views[static_cast<size_t>(View::cfg)].nodes.at(
          call.nodes[static_cast<size_t>(View::cfg)]);
      found.insert(fmt::format("{}>{}", node.line, parsed.functions.at(call.callee).line));
    }
  }
  return found;
}

}  // namespace magnet
