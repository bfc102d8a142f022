#include "graphs/printing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

namespace magnet {
namespace {

using Json = nlohmann::ordered_json;
using Lists = std::vector<std::vector<uint32_t>>;

constexpr size_t kMaxShownTokens = 12;
constexpr size_t kMaxIndent = 40;  // or a long chain of operators would print quadratic space

// A function that has graphs. Its callees are indices among such functions.
struct Shown {
  const FunctionGraphs& function;
  const Graph& graph;
  Lists callees;  // of each node
};

std::vector<Shown> select(std::span<const FunctionGraphs> functions, View view) {
  std::vector<Shown> shown;
  std::vector<uint32_t> position;
  for (const FunctionGraphs& function : functions) {
    position.push_back(shown.size());
    const Graph& graph = function.views[static_cast<size_t>(view)];
    if (function.refusal.empty()) shown.push_back({function, graph, Lists(graph.nodes.size())});
  }
  if (view == View::ast) return shown;
  for (Shown& caller : shown) {
    for (const CallSite& call : caller.function.calls) {
      auto& callees = caller.callees[call.nodes[static_cast<size_t>(view)]];
      if (functions[call.callee].refusal.empty() &&
          std::ranges::find(callees, position[call.callee]) == callees.end()) {
        callees.push_back(position[call.callee]);
      }
    }
  }
  return shown;
}

// On one line, with no control character that a terminal would act on.
std::string printable(std::string_view text) {
  std::string safe;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool is_c1 = byte == 0xc2 && static_cast<unsigned char>(text[at + 1]) < 0xa0;
    if (is_c1) ++at;
    if (is_c1 || byte < 0x20 || byte == 0x7f) {
      safe += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[at]));
    } else {
      safe += text[at];
    }
  }
  return safe;
}

std::string describe(const Node& node) {
  std::string text = printable(node.kind);
  for (const std::string& token :
       std::span(node.tokens).first(std::min(node.tokens.size(), kMaxShownTokens))) {
    text += ' ' + printable(token);
  }
  return node.tokens.size() > kMaxShownTokens ? text + " ..." : text;
}

std::string dot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char symbol : text) {
    if (symbol == '"' || symbol == '\\') quoted += '\\';
    quoted += symbol;
    if (symbol == '&') quoted += "amp;";  // Graphviz reads entities in every label
  }
  return quoted + '"';
}

std::string line_label(const Node& node) {
  return node.line == 0 ? "" : fmt::format("line {}", node.line);
}

void print_tree(std::ostream& out, const Graph& tree) {
  std::vector<size_t> depth(tree.nodes.size());
  for (const Edge& edge : tree.edges) depth[edge.to] = depth[edge.from] + 1;
  for (size_t index = 0; index < tree.nodes.size(); ++index) {
    out << fmt::format("  {:<9} {:{}}{}\n", line_label(tree.nodes[index]), "",
                       2 * std::min(depth[index], kMaxIndent), describe(tree.nodes[index]));
  }
}

void print_flow(std::ostream& out, const Shown& one, std::span<const Shown> all) {
  Lists successors(one.graph.nodes.size());
  for (const Edge& edge : one.graph.edges) successors[edge.from].push_back(edge.to);
  for (size_t index = 0; index < successors.size(); ++index) {
    const Node& node = one.graph.nodes[index];
    out << fmt::format("{:>5}  {:<9} {}", index, line_label(node), describe(node));
    if (!successors[index].empty())
      out << fmt::format("  -> {}", fmt::join(successors[index], " "));
    for (const uint32_t callee : one.callees[index]) {
      const FunctionGraphs& called = all[callee].function;
      out << fmt::format("  (calls {}, line {})", printable(called.name), called.line);
    }
    out << '\n';
  }
}

bool is_control(const Graph& semantic, Edge edge) {
  return semantic.nodes[edge.from].kind == kBlockKind || semantic.nodes[edge.to].kind == kBlockKind;
}

Json to_json(const Shown& one, View view) {
  Json nodes = Json::array();
  for (size_t index = 0; index < one.graph.nodes.size(); ++index) {
    const Node& node = one.graph.nodes[index];
    nodes.push_back({{"kind", node.kind},
                     {"line", node.line == 0 ? Json() : Json(node.line)},
                     {"tokens", node.tokens}});
    if (!one.callees[index].empty()) nodes.back()["calls"] = one.callees[index];
  }
  Json edges = Json::array();
  for (const Edge& edge : one.graph.edges) {
    edges.push_back({edge.from, edge.to});
    if (view == View::semantic) edges.back() += is_control(one.graph, edge) ? "control" : "data";
  }
  return {{"name", one.function.name},
          {"line", one.function.line},
          {"nodes", std::move(nodes)},
          {"edges", std::move(edges)}};
}

}  // namespace

void print_json(std::ostream& out, std::span<const FunctionGraphs> functions, View view) {
  const char* separator = "";
  out << '[';
  for (const Shown& one : select(functions, view)) {
    out << std::exchange(separator, ",\n")
        << to_json(one, view).dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
  }
  out << "]\n";
}

void print_dot(std::ostream& out, std::span<const FunctionGraphs> functions, View view) {
  const std::vector<Shown> shown = select(functions, view);
  std::string calls;  // an edge inside a cluster would draw both its ends into that cluster
  out << "digraph " << kViewNames[static_cast<size_t>(view)] << " {\n  node [shape=box];\n";
  for (size_t number = 0; number < shown.size(); ++number) {
    const auto& [function, graph, callees] = shown[number];
    out << fmt::format("  subgraph cluster_{} {{\n    label={};\n", number,
                       dot_string(printable(function.name)));
    for (size_t index = 0; index < graph.nodes.size(); ++index) {
      const Node& node = graph.nodes[index];
      const std::string line = node.line == 0 ? "" : fmt::format("{}: ", node.line);
      out << fmt::format("    f{}_{} [label={}];\n", number, index,
                         dot_string(line + describe(node)));
      for (const uint32_t callee : callees[index]) {
        calls += fmt::format("  f{}_{} -> f{}_0 [style=dashed];\n", number, index, callee);
      }
    }
    for (const Edge& edge : graph.edges) {
      out << fmt::format("    f{0}_{1} -> f{0}_{2}{3};\n", number, edge.from, edge.to,
                         view == View::semantic && is_control(graph, edge) ? " [color=gray]" : "");
    }
    out << "  }\n";
  }
  out << calls << "}\n";
}

void print_text(std::ostream& out, std::span<const FunctionGraphs> functions, View view) {
  const std::vector<Shown> shown = select(functions, view);
  const char* separator = "";
  for (const Shown& one : shown) {
    out << fmt::format("{}{} (line {}): {} nodes, {} edges\n", std::exchange(separator, "\n"),
                       printable(one.function.name), one.function.line, one.graph.nodes.size(),
                       one.graph.edges.size());
    if (view == View::ast) {
      print_tree(out, one.graph);
    } else {
      print_flow(out, one, shown);
    }
  }
}

}  // namespace magnet
