#include <gtest/gtest.h>

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "graphs/fragment.h"
#include "graphs/generated_method.h"

namespace magnet {
namespace {

constexpr uint64_t kMethods = 300;

using LineEdges = std::set<std::pair<uint32_t, uint32_t>>;

Views views_of(const GeneratedMethod& method) {
  ParsedFragment fragment = parse_fragment(method.source());
  EXPECT_EQ(fragment.status, ParseStatus::clean) << fragment.reason;
  return std::move(fragment.views);
}

LineEdges line_edges(const GeneratedMethod& method, const Views& views, View view) {
  const Graph& graph = views[static_cast<size_t>(view)];
  const auto line_of = [&](uint32_t index) {
    const Node& node = graph.nodes[index];
    if (node.line != 0) return node.line;
    return node.kind == "entry" ? GeneratedMethod::kEntry : method.exit_line();
  };
  LineEdges edges;
  for (const Edge& edge : graph.edges) edges.emplace(line_of(edge.from), line_of(edge.to));
  return edges;
}

// Searches forward from each write until the variable is written again.
LineEdges reads_reached(const GeneratedMethod& method, const LineEdges& control) {
  std::map<uint32_t, std::vector<uint32_t>> successors;
  for (const auto& [from, to] : control) successors[from].push_back(to);
  LineEdges reached;
  for (uint32_t writer = 1; writer < method.exit_line(); ++writer) {
    const std::optional<int> variable = method.line(writer).write;
    std::set<uint32_t> seen;
    for (std::vector pending = successors[writer]; variable && !pending.empty();) {
      const uint32_t line = pending.back();
      pending.pop_back();
      if (!seen.insert(line).second) continue;
      if (method.line(line).reads.contains(*variable)) reached.emplace(writer, line);
      if (method.line(line).write == variable) continue;
      pending.insert(pending.end(), successors[line].begin(), successors[line].end());
    }
  }
  return reached;
}

TEST(Property, RenamingVariablesChangesNoEdge) {
  for (uint64_t seed = 0; seed < kMethods; ++seed) {
    const GeneratedMethod shared(seed, true);
    const GeneratedMethod unique(seed, false);
    ASSERT_NE(shared.source(), unique.source());
    const Views a = views_of(shared);
    const Views b = views_of(unique);
    for (size_t view = 0; view < a.size(); ++view) {
      ASSERT_EQ(a[view].edges, b[view].edges) << shared.source();
    }
  }
}

TEST(Property, ADfgEdgeIsExactlyACfgPathWithNoRedefinition) {
  for (uint64_t seed = 0; seed < kMethods; ++seed) {
    const GeneratedMethod method(seed, true);
    const Views views = views_of(method);
    ASSERT_EQ(line_edges(method, views, View::dfg),
              reads_reached(method, line_edges(method, views, View::cfg)))
        << method.source();
  }
}

// The lines of the nodes that feed `start`, looking through those that only hand a value on.
template <class HandsOn>
std::set<uint32_t> lines_feeding(const Graph& graph, uint32_t start, HandsOn hands_on) {
  std::set<uint32_t> lines, seen;
  for (std::vector pending = {start}; !pending.empty();) {
    const uint32_t node = pending.back();
    pending.pop_back();
    for (const auto [from, to] : graph.edges) {
      if (to != node || graph.nodes[from].kind == kBlockKind || !seen.insert(from).second) continue;
      if (hands_on(from)) {
        pending.push_back(from);
      } else {
        lines.insert(std::max(graph.nodes[from].line, GeneratedMethod::kEntry));
      }
    }
  }
  return lines;
}

TEST(Property, SsaGivesEachCallTheValuesThatReachItInTheDfg) {
  size_t calls = 0;
  for (uint64_t seed = 0; seed < kMethods; ++seed) {
    const GeneratedMethod method(seed, true);
    const Views views = parse_fragment(method.source(), {.semantic = Semantic::required}).views;
    // The SSA form leaves out the statements that cannot be reached.
    std::set<uint32_t> reached = {0};
    for (size_t before = 0; std::exchange(before, reached.size()) < reached.size();) {
      for (const auto [from, to] : views[static_cast<size_t>(View::cfg)].edges) {
        if (reached.contains(from)) reached.insert(to);
      }
    }
    Graph dfg = views[static_cast<size_t>(View::dfg)];
    std::erase_if(dfg.edges, [&](Edge edge) { return !reached.contains(edge.from); });
    const Graph ssa = as_variant(views[static_cast<size_t>(View::semantic)], Variant::operations);
    const auto is_phi = [&](uint32_t node) { return ssa.nodes[node].kind == "phi"; };
    const auto is_copy = [&](uint32_t node) {
      return dfg.nodes[node].kind == "local_variable_declaration";
    };
    for (uint32_t node = 0; node < ssa.nodes.size(); ++node) {
      if (ssa.nodes[node].kind != "use()") continue;
      const auto statement = std::ranges::find(dfg.nodes, ssa.nodes[node].line, &Node::line);
      ASSERT_EQ(lines_feeding(ssa, node, is_phi),
                lines_feeding(dfg, statement - dfg.nodes.begin(), is_copy))
          << "line " << statement->line << " of\n"
          << method.source();
      ++calls;
    }
  }
  EXPECT_GT(calls, kMethods);
}

TEST(Property, EveryExecutionIsAPathOfTheCfg) {
  for (uint64_t seed = 0; seed < kMethods; ++seed) {
    GeneratedMethod method(seed, true);
    const LineEdges control = line_edges(method, views_of(method), View::cfg);
    for (int round = 0; round < 50; ++round) {
      const std::vector<uint32_t> trace = method.run();
      for (size_t at = 1; at < trace.size(); ++at) {
        ASSERT_TRUE(control.contains({trace[at - 1], trace[at]}))
            << trace[at - 1] << " to " << trace[at] << " in\n"
            << method.source();
      }
    }
  }
}

}  // namespace
}  // namespace magnet
