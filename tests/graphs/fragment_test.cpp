#include "graphs/fragment.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include "base/random.h"
#include "graphs/printing.h"

namespace magnet {
namespace {

using Strings = std::vector<std::string>;

template <class Parsed>
const Graph& graph_of(const Parsed& parsed, View view) {
  return parsed.views[static_cast<size_t>(view)];
}

Strings describe(const Graph& graph) {
  Strings nodes;
  for (const Node& node : graph.nodes) {
    nodes.push_back(fmt::format("{} {}({})", node.line, node.kind, fmt::join(node.tokens, " ")));
  }
  return nodes;
}

Strings statements_of(const std::string& source, ParseStatus status = ParseStatus::clean) {
  const ParsedFragment fragment = parse_fragment(source);
  EXPECT_EQ(fragment.status, status) << fragment.reason;
  return describe(graph_of(fragment, View::cfg));
}

Strings names_of(const std::string& source) {
  const ParsedFunctions parsed = parse_functions(source);
  EXPECT_EQ(parsed.status, ParseStatus::clean) << parsed.reason;
  Strings names;
  for (const FunctionGraphs& function : parsed.functions) {
    names.push_back(fmt::format("{} {}", function.line, function.name));
  }
  return names;
}

std::string repeat(const std::string& text, size_t count) {
  std::string repeated;
  for (size_t index = 0; index < count; ++index) repeated += text;
  return repeated;
}

std::string method(const std::string& body) {
  return "void f(int x) {" + body + "}";
}

std::string refusal_of(const std::string& source, const GraphOptions& options = {}) {
  const ParsedFragment fragment = parse_fragment(source, options);
  EXPECT_EQ(fragment.status, ParseStatus::oversized);
  EXPECT_TRUE(graph_of(fragment, View::ast).nodes.empty());
  return fragment.reason;
}

TEST(Ast, HasNamedNodesWithTheirTokensAndNoComments) {
  const ParsedFragment fragment =
      parse_fragment("static int f() { // why\n return -a + \"b\\n\"; }");
  const Graph& ast = graph_of(fragment, View::ast);
  EXPECT_EQ(describe(ast),
            (Strings{"1 program()", "1 method_declaration()", "1 modifiers(static)",
                     "1 integral_type(int)", "1 identifier(f)", "1 formal_parameters()",
                     "1 block()", "2 return_statement()", "2 binary_expression(+)",
                     "2 unary_expression(-)", "2 identifier(a)", "2 string_literal(\"b\\n\")"}));
  std::vector<uint32_t> parents;
  for (const Edge& edge : ast.edges) {
    EXPECT_EQ(edge.to, parents.size() + 1);
    parents.push_back(edge.from);
  }
  EXPECT_EQ(parents, (std::vector<uint32_t>{0, 1, 1, 1, 1, 1, 6, 7, 8, 9, 8}));
}

TEST(Fragment, AStatementHasItsOwnTokensAlone) {
  EXPECT_EQ(
      statements_of(method("if (x > 1) run(2, () -> stop(3));")),
      (Strings{"0 entry(void f int x)", "1 if_statement(x > 1)", "1 lambda_expression()",
               "1 expression_statement(stop 3)", "1 expression_statement(run 2)", "0 exit()"}));
}

TEST(Fragment, OnlyAPatternLosesItsQualifier) {
  EXPECT_EQ(statements_of(method("switch (x) { case 1 << 2 -> a.b(); case 1 << 3 -> c.d(); }"
                                 "if (o instanceof S.T(var y) == e.f(\"case G.H(\")) return;")),
            (Strings{"0 entry(void f int x)", "1 switch_statement(x 1 << 2 1 << 3)",
                     "1 expression_statement(a b)", "1 expression_statement(c d)",
                     "1 if_statement(o instanceof T var y == e f \"case G.H(\")",
                     "1 return_statement()", "0 exit()"}));
}

TEST(Fragment, CallsLinkItsFunctions) {
  // Nodes: 0 entry, 1 the call, 2 exit; 3 entry, 4 the return, 5 exit.
  const ParsedFragment fragment = parse_fragment("void f() { g(1); } int g(int n) { return n; }");
  EXPECT_EQ(graph_of(fragment, View::cfg).edges,
            (std::vector<Edge>{{0, 1}, {1, 2}, {1, 3}, {3, 4}, {4, 5}, {5, 1}}));
  EXPECT_EQ(graph_of(fragment, View::dfg).edges, (std::vector<Edge>{{1, 3}, {3, 4}, {4, 1}}));
}

TEST(Fragment, CallsLinkBasicBlocks) {
  const ParsedFragment fragment =
      parse_fragment("void f() { a(); b(); g(); } void g() {}", {.basic_blocks = true});
  const Graph& cfg = graph_of(fragment, View::cfg);
  EXPECT_EQ(describe(cfg).at(1), "1 basic_block(a b g)");
  EXPECT_EQ(cfg.edges, (std::vector<Edge>{{0, 1}, {1, 2}, {1, 3}, {3, 4}, {4, 1}}));
}

TEST(Fragment, EveryViewHasANodeWithoutAnyFunction) {
  EXPECT_EQ(statements_of("interface Shape { double area(); }"),
            (Strings{"0 entry()", "0 exit()"}));
}

TEST(Source, BareMembersKeepTheirLines) {
  EXPECT_EQ(names_of("\n\npublic <T> T first(List<T> all) { return all.get(0); }"),
            Strings{"3 first"});
  EXPECT_EQ(names_of("\nstatic { load(); }\nBox() {}"), (Strings{"2 <clinit>", "3 Box"}));
  EXPECT_EQ(names_of("int n = 1;\nuse(n);"), Strings{"1 <statements>"});
  EXPECT_EQ(statements_of("\npublic Box(int n) {\nsuper(n);\n} // end"),
            (Strings{"0 entry(public Box int n)", "3 explicit_constructor_invocation(super n)",
                     "0 exit()"}));
}

TEST(Source, ABareConstructorHasNoClassInItsTree) {
  EXPECT_EQ(describe(graph_of(parse_fragment("Box() {}"), View::ast)),
            (Strings{"1 program()", "1 constructor_declaration()", "1 identifier(Box)",
                     "1 formal_parameters()", "1 constructor_body()"}));
}

TEST(Source, EveryBodyOfAFileIsAFunction) {
  EXPECT_EQ(names_of(R"(enum E { A { void inConstant() {} };
      abstract void bodiless();
      int plain = 1;
      Runnable task = () -> run();
      { init(); }
      record R(int n) { R { check(n); } }
      interface I { default void inInterface() { class Local { void inLocal() {} } } } })"),
            (Strings{"1 inConstant", "4 task", "5 <init>", "6 R", "7 inInterface", "7 inLocal"}));
}

TEST(Source, CutOffAnywhereItKeepsItsWholeStatements) {
  const std::string head = "class A {\nint f(int n) {\nint a = n;\nif (a > 0) {\na--;\n";
  const std::string tail =
      "for (int i = 0; i < n; i++) { log(\"}\", '{', /* ) */ new int[] {1}); }"
      " try { run(() -> { go(); }); } finally { do { n--; } while (n > 0); }";
  for (size_t length = 0; length <= tail.size(); ++length) {
    SCOPED_TRACE(tail.substr(0, length));
    Strings found = statements_of(head + tail.substr(0, length), ParseStatus::recovered);
    found.resize(4);
    EXPECT_EQ(found, (Strings{"0 entry(int f int n)", "3 local_variable_declaration(int a n)",
                              "4 if_statement(a > 0)", "5 expression_statement(a --)"}));
  }
}

TEST(Source, ASyntaxErrorIsReportedWithItsLine) {
  const ParsedFragment fragment = parse_fragment("void f() {\na();\nb(1 2);\nc();\n}");
  EXPECT_EQ(fragment.status, ParseStatus::recovered);
  EXPECT_EQ(fragment.reason, "syntax error at line 3");
  EXPECT_EQ(describe(graph_of(fragment, View::cfg)).at(3), "4 expression_statement(c)");
}

TEST(Source, WhatIsNotCodeIsUnparsable) {
  for (const char* source : {"", " \n", "// only a comment", "Dear reader, hello.", "<a>b</a>"}) {
    EXPECT_EQ(parse_fragment(source).status, ParseStatus::unparsable) << source;
  }
  EXPECT_EQ(parse_fragment(std::string("\xff\xfei\0n\0t\0", 8)).reason,
            "it is binary or UTF-16; save it as UTF-8, or pass --encoding");
}

TEST(Source, UnicodeEscapesAreTranslatedFirstAndAddNoLines) {
  EXPECT_EQ(
      statements_of("void f() { c = '\\u005c''; // \\u000a \\uu0061 = '\\u0000';\n"
                    "caf\\u00e9 = \"\\\\u0041\\ud83d\\ude00\"; }"),
      (Strings{"0 entry(void f)", "1 expression_statement(c = '\\'')",
               "1 expression_statement(a = '\\u0000')",
               "2 expression_statement(caf\xc3\xa9 = \"\\\\u0041\\ud83d\\ude00\")", "0 exit()"}));
}

TEST(Source, LineEndsAndMarksChangeNothing) {
  const auto saved = [](const char* end) {
    return fmt::format("Box() {{ // a{0}a();{0}{0}b(\"\"\"{0}text\"\"\");{0}}}{0}", end);
  };
  const Strings clean = statements_of(saved("\n"));
  EXPECT_EQ(statements_of(saved("\r\n")), clean);
  EXPECT_EQ(statements_of(saved("\r")), clean);
  EXPECT_EQ(statements_of("\xef\xbb\xbf" + saved("\n") + "\x1a"), clean);
  EXPECT_EQ(statements_of(saved("\n") + std::string("// \0 padding", 12)), clean);
}

TEST(Source, BytesThatAreNotUtf8BecomeUnderscores) {
  EXPECT_EQ(statements_of("void f() { /* \xe9 */ h\xf6he = \"caf\xe9\"; }").at(1),
            "1 expression_statement(h_he = \"caf_\")");
}

TEST(Source, ALongTokenIsCutBetweenCharacters) {
  EXPECT_EQ(statements_of(method("s = \"" + repeat("\xc3\xa9", 500) + "\";")).at(1),
            "1 expression_statement(s = \"" + repeat("\xc3\xa9", 63) + ")");
}

TEST(Source, DamagedSourceGivesWellFormedGraphsOrNone) {
  const std::string source = R"(class A<T> extends B { int[] v = {1}; A(int... n) { super(n); }
    record R(int a) { R { assert a > 0; } }
    int f(Object o) { l: for (int i = 0; i < 2; i++) { try (var r = new R(i) { void g() {} }) {
      if (o instanceof R(int a) && a > 0) continue l; else v[i] += switch (o) {
        case String s when s != "\u00e9" -> { yield 1; } default -> throw new E(); };
      } catch (E | F e) { do { this.v = m(x -> x, A::new); break; } while (true); }
      finally { synchronized (o) { for (int k : v) return (int) k; } } } } })";
  ASSERT_EQ(parse_fragment(source).status, ParseStatus::clean);
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    std::string damaged = source;
    for (uint64_t edits = 1 + random.below(3); edits > 0; --edits) {
      const std::string piece = random.below(4) == 0
                                    ? std::string(1, static_cast<char>(random.below(256)))
                                    : source.substr(random.below(source.size()), random.below(9));
      damaged.replace(random.below(damaged.size()), random.below(12), piece);
    }
    SCOPED_TRACE(damaged);
    const ParsedFragment fragment =
        parse_fragment(damaged, {.semantic = Semantic::required, .basic_blocks = round % 2 == 0});
    for (const Graph& graph : fragment.views) {
      EXPECT_EQ(graph.nodes.empty(), fragment.status == ParseStatus::unparsable);
      for (const Edge& edge : graph.edges)
        ASSERT_LT(std::max(edge.from, edge.to), graph.nodes.size());
    }
    std::ostringstream printed;
    print_json(printed, parse_functions(damaged).functions, View::ast);
    EXPECT_TRUE(nlohmann::json::accept(printed.str()));
  }
}

TEST(Limits, RefuseByName) {
  EXPECT_EQ(refusal_of(method("x = " + repeat("x + ", 30'000) + "1;")),
            "more than 20000 syntax nodes");
  EXPECT_EQ(refusal_of(method("int[] a = {" + repeat("1,", 55'000) + "};")),
            "more than 20000 syntax nodes");
  EXPECT_EQ(refusal_of(method("x++;"), {.max_source_bytes = 10}), "more than 10 bytes");
  EXPECT_EQ(refusal_of(method(repeat("if (x > 0) x++;", 1000))), "more than 200000 DFG edges");
  EXPECT_EQ(refusal_of(method("try {" + repeat("f();", 700) + "}" + repeat("catch (E e) {}", 700))),
            "more than 200000 CFG edges");
  EXPECT_EQ(refusal_of(method(repeat("/* ", 10'000))), "more than 64 passes of the parser");
}

TEST(Limits, TheNodeLimitIsExact) {
  const size_t nodes = graph_of(parse_fragment(method("x++;")), View::ast).nodes.size();
  EXPECT_EQ(parse_fragment(method("x++;"), {.max_ast_nodes = nodes}).status, ParseStatus::clean);
  EXPECT_EQ(parse_fragment(method("x++;"), {.max_ast_nodes = nodes - 1}).status,
            ParseStatus::oversized);
}

TEST(Limits, DeepNestingIsRefusedBeforeItFillsTheStack) {
  for (const std::string& body :
       {repeat("{", 3000) + repeat("}", 3000), "f(" + repeat("a -> ", 3000) + "1);",
        repeat("if (b) ", 3000) + ";", repeat("l: ", 3000) + ";",
        repeat("class C {", 3000) + repeat("}", 3000),
        "x = " + repeat("switch (x) { default -> ", 1000) + "1;" + repeat("};", 1000)}) {
    EXPECT_EQ(refusal_of(method(body)), "more than 200 levels of nesting") << body.substr(0, 20);
  }
}

TEST(Limits, AStatementAndItsBracesAreOneLevel) {
  const auto nested = [](size_t levels) {
    return method(repeat("if (b) {", levels - 1) + "x++;" + repeat("}", levels - 1));
  };
  EXPECT_EQ(parse_fragment(nested(200)).status, ParseStatus::clean);
  EXPECT_EQ(refusal_of(nested(201)), "more than 200 levels of nesting");
}

TEST(Limits, LongChainsAreNotNesting) {
  for (const std::string& body :
       {"x = " + repeat("x + ", 30'000) + "1;", "x" + repeat(".f()", 10'000) + ";",
        "x = " + repeat("(", 10'000) + "x" + repeat(")", 10'000) + ";",
        repeat("if (x == 1) x++; else ", 2000) + ";"}) {
    const ParsedFragment fragment = parse_fragment(method(body), {.max_ast_nodes = 100'000});
    EXPECT_EQ(fragment.status, ParseStatus::clean) << body.substr(0, 20) << fragment.reason;
  }
}

TEST(Renaming, ChangesEveryKindOfLocalAndNoMethodOrEdge) {
  constexpr std::string_view kCode = R"(int size(int {0}, String... {1}) {{
    for (var {2} : {1}) size: while (v1) {{ {0} += {2}.size(); break size; }}
    try (var {3} = open()) {{ run({4} -> {4} + {0}, ({5}, {6}) -> {5}::b); }}
    catch (Error {7}) {{ if ({7} instanceof Odd {8}) return {8}.code; }}
    int {9} = this.local + System.size;
    return {9} + each;
  }})";
  const ParsedFragment renamed = parse_fragment(
      fmt::format(kCode, "size", "rest", "each", "file", "x", "a", "b", "e", "odd", "local"),
      {.rename_locals = true});
  const ParsedFragment expected = parse_fragment(
      fmt::format(kCode, "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11"));
  ASSERT_EQ(renamed.status, ParseStatus::clean);
  EXPECT_NE(renamed.signature.exact_hash, expected.signature.exact_hash);
  for (const View view : {View::ast, View::cfg, View::dfg}) {
    EXPECT_EQ(describe(graph_of(renamed, view)), describe(graph_of(expected, view)));
    EXPECT_EQ(graph_of(renamed, view).edges, graph_of(expected, view).edges);
  }
}

}  // namespace
}  // namespace magnet
