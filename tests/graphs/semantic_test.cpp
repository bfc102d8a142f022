#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/random.h"
#include "graphs/edge_lists.h"
#include "graphs/semantic/compiler.h"
#include "graphs/semantic/llvm_reader.h"
#include "support/temporary_folder.h"

namespace magnet {
namespace {

using Kinds = std::multiset<std::string>;

ParsedFragment with_semantics(const std::string& source, Language language = Language::java,
                              const Compiler* compiler = nullptr) {
  static const Compiler usual({});
  return parse_fragment(source,
                        {language, Semantic::required, compiler != nullptr ? compiler : &usual});
}

Graph semantic(const std::string& source, Language language = Language::java,
               Variant variant = Variant::operations) {
  const ParsedFragment fragment = with_semantics(source, language);
  EXPECT_EQ(fragment.status, ParseStatus::clean) << fragment.reason;
  return as_variant(fragment.views[static_cast<size_t>(View::semantic)], variant);
}

std::vector<std::string> kinds_in_order(const Graph& graph) {
  std::vector<std::string> kinds;
  kinds.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) kinds.push_back(node.kind);
  return kinds;
}

size_t count_kind(const Graph& graph, const std::string& kind) {
  return std::ranges::count(graph.nodes, kind, &Node::kind);
}

// The data edges by their ends' kinds. A constant goes by its value, and an input by its type.
Kinds data_edges(const Graph& graph) {
  const auto word = [&](uint32_t index) {
    const Node& node = graph.nodes[index];
    return node.kind.starts_with("constant") ? node.tokens.at(0)
                                             : node.kind.substr(node.kind.rfind(' ') + 1);
  };
  Kinds found;
  for (const auto [from, to] : graph.edges) {
    if (word(from) != kBlockKind && word(to) != kBlockKind)
      found.insert(word(from) + ">" + word(to));
  }
  return found;
}

Kinds listed(const std::string& list) {
  std::istringstream words(list);
  return {std::istream_iterator<std::string>(words), {}};
}

constexpr const char* kForLoop = R"(int sum(int n) {
  int s = 0;
  for (int i = 1; i < n; i++) { if (i % 3 == 2) s += i; }
  return s; })";
constexpr const char* kWhileLoop = R"(int total(int limit) {
  int k = 1, result = 0;
  while (k < limit) { if (k % 3 == 2) { result = result + k; } k = k + 1; }
  return result; })";

void expect_loops_alike(Language language) {
  const Graph with_for = semantic(kForLoop, language), with_while = semantic(kWhileLoop, language);
  EXPECT_GE(count_kind(with_for, "phi"), 2);
  EXPECT_EQ(kinds_in_order(with_for), kinds_in_order(with_while));
  EXPECT_EQ(with_for.edges, with_while.edges);
}

TEST(JavaSemantics, ForAndWhileGiveTheSameGraph) {
  expect_loops_alike(Language::java);
}

TEST(JavaSemantics, ALoopHasAPhiForEachVariableThatItChanges) {
  const Graph graph = semantic(R"(int f(int n) {
    int s = 0, copy = n;
    while (s < copy) s += 2;
    return s; })");
  EXPECT_EQ(data_edges(graph),
            listed("0>phi add>phi phi>cmp int>cmp cmp>br phi>add 2>add phi>ret"));
  EXPECT_EQ(count_kind(graph, "block"), 4);
}

TEST(JavaSemantics, APostfixOperatorGivesTheOldValue) {
  EXPECT_EQ(data_edges(semantic("int f(int a) { int b = a++; return b * a; }")),
            listed("int>add 1>add int>mul add>mul mul>ret"));
}

TEST(JavaSemantics, AWriteThatMayBeSkippedKeepsTheOldValueToo) {
  EXPECT_EQ(data_edges(semantic("long f(boolean c, long a) { g(c && (a = 5) > 6); return a; }")),
            listed("5>select long>select 5>cmp 6>cmp boolean>and cmp>and and>g() select>ret"));
}

TEST(JavaSemantics, FieldsArraysAndApiCallsAreOperations) {
  EXPECT_EQ(data_edges(semantic(R"(void f(int[] a, File file) {
    a[0] += Math.abs(this.size);
    new Reader(file).close(); })")),
            listed("getfield>Math.abs() array>load 0>load load>add Math.abs()>add array>store "
                   "0>store add>store File>Reader() Reader()>close()"));
}

TEST(JavaSemantics, AHandlerSeesEveryValueOfTheTryBlock) {
  const Kinds found = data_edges(semantic(R"(int f() {
    int x = 1;
    try { g(); x = 2; g(); } catch (Exception e) { return x; }
    return 3; })"));
  for (const char* edge : {"1>phi", "2>phi", "phi>ret"}) EXPECT_EQ(found.count(edge), 1) << edge;
}

TEST(JavaSemantics, AMethodOfTheFileIsMergedInOnce) {
  EXPECT_EQ(data_edges(semantic(R"(long twice(long x) { return x * 2; }
    void f() { use(twice(3)); use(twice(4)); })")),
            listed("long>mul 2>mul mul>ret 3>call 4>call 3>long 4>long ret>call ret>call "
                   "call>use() call>use()"));
}

TEST(JavaSemantics, ArgumentsGoToTheirParametersAndALambdaReturnsToNoCaller) {
  EXPECT_EQ(data_edges(semantic(R"(class A { void m(A a) { a.c(1, 7, 8); }
    long c(long x, int... r) { Op o = () -> { return 3; }; return x; } })")),
            listed("A>call 1>call 7>call 8>call 1>long 7>? 8>? 3>ret long>ret ret>call"));
}

TEST(JavaSemantics, VariantsKnowVariablesByTypeOrByName) {
  const auto variables = [](Variant variant) {
    Kinds found;
    const char* source = "void f(int a) { long b = a * 2; g(b < a); }";
    for (const Node& node : semantic(source, Language::java, variant).nodes) {
      if (node.kind == kVariableKind) found.insert(node.tokens.begin(), node.tokens.end());
    }
    return found;
  };
  EXPECT_EQ(variables(Variant::operations), Kinds());
  EXPECT_EQ(variables(Variant::types), listed("int long boolean ?"));
  EXPECT_EQ(variables(Variant::identifiers), listed("a b tmp tmp"));
}

class LlvmSemantics : public testing::Test {
 protected:
  void SetUp() override {
    if (llvm_version().empty()) GTEST_SKIP() << "this build has no LLVM";
  }
};

TEST_F(LlvmSemantics, ForAndWhileGiveTheSameGraph) {
  expect_loops_alike(Language::c);
}

TEST_F(LlvmSemantics, ReadsTextAndRemovesItsStackSlots) {
  const Graph graph = semantic(R"(define i32 @f(i32 %n) noinline optnone {
      %slot = alloca i32
      store i32 %n, ptr %slot
      %v = load i32, ptr %slot
      %r = call i32 @_ZN4math3absIiEET_S1_(i32 %v)
      %s = mul i32 %r, 7
      ret i32 %s
    }
    declare i32 @_ZN4math3absIiEET_S1_(i32))",
                               Language::llvm);
  EXPECT_EQ(data_edges(graph), listed("i32>math::abs() math::abs()>mul 7>mul mul>ret"));
}

TEST_F(LlvmSemantics, BadIrIsRefusedWithItsReason) {
  const std::string bitcode = Compiler({}).compile("int f() { return 1; }", Language::c).bitcode;
  EXPECT_EQ(with_semantics(bitcode, Language::llvm).status, ParseStatus::clean);
  for (const std::string& bad :
       {bitcode.substr(0, bitcode.size() / 8 * 4), std::string("define f"),
        std::string(
            "define i32 @f() {\n%a = add i32 %a, 1\nret i32 %a }\n!llvm.module.flags = !{!0}\n"
            "!0 = !{i32 2, !\"Debug Info Version\", i32 3}"),
        std::string("define i32 @f() {\n%a = add i32 %a, 1\nret i32 %a }")}) {
    const ParsedFragment fragment = with_semantics(bad, Language::llvm);
    EXPECT_EQ(fragment.status, ParseStatus::uncompilable);
    EXPECT_FALSE(fragment.reason.empty());
  }
}

TEST_F(LlvmSemantics, ContestCodeCompilesAndItsLibraryStaysOutside) {
  const Graph graph = semantic(R"(int y1;
    int own(int a) { if (a) return; }
    void main() { int a[9]; scanf("%d", a); sort(a, a + 9); cout << own(y1); })",
                               Language::cpp);
  for (const char* kind : {"scanf()", "std::sort()", "std::ostream::operator<<()", "call"}) {
    EXPECT_EQ(count_kind(graph, kind), 1) << kind;
  }
  EXPECT_LT(graph.nodes.size(), 40);
}

TEST_F(LlvmSemantics, FunctionsThatNothingCallsHaveGraphs) {
  const Graph graph = semantic(R"(class Solution { int twice(int a) { return a * 2; } };
    static int __next(int a) { return a + 1; })",
                               Language::cpp);
  EXPECT_EQ(count_kind(graph, "mul"), 1);
  EXPECT_EQ(count_kind(graph, "add"), 1);
}

TEST_F(LlvmSemantics, ALoopsVariableEndsWithTheLoop) {
  const char* source = "long f(long i) { for (int i = 0; i < 3; i++) g(); return i; }";
  EXPECT_EQ(data_edges(semantic(source, Language::c)).count("i64>ret"), 1);
}

TEST_F(LlvmSemantics, AWholeProgramMayUseThePreludesNames) {
  const char* source = "#include <stdio.h>\nint count; struct S { int f() { return count++; } };";
  EXPECT_EQ(count_kind(semantic(source, Language::cpp), "add"), 1);
}

TEST_F(LlvmSemantics, APreludeReplacesTheUsualHeaders) {
  const char* source = "int f() { return LIMIT; }";
  const Compiler without({.dialects = {"c99"}, .guesses = false}),
      with({.dialects = {"c99"}, .prelude = "#define LIMIT 3"});
  EXPECT_EQ(with_semantics(source, Language::c, &without).reason,
            "c99: line 1:18: error: use of undeclared identifier 'LIMIT'");
  EXPECT_EQ(with_semantics(source, Language::c, &with).status, ParseStatus::clean);
  const Compiler broken({.prelude = "not C"}), absent({.clang = "/no/such/clang"});
  EXPECT_THROW(with_semantics(source, Language::c, &broken), InputError);
  EXPECT_THROW(with_semantics(source, Language::c, &absent), InputError);
}

TEST_F(LlvmSemantics, NamesWhoseDefinitionWasStrippedBecomeConstants) {
  const Compiler compiler({.dialects = {"gnu89"}});
  const ParsedFragment fragment =
      with_semantics("int a[N]; int f() { return a[N - 1] * PI; }", Language::c, &compiler);
  EXPECT_EQ(fragment.status, ParseStatus::recovered);
  EXPECT_EQ(fragment.reason, "undeclared and compiled as constants: N, PI");
}

TEST_F(LlvmSemantics, DamagedBitcodeIsReadOrRefused) {
  const Compiler compiler({.dialects = {"c99"}, .prelude = ""});
  const std::string bitcode = compiler.compile(kForLoop, Language::c).bitcode;
  EXPECT_EQ(data_edges(semantic(bitcode, Language::llvm)),
            data_edges(semantic(kForLoop, Language::c)));
  Random random(1);
  size_t refused = 0;
  for (int round = 0; round < 40; ++round) {
    std::string damaged = bitcode;
    damaged[4 + random.below(damaged.size() - 4)] = static_cast<char>(random.below(256));
    refused += with_semantics(damaged, Language::llvm).status == ParseStatus::uncompilable ? 1 : 0;
  }
  EXPECT_GT(refused, 0U);
}

TEST_F(LlvmSemantics, ACompilerThatHangsIsEnded) {
  const TemporaryFolder folder;
  const std::string pipe = folder.path() / "never.h";
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  const Compiler impatient({.seconds = 0.2});
  EXPECT_EQ(
      with_semantics("#include \"" + pipe + "\"\nvoid f() {}", Language::c, &impatient).reason,
      "clang took more than 0.2 s");
}

}  // namespace
}  // namespace magnet
