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
