// How the general model reads code.

#include "models/general/joint_graph.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "data/fragment_list.h"

namespace magnet::general {
namespace {

struct Joined {
  Joined(std::string_view source, Language language) {
    list.add(parse_fragment(source, {.language = language, .semantic = Semantic::none}));
    const StoredFragment& fragment = *list.fragments.front();
    graph = join_views(fragment.front(), fragment, std::array{View::cfg, View::dfg},
                       list.strings.strings());
  }

  std::multiset<uint64_t> labels() const {
    std::multiset<uint64_t> all;
    for (const JointGraph::Node& node : graph.nodes) all.insert(node.label);
    return all;
  }

  // With the labels of their ends, so that the order of the nodes does not matter.
  std::multiset<std::tuple<uint64_t, uint64_t, int32_t>> links() const {
    std::multiset<std::tuple<uint64_t, uint64_t, int32_t>> all;
    for (const auto [from, to, type] : graph.links)
      all.emplace(graph.nodes[from].label, graph.nodes[to].label, type);
    return all;
  }

  std::set<std::string> words(bool (*wanted)(const JointGraph::Mention&)) const {
    std::set<std::string> all;
    for (const JointGraph::Mention& mention : graph.mentions) {
      if (wanted(mention)) all.insert(list.strings.strings()[mention.token]);
    }
    return all;
  }

  // The kinds at both ends of each edge of this type.
  std::multiset<std::string> flows(int32_t wanted) const {
    const auto kind = [&](int32_t node) { return list.strings.strings()[graph.nodes[node].kind]; };
    std::multiset<std::string> all;
    for (const auto [from, to, type] : graph.links) {
      if (type == wanted) all.insert(kind(from) + " " + kind(to));
    }
    return all;
  }

  FragmentList list;
  JointGraph graph;
};

bool is_seen(const JointGraph::Mention& mention) {
  return mention.node != kNone;
}

bool is_callee(const JointGraph::Mention& mention) {
  return mention.role == Role::callee;
}

using Words = std::set<std::string>;

TEST(JointGraph, OneFunctionHasTheSameGraphInEveryLanguage) {
  const Joined python(
      "def f(a, n):\n  s = 0\n  while n > 0 and s < 9:\n    s += a[n].size(2)\n  return s\n",
      Language::python);
  const std::string body = "{ int s = 0; while (0 < n && s < 9) s += a[n].size(2); return s; }";
  for (const Joined& other : {Joined("int f(T[] a, int n) " + body, Language::java),
                              Joined("int f(T* a, int n) " + body, Language::cpp)}) {
    EXPECT_EQ(other.labels(), python.labels());
    EXPECT_EQ(other.links(), python.links());
  }
}

TEST(JointGraph, NodesKnowNoNameThatTheFragmentDeclares) {
  const Joined java(
      "long walk(List items) { long total = 1; for (Item one : items) total += one.cost(LIMIT); "
      "return walk(items.tail); }",
      Language::java);
  EXPECT_EQ(java.words(is_seen), (Words{"1", "Item", "LIMIT", "List", "cost", "long", "tail"}));
  const Joined python("def walk(xs, k=1):\n  a, b = xs\n  return [c for c in a if max(b, key=k)]\n",
                      Language::python);
  EXPECT_EQ(python.words(is_seen), (Words{"1", "key", "max"}));
}

TEST(JointGraph, FlowEdgesJoinTheOperationsOfTheirStatements) {
  const Joined code("int f(int n) { int s = 0; for (int i = 0; i < n; i++) g(s, 'c'); return s; }",
                    Language::java);
  using Flows = std::multiset<std::string>;
  EXPECT_EQ(
      code.flows(kControlLink),
      (Flows{"variable_declarator variable_declarator", "variable_declarator binary_expression",
             "binary_expression method_invocation", "method_invocation update_expression",
             "update_expression binary_expression", "binary_expression return_statement"}));
  EXPECT_EQ(code.flows(kDataLink).count("variable_declarator method_invocation"), 1);
  EXPECT_EQ(code.flows(kDataLink).count("variable_declarator return_statement"), 1);
}

TEST(JointGraph, AProgramLosesWhatItNeverNamesButALibraryDoesNot) {
  const std::string toolbox =
      "int used() { return deep(); } int unused() { return lost(); } int deep() { return abs(1); }";
  EXPECT_EQ(Joined(toolbox + " int main() { used(getchar()); }", Language::c).words(is_callee),
            (Words{"abs", "deep", "getchar", "used"}));
  EXPECT_TRUE(Joined(toolbox, Language::c).words(is_callee).contains("lost"));
  EXPECT_EQ(Joined("def a(): b()\ndef c(): d()\na(input())\n", Language::python).words(is_callee),
            (Words{"a", "b", "input"}));
}

TEST(JointGraph, ALibraryKeepsItsFunctionsBesideAMainThatReadsNothing) {
  EXPECT_EQ(Joined("int f() { return getchar(); } int main() { return 0; }", Language::c)
                .words(is_callee),
            Words{"getchar"});
  EXPECT_EQ(Joined("def a(): b()\nprint('loaded')\n", Language::python).words(is_callee),
            (Words{"b", "print"}));
}

}  // namespace
}  // namespace magnet::general
