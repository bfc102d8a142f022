#pragma once

// SEED's graph: operations, API calls, constants, inputs and blocks, joined by data and control.

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "graphs/graph.h"

namespace magnet {

namespace ssa {
struct Function;
}

// An edge is control flow if either end is a block, and data flow otherwise.
inline constexpr std::string_view kBlockKind = "block";
// Its tokens are its type and its name. Variables come after all other nodes.
inline constexpr std::string_view kVariableKind = "variable";

// The paper's three variants: with no variables, or with each known by its type or by its name.
enum class Variant : uint8_t { operations, types, identifiers };
inline constexpr std::array<std::string_view, 3> kVariantNames = {"operations", "types",
                                                                  "identifiers"};

// Which of a variable's tokens stands for it.
constexpr size_t token_of(Variant variant) {
  return variant == Variant::types ? 0 : 1;
}

struct SemanticCall {
  uint32_t node;
  uint32_t callee;
};

// All the functions, each once, with their variables and with their calls linked. These throw
// Oversized past `max_edges`.
Graph link_semantic_graph(std::span<const ssa::Function> functions, size_t max_edges);
Graph semantic_graph_of(const ssa::Function& function, size_t max_edges,
                        std::vector<SemanticCall>& calls);

size_t count_variables(const Graph& graph);

// Wires each variable's producer to its consumers. Variables are the nodes from `first_variable`.
std::vector<Edge> bypass_variables(std::span<const Edge> edges, uint32_t first_variable);

Graph as_variant(Graph graph, Variant variant);

}  // namespace magnet
