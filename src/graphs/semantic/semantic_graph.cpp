#include "graphs/semantic/semantic_graph.h"

#include <algorithm>
#include <limits>
#include <map>

#include "graphs/control_flow.h"
#include "graphs/oversized.h"
#include "graphs/semantic/ssa.h"
#include "graphs/syntax_tree.h"

namespace magnet {
namespace {

using Form = ssa::Value::Form;
constexpr uint32_t kNoNode = std::numeric_limits<uint32_t>::max();

// Phis come in the order in which their variables were declared, which means nothing. The order of
// their first uses does not depend on it.
std::vector<ssa::Block> with_phis_in_order(const ssa::Function& function) {
  std::vector<uint32_t> first_use(function.values.size(), kNoNode);
  uint32_t position = 0;
  for (const ssa::Block& block : function.blocks) {
    for (const uint32_t user : block.values) {
      if (function.values[user].form == Form::phi) continue;
      for (const uint32_t operand : function.values[user].operands) {
        first_use[operand] = std::min(first_use[operand], position++);
      }
    }
  }
  std::vector<ssa::Block> blocks = function.blocks;
  for (ssa::Block& block : blocks) {
    const auto end = std::ranges::find_if(
        block.values, [&](uint32_t value) { return function.values[value].form != Form::phi; });
    std::ranges::stable_sort(block.values.begin(), end, {},
                             [&](uint32_t value) { return first_use[value]; });
  }
  return blocks;
}

class Builder {
 public:
  Builder(std::span<const ssa::Function> functions, size_t max_edges)
      : functions_(functions), max_edges_(max_edges) {
    for (const ssa::Function& function : functions) add_nodes(function);
    for (uint32_t index = 0; index < functions.size(); ++index) add_variables(index);
    for (uint32_t index = 0; index < functions.size(); ++index) add_edges(index);
  }

  // A call leads to its callee's entry, arguments to parameters, and returned values back.
  void link_calls() {
    for (uint32_t caller = 0; caller < functions_.size(); ++caller) {
      const Places& here = places_[caller];
      for (const uint32_t call : here.in_order) {
        const ssa::Value& value = functions_[caller].values[call];
        for (const uint32_t callee : value.callees) {
          const Places& there = places_[callee];
          const std::vector<uint32_t>& parameters = functions_[callee].parameters;
          add_edge(here.nodes[call], there.blocks.front());
          if (value.form == Form::constant) continue;  // the function is only named
          for (const uint32_t exit : there.returns) add_edge(exit, here.nodes[call]);
          // The last parameter takes any arguments beyond it.
          for (size_t i = value.first_argument; i < value.operands.size() && !parameters.empty();
               ++i) {
            const size_t place = std::min(i - value.first_argument, parameters.size() - 1);
            add_edge(here.results[value.operands[i]], there.nodes[parameters[place]]);
          }
        }
      }
    }
  }

  std::vector<SemanticCall> calls() const {
    std::vector<SemanticCall> found;
    for (const uint32_t call : places_.front().in_order) {
      for (const uint32_t callee : functions_.front().values[call].callees) {
        found.push_back({places_.front().nodes[call], callee});
      }
    }
    return found;
  }

  Graph finish() {
    if (graph_.nodes.empty()) add_node(std::string(kBlockKind), 0);
    normalise_edges(graph_.edges);
    return std::move(graph_);
  }

 private:
  // Where one function lies in the graph.
  struct Places {
    std::vector<uint32_t> nodes;     // [values]
    std::vector<uint32_t> results;   // [values]: its variable if it has one, or else its node
    std::vector<uint32_t> in_order;  // the values that have nodes
    std::vector<uint32_t> blocks;
    std::vector<uint32_t> returns;
  };

  uint32_t add_node(std::string kind, uint32_t line) {
    graph_.nodes.push_back({std::move(kind), {}, line});
    return graph_.nodes.size() - 1;
  }

  void add_edge(uint32_t from, uint32_t to) {
    if (graph_.edges.size() == max_edges_) throw Oversized(max_edges_, "semantic edges");
    graph_.edges.push_back({from, to});
  }

  void add_nodes(const ssa::Function& function) {
    Places& places = places_.emplace_back();
    places.nodes.assign(function.values.size(), kNoNode);
    std::map<std::pair<std::string_view, std::string_view>, uint32_t> constants;
    const auto place = [&](uint32_t index, uint32_t line) {
      const ssa::Value& value = function.values[index];
      uint32_t& node = places.nodes[index];
      if (node != kNoNode) return;
      if (value.form == Form::constant) {
        const auto [known, is_new] =
            constants.try_emplace({value.type, value.detail}, graph_.nodes.size());
        node = known->second;
        if (!is_new) return;
      }
      node = add_node(as_token(value.form == Form::constant ? "constant " + value.type
                               : value.form == Form::input  ? "input " + value.type
                                                            : value.kind),
                      line);
      if (!value.detail.empty()) graph_.nodes.back().tokens = {as_token(value.detail)};
      places.in_order.push_back(index);
    };

    for (const uint32_t parameter : function.parameters) place(parameter, function.line);
    for (const ssa::Block& block : with_phis_in_order(function)) {
      const auto lined = std::ranges::find_if(
          block.values, [&](uint32_t index) { return function.values[index].line > 0; });
      const uint32_t first_line =
          lined == block.values.end() ? function.line : function.values[*lined].line;
      places.blocks.push_back(add_node(std::string(kBlockKind), first_line));
      for (const uint32_t index : block.values) {
        const ssa::Value& value = function.values[index];
        const uint32_t line = value.line > 0 ? value.line : first_line;
        for (const uint32_t operand : value.operands) {
          if (function.values[operand].form >= Form::constant) place(operand, line);
        }
        place(index, line);
        if (value.returns) {
          places.returns.push_back(places.nodes[index]);
        }
      }
    }
  }

  void add_variables(uint32_t function) {
    Places& places = places_[function];
    places.results = places.nodes;
    for (const uint32_t index : places.in_order) {
      const ssa::Value& value = functions_[function].values[index];
      if (value.type.empty() || value.form == Form::constant) continue;
      const uint32_t producer = places.nodes[index];
      places.results[index] = add_node(std::string(kVariableKind), graph_.nodes[producer].line);
      graph_.nodes.back().tokens = {as_token(value.type),
                                    value.name.empty() ? "tmp" : as_token(value.name)};
      add_edge(producer, places.results[index]);
    }
  }

  void add_edges(uint32_t index) {
    const ssa::Function& function = functions_[index];
    const Places& places = places_[index];
    for (size_t block = 0; block < function.blocks.size(); ++block) {
      for (const uint32_t next : function.blocks[block].successors) {
        add_edge(places.blocks[block], places.blocks[next]);
      }
      for (const uint32_t value : function.blocks[block].values) {
        add_edge(places.blocks[block], places.nodes[value]);
        for (const uint32_t operand : function.values[value].operands) {
          add_edge(places.results[operand], places.nodes[value]);
        }
      }
    }
  }

  std::span<const ssa::Function> functions_;
  size_t max_edges_;
  std::vector<Places> places_;
  Graph graph_;
};

}  // namespace

Graph link_semantic_graph(std::span<const ssa::Function> functions, size_t max_edges) {
  Builder builder(functions, max_edges);
  builder.link_calls();
  return builder.finish();
}

Graph semantic_graph_of(const ssa::Function& function, size_t max_edges,
                        std::vector<SemanticCall>& calls) {
  Builder builder({&function, 1}, max_edges);
  calls = builder.calls();
  return builder.finish();
}

size_t count_variables(const Graph& graph) {
  return std::ranges::count(graph.nodes, kVariableKind, &Node::kind);
}

std::vector<Edge> bypass_variables(std::span<const Edge> edges, uint32_t first_variable) {
  std::vector<uint32_t> producers;
  for (const auto [from, to] : edges) {
    if (to < first_variable) continue;
    producers.resize(std::max<size_t>(producers.size(), to - first_variable + 1));
    producers[to - first_variable] = from;
  }
  std::vector<Edge> direct;
  direct.reserve(edges.size() - producers.size());
  for (const auto [from, to] : edges) {
    if (to >= first_variable) continue;
    direct.push_back({from < first_variable ? from : producers[from - first_variable], to});
  }
  return direct;
}

Graph as_variant(Graph graph, Variant variant) {
  const size_t first_variable = graph.nodes.size() - count_variables(graph);
  if (variant == Variant::operations) {
    graph.nodes.resize(first_variable);
    graph.edges = bypass_variables(graph.edges, first_variable);
    normalise_edges(graph.edges);
  }
  for (Node& variable : std::span(graph.nodes).subspan(first_variable)) {
    variable.tokens = {variable.tokens[token_of(variant)]};
  }
  return graph;
}

}  // namespace magnet
