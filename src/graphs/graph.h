#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace magnet {

enum class View : uint8_t { ast, cfg, dfg, semantic };
inline constexpr std::array<std::string_view, 4> kViewNames = {"ast", "cfg", "dfg", "semantic"};

struct Edge {
  uint32_t from = 0;
  uint32_t to = 0;

  auto operator<=>(const Edge&) const = default;
};

struct Node {
  std::string kind;
  // A syntax node's own text (a name, a literal, an operator), or all those of a statement.
  std::vector<std::string> tokens;
  // The file's own line, from 1. Zero for a function's entry and exit.
  uint32_t line = 0;
};

struct Graph {
  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

// Indexed by View. A view that a fragment lacks has no nodes.
using Views = std::array<Graph, kViewNames.size()>;

}  // namespace magnet
