#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "base/random.h"
#include "graphs/definitions.h"

namespace magnet {
namespace {

using Names = std::vector<std::string>;

const GraphOptions kAsPython{.language = Language::python};

constexpr std::string_view kPythonModule = R"py("""A module."""
import os

class Shape:
    @property
    async def area(self):
        def unit(): return 1
        return """two
lines"""
        # a remark

    def stub(self):
        """Only
        words."""

if os.name:
    sizes = [s * 2 for s in f"{os.sep!r:>3}" if s]
def last(*a, key=lambda x: x): yield from a
print(sizes)
)py";

// Each as "name first-last".
Names python_functions(std::string_view source, ParseStatus status = ParseStatus::clean) {
  const FileDefinitions definitions = find_definitions(source, kAsPython);
  EXPECT_EQ(definitions.status, status) << definitions.reason;
  Names names;
  for (const Definition& one : definitions.found) {
    names.push_back(fmt::format("{} {}-{}", one.name, one.start, one.end));
  }
  return names;
}

CloneType python_type(std::string_view a, std::string_view b) {
  return classify_clone(parse_fragment(a, kAsPython).signature,
                        parse_fragment(b, kAsPython).signature);
}

std::string times(std::string_view text, size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST(PythonSource, FunctionsHaveTheLinesThatPythonGivesThem) {
  const Names expected = {"area 6-9", "unit 7-7", "stub 12-14", "<module> 16-19", "last 18-18"};
  EXPECT_EQ(python_functions(kPythonModule), expected);
  std::string saved = "\xef\xbb\xbf";
  for (const char letter : kPythonModule) saved += letter == '\n' ? "\r\n" : std::string(1, letter);
  EXPECT_EQ(python_functions(saved), expected);
}

TEST(PythonSource, WhatIsCutOutParsesAsItDidInItsFile) {
  for (const Definition& one : find_definitions(kPythonModule, kAsPython).found) {
    const ParsedFragment alone = parse_fragment(one.code, kAsPython);
    EXPECT_EQ(alone.status, ParseStatus::clean) << one.code;
    EXPECT_EQ(alone.signature.exact_hash, one.signature.exact_hash) << one.code;
  }
}

TEST(PythonSource, ATopLevelCountsOnlyIfItDoesSomething) {
  EXPECT_EQ(python_functions("import a\nX = 1\ndef f(): pass"), Names{"f 3-3"});
  EXPECT_EQ(parse_functions("import a\nclass A:\n def f(self): pass", kAsPython).functions.size(),
            1U);
  EXPECT_EQ(python_functions("# nothing\n'''at all'''\n"), Names{});
}

TEST(PythonSource, LayoutsThatTheGrammarLacksAreClean) {
  EXPECT_EQ(
      python_functions("class A:\n  def f():\n    (a.  # b\nc)\n    (d +\n e)\n  def g(): pass"),
      (Names{"f 2-6", "g 7-7"}));
  EXPECT_EQ(python_functions("    def f(self):\n        pass\n    def g(self):\n        pass"),
            (Names{"f 1-2", "g 3-4"}));
}

TEST(PythonSource, ABrokenStatementCostsOnlyItself) {
  for (const char* broken : {"x = g(1,", "x = 'open", "x = 1)"}) {
    const std::string source = fmt::format("def f():\n  {}\n  return 1\ndef g():\n  pass", broken);
    EXPECT_EQ(python_functions(source, ParseStatus::recovered), (Names{"f 1-3", "g 4-5"}));
    EXPECT_EQ(parse_fragment(source, kAsPython).reason, "syntax error at line 2");
  }
  EXPECT_EQ(python_functions("def f():\n  a = 1\n  for x in", ParseStatus::recovered).size(), 1U);
  EXPECT_EQ(parse_fragment("This is prose, and no code.", kAsPython).status,
            ParseStatus::unparsable);
}

TEST(PythonSource, AFunctionWithABrokenHeadIsCountedAsLost) {
  for (const char* head : {"def b(:", "def b()", "async  def b(x, 'y):"}) {
    const FileDefinitions definitions = find_definitions(
        fmt::format(
            "def a():\n  default = '''\ndef text():'''\n{}\n  return 2\nasync def c():\n  pass",
            head),
        kAsPython);
    EXPECT_EQ(definitions.found.size(), 2U) << head;
    EXPECT_TRUE(definitions.reason.ends_with("; 1 function(s) lost: b at line 4"))
        << head << definitions.reason;
  }
}

TEST(PythonSource, CloneTypesSeeBlocksButNotTheirLayout) {
  const char* original = "def f(a):\n    if a:\n        g(1)\n        h('x')\n    return a";
  EXPECT_EQ(
      python_type(original, "def f(a):\n\t'Doc.'\n\tif a: g(1); h('x')  # c\n\treturn \\\n a"),
      CloneType::t1);
  EXPECT_EQ(python_type(original, "def k(b):\n  if b:\n    p(2.5)\n    q(None)\n  return b"),
            CloneType::t2);
  EXPECT_EQ(python_type(original, "def f(a):\n  if a:\n    g(1)\n  h('x')\n  return a"),
            CloneType::vst3);
  EXPECT_EQ(
      python_type(original, "def f(a):\n  if a:\n    g(1)\n    a += 1\n    h('x')\n  return a"),
      CloneType::st3);
  EXPECT_EQ(python_type(original, "def f(a):\n  return [x for x in a]"), CloneType::t4);
  EXPECT_EQ(python_type("f'{a:.2f}'", "f'{a:.3f}'"), CloneType::t2);
}

TEST(PythonSource, RenamingChangesVariablesAndNoEdge) {
  const char* source = "import os\ndef f(self, n):\n  os.n = [k for k in g(n=n)]\n  return k, self";
  GraphOptions options = kAsPython;
  options.rename_locals = true;
  const ParsedFragment renamed = parse_fragment(source, options);
  Names names;
  for (const Node& node : renamed.views[static_cast<size_t>(View::ast)].nodes) {
    if (node.kind == "identifier") names.push_back(node.tokens.at(0));
  }
  EXPECT_EQ(fmt::to_string(fmt::join(names, " ")), "os f self v1 os n v2 v2 g n v1 k self");
  EXPECT_EQ(renamed.views[static_cast<size_t>(View::dfg)].edges,
            parse_fragment(source, kAsPython).views[static_cast<size_t>(View::dfg)].edges);
}

TEST(PythonSource, DeepNestingIsRefusedAndLongChainsAreNot) {
  const GraphOptions roomy{.language = Language::python, .max_ast_nodes = 200'000};
  for (const std::string& source :
       {times("lambda: ", 1000) + "1", times("[", 1000) + "1" + times(" for a in b]", 1000),
        "[1" + times(" for a in b", 1000) + "]"}) {
    EXPECT_EQ(parse_fragment(source, roomy).reason, "more than 200 levels of nesting");
  }
  for (const std::string& source :
       {times("x + ", 30'000) + "1", "x" + times(".f()[0]", 5000), times("a = ", 5000) + "1",
        times("(", 5000) + "x" + times(")", 5000),
        "if a: pass\n" + times("elif a: pass\n", 2000)}) {
    EXPECT_EQ(parse_fragment(source, roomy).status, ParseStatus::clean) << source.substr(0, 20);
  }
}

TEST(PythonSource, MangledSourceGetsWellFormedGraphsOrNone) {
  const std::string whole = std::string(kPythonModule) +
                            "try:\n  del a[0], b.c\nexcept* E as e:\n  raise\nelse:\n  assert a\n"
                            "match a:\n  case B(c=[d, *e]) as f if f:\n    with a as b: break\n";
  GraphOptions options = kAsPython;
  Random random(1);
  for (int round = 0; round < 1500; ++round) {
    std::string source = whole;
    for (int edit = 0; edit < 3; ++edit) {
      source.replace(random.below(source.size()), random.below(12), whole,
                     random.below(whole.size()), random.below(12));
    }
    options.rename_locals = round % 2 == 1;
    for (const Graph& graph : parse_fragment(source, options).views) {
      for (const auto [from, to] : graph.edges) {
        ASSERT_LT(std::max(from, to), graph.nodes.size()) << source;
      }
    }
    for (const Definition& one : find_definitions(source, kAsPython).found) {
      ASSERT_LE(one.start, one.end) << source;
    }
  }
}

TEST(PythonSource, IsKnownByItsIdioms) {
  EXPECT_EQ(language_by_idioms("def f(a):\n    return a"), Language::python);
  EXPECT_EQ(language_by_idioms("n = int(input())\nprint(n)"), Language::python);
  EXPECT_EQ(language_by_idioms("import a.B;\nvoid f() {\n  print(input());\n}"), Language::java);
}

}  // namespace
}  // namespace magnet
