// C and C++ with macros, directives and mistakes in them.

#include <fmt/ranges.h>

#include <algorithm>

#include "base/random.h"
#include "graphs/definitions.h"
#include "graphs/edge_lists.h"

namespace magnet {
namespace {

constexpr GraphOptions kAsC{.language = Language::c};
constexpr GraphOptions kAsCpp{.language = Language::cpp};

// "f:1-3 g:4-4". A scan cuts each function out and parses it again, so that is tried too.
std::string functions_in(const std::string& source, const GraphOptions& options = kAsCpp,
                         ParseStatus status = ParseStatus::clean) {
  const FileDefinitions definitions = find_definitions(source, options);
  EXPECT_EQ(definitions.status, status) << definitions.reason;
  EXPECT_TRUE(definitions.lost.empty());
  EXPECT_EQ(parse_functions(source, options).functions.size(), definitions.found.size());
  std::vector<std::string> found;
  for (const Definition& one : definitions.found) {
    found.push_back(fmt::format("{}:{}-{}", one.name, one.start, one.end));
    EXPECT_EQ(find_definitions(one.code, options).found.at(0).name, one.name);
  }
  return fmt::to_string(fmt::join(found, " "));
}

std::string repeated(std::string_view text, size_t times) {
  std::string all;
  for (size_t time = 0; time < times; ++time) all += text;
  return all;
}

TEST(CReading, MacrosAroundAndWithinAClassAreNoFunctions) {
  EXPECT_EQ(functions_in(R"(OPEN_LIBRARY(shapes)
    namespace shapes VISIBLE(default) {
    class SHAPES_API ALIGNED(16) Dial SEALED : public Base<Dial>, Other {
      Q_OBJECT
      Q_PROPERTY(int value READ value WRITE set)
     public:
      SHAPES_INLINE Dial(int start) : value_{start}, Other(1) {}
      NO_COPIES(Dial);
     protected Q_SLOTS:
      void set(int value) { value_ = value; emit moved(value); }
     Q_SIGNALS:
      void moved(int);
     private:
      int value_ GUARDED_BY(lock_);
    } PACKED;
    }
    CLOSE_LIBRARY)"),
            "Dial:7-7 set:10-10");
}

TEST(CReading, MacrosInAHeadLeaveTheNameAndTheFirstLine) {
  EXPECT_EQ(functions_in(R"(DLL_EXPORT HANDLE WINAPI open_it(IN const char __user *name UNUSED) {}
    RESULT(int)
    count(void) REQUIRES(lock) NOTHROW {}
    static void __printf(1, 2) say(const char *format, ...) __releases(lock) {}
    weak_alias(say, tell)

    CONSTEXPR_20
    std::size_t Box<T>::
    size() const NOEXCEPT_IF(true) { return 1; }
    int old PROTO((int a)) { return a; }
    int PREFIXED(add)(int a) { return a; }
    T (max)(T a) { return a; }
    void (*handler_of(int signal))(int) { return 0; })"),
            "open_it:1-1 count:2-3 say:4-4 Box<T>::size:7-9 old:10-10 PREFIXED(add):11-11 "
            "max:12-12 handler_of:13-13");
}

TEST(CReading, ParametersAmongMacrosAreStillVariables) {
  EXPECT_EQ(edges_of(View::dfg, R"(API int f(int n UNUSED, OUT char __user *p) NOTHROW {
    STACK_OF(item) *all = get(n);
    ALIGNED(8) int m = 2;
    return use(all, m, p);
  })",
                     0, kAsC),
            edges("in>2 in>4 2>4 3>4"));
}

TEST(CReading, BracesInAHeadAreNotItsBody) {
  EXPECT_EQ(functions_in(R"(template <class T, bool Small = N < 3> requires requires(T t) { t.x; }
    struct Box : Base {
      Box(Size size = {}) : Base{size},
                            items_{1, 2} {
      }
      explicit operator bool() const requires requires { ok(); } {
        return true; }
      friend bool operator<(Box, Box) { return false; }
      Box(int) try : items_(1) {
      } catch (...) {
      }
    };
    int table[] = {1, 2}, other{3};
    auto twice = [](int x) { return 2 * x; };)"),
            "Box:3-5 operator bool:6-7 operator<:8-8 Box:9-11");
}

TEST(CReading, ATestCaseIsAFunctionWithItsMacrosName) {
  const std::string source = R"(TEST(Suite, Adds) { EXPECT_THROW(int x = f(), Error); }
    TEST_CASE("adds", "[fast]") {
      SECTION("twice") { CHECK_OP(a, <, b); }
    }
    SYSCALL_DEFINE2(kill, pid_t, pid, char __user *, name) { return va_arg(list, char *); }
    INSTANTIATE(Suite, Values(1), [](const Info& info) { return info.name; });)";
  for (const GraphOptions& options : {kAsC, kAsCpp}) {
    EXPECT_EQ(functions_in(source, options), "TEST:1-1 TEST_CASE:2-4 SYSCALL_DEFINE2:5-5");
  }
}

TEST(CReading, AMacroBeforeABlockIsALoopThatSetsItsFirstArgument) {
  const std::string source = R"(int f(struct tree *tree) {
    struct leaf *leaf = 0;
    WALK(leaf, tree) {
      if (leaf->dry)
        continue;
      if (full())
        break;
      pick();
    }
    return 0;
  })";
  for (const GraphOptions& options : {kAsC, kAsCpp}) {
    EXPECT_EQ(cfg(source, options), edges("in>2 2>3 3>4 3>10 4>5 4>6 5>3 6>7 6>8 7>10 8>3 10>out"));
    EXPECT_EQ(edges_of(View::dfg, source, 0, options), edges("in>3 2>3 3>3 2>4 3>4"));
  }
}

TEST(CReading, AMacroWithNoBracesIsALoopByItsDefinitionItsNameOrItsIndent) {
  EXPECT_EQ(cfg(R"(#define UPTO(i, n) for (int i = 0; i < n; i++)
    void f() {
      UPTO(i, 3)
      a();
      for_each_cpu(c)
      b();
      VISIT(node)
        c();
      IGNORE(x)
      d();
      LEAVE_SECTION
    })",
                kAsCpp),
            edges("in>3 3>4 4>3 3>5 5>6 6>5 5>7 7>8 8>7 7>9 9>10 10>11 11>out"));
}

TEST(CReading, ALoopMacroMayDeclareItsVariable) {
  EXPECT_EQ(edges_of(View::dfg, R"(void f(List names, int name) {
    foreach (const Text& name, names)
      show(name);
  })",
                     0, kAsCpp),
            edges("in>2 2>3"));
}

TEST(CReading, MacrosMayStandForBranchesHandlersAndBraces) {
  EXPECT_EQ(cfg(R"(void f() {
    IF_DEBUG(2) {
      a(); }
    LIB_TRY {
      b();
    } LIB_CATCH(...) {
      c(); }
  })",
                kAsCpp),
            edges("in>2 2>3 2>4 3>4 4>5 4>6 5>6 5>out 6>7 7>out"));
  EXPECT_EQ(find_definitions("#define BEGIN {\n#define END }\nint f()\nBEGIN return 1;\nEND", kAsC)
                .found.at(0)
                .end,
            5);
}

TEST(CReading, ADirectiveMayStandWithinAChainOfElses) {
  const std::string source = R"(void f(int k) {
    if (k == 1)
      a();
#ifndef TINY
    else if (1) {
      b(); }
#endif
    else
      c();
  })";
  EXPECT_EQ(functions_in(source, kAsC), "f:1-10");
  EXPECT_EQ(cfg(source, kAsC), edges("in>2 2>3 2>5 5>6 5>9 3>out 6>out 9>out"));
}

TEST(CReading, OfBranchesThatSplitAHeadOrABraceOneIsRead) {
  EXPECT_EQ(functions_in(R"(#ifdef WIDE
    long f(long a) {
#else
    int narrow_only(void) { return 0; }
    int f(int a) {
#endif
#ifdef CHECKED
      if (a > 0) {
#endif
#if !defined(CHECKED)
      {
#endif
        a = g(a,
#if FAST
              1
#else
              2
#endif
        );
      }
    }
    int last(void) { return 1; })",
                         kAsC),
            "f:2-21 narrow_only:4-4 last:22-22");
}

TEST(CReading, DeadBranchesAreNotRead) {
  EXPECT_EQ(functions_in(R"(#if 0
    It's prose, with a " and a {
#if A
    int nested() {}
#endif
#elif B
    int b() {}
#else
    int c() {}
#endif
#if 1
    int d() {}
#else
    int dead() {}
#endif)"),
            "b:7-7 c:9-9 d:12-12");
  EXPECT_EQ(cfg("void f() {\n#if 0\n a();\n#else\n b();\n#endif\n}", kAsC), edges("in>5 5>out"));
}

TEST(CReading, OldStyleDefinitionsHaveAnyTypeOrNone) {
  const std::string source = R"(int unrelated(a);
    static struct node **
    find(key, in)
      register char *key;
      TABLE in;
    { return in[key]; }
    main(count) int count; { return count; }
#if ANSI
    int both(int a)
#else
    int both(a) int a;
#endif
    { return a; }
    static int and() { return 1; })";
  for (const GraphOptions& options : {kAsC, kAsCpp}) {
    EXPECT_EQ(functions_in(source, options), "find:2-6 main:7-7 both:9-13 and:14-14");
    EXPECT_EQ(edges_of(View::dfg, source, 0, options), edges("in>6"));
  }
}

TEST(CReading, SplicesChangeNoTokenAndNoLine) {
  const std::string spliced =
      "int to\\\ntal(int n) {\n  n +\\ \r\n= 1; // c \\\n n = 0;\n ret\\\n\\\nurn n; }";
  EXPECT_EQ(functions_in(spliced, kAsC), "total:1-8");
  EXPECT_EQ(cfg(spliced, kAsC), edges("in>3 3>6 6>out"));
  EXPECT_EQ(
      classify_clone(parse_fragment(spliced, kAsC).signature,
                     parse_fragment("int total(int n) { n += 1; return n; }", kAsC).signature),
      CloneType::t1);
}

TEST(CReading, BracesInLiteralsCommentsAndMacrosCountForNothing) {
  EXPECT_EQ(functions_in(R"~(#define MAKE(name) int name() { /* } */ \
      return 1'000; }
    const char* a() { return R"x(})" {)x"; }
    char b() { return '}'; }  // {)~"),
            "a:3-3 b:4-4");
}

TEST(CReading, CudaKernelsAreFunctionsAndTheirLaunchesCalls) {
  EXPECT_EQ(language_of("a.cu"), Language::cpp);
  EXPECT_EQ(language_of("a.cuh"), Language::cpp);
  const std::string source = R"(template <int N>
    __global__ void __launch_bounds__(N) scale(float* __restrict__ x) {
      extern __shared__ float tile[];
#pragma unroll
      for (int i = 0; i < N; ++i) x[i] = tile[i]; }
    __host__ void run(float* x) {
      dim3 grid(4);
      scale<8><<<grid, 32>>>(x);
      each([=] __device__ (int i) { x[i] = 0; }); })";
  EXPECT_EQ(functions_in(source), "scale:2-5 run:6-9");
  EXPECT_EQ(calls(source, kAsCpp), edges("8>2"));
  EXPECT_TRUE(edges_of(View::dfg, source, 1, kAsCpp).contains("7>8"));
}

TEST(CReading, TheConditionOfAForLoopMayDeclare) {
  const std::string source = R"(int f(int left) {
    for (int i = 0; const Item* left = next(i); ++i)
      use(left);
    return left;
  })";
  EXPECT_EQ(cfg(source, kAsCpp), edges("in>2i 2i>2 2>3 3>2u 2u>2 2>4 4>out"));
  EXPECT_EQ(edges_of(View::dfg, source, 0, kAsCpp), edges("2i>2 2i>2u 2u>2 2u>2u 2>3 in>4"));
}

TEST(CReading, LocalClassesAndFunctionsGivenToMacrosAreFound) {
  EXPECT_EQ(functions_in(R"(void outer() {
      struct Local { int get() const OVERRIDE { return 1; } };
    }
    ON_WINDOWS(int inner() { return 2; })
    )"),
            "outer:1-3 get:2-2 inner:4-4");
}

TEST(CReading, AnErrorInOneFunctionHidesNoOther) {
  for (const std::string mistake : {"if (a) {", "}", "g(a;", "@ ? ] `", "char* s = \"open;"}) {
    const std::string source = fmt::format(
        "int a() {{ return 1; }}\nint b() {{\n  {}\n}}\nint c() {{ return 1; }}", mistake);
    EXPECT_EQ(functions_in(source, kAsCpp, ParseStatus::recovered), "a:1-1 b:2-4 c:5-5") << mistake;
  }
}

TEST(CReading, ABodyWithNoHeadIsCountedAsLost) {
  const FileDefinitions definitions = find_definitions(R"(int kept() { return 1; }
    ENTRY_POINT {
      return 2; }
    int also_kept() { return 3; })",
                                                       kAsC);
  EXPECT_EQ(definitions.status, ParseStatus::recovered);
  EXPECT_EQ(definitions.found.size(), 2);
  ASSERT_EQ(definitions.lost.size(), 1);
  EXPECT_EQ(definitions.lost[0].line, 2);
  EXPECT_EQ(definitions.reason,
            "syntax error at line 2; 1 function(s) lost: one with no name at line 2");
  EXPECT_EQ(count_losses(definitions.reason), 1);
  EXPECT_EQ(count_losses("syntax error at line 2"), 0);
}

TEST(CReading, WhatDefeatsTheParserIsLostAlone) {
  const std::string hostile = repeated("T<a>::", 600);
  const FileDefinitions definitions = find_definitions(
      fmt::format("int a() {{}}\nint b() {{ {0} }}\n{0};\nint c() {{}}", hostile), kAsCpp);
  ASSERT_EQ(definitions.found.size(), 2);
  EXPECT_EQ(definitions.found[1].name, "c");
  ASSERT_EQ(definitions.lost.size(), 1);
  EXPECT_EQ(definitions.lost[0].name, "b");
  EXPECT_EQ(parse_fragment(hostile, kAsCpp).reason, "more than 64 passes of the parser");
}

TEST(CReading, AHeaderWithNoFunctionsIsNoFailure) {
  for (const char* header :
       {"PUBLIC(int) f(int n) WARN_UNUSED;\nDECLARE_LIST(a, struct b)\n", "MODULE_NAME(\"a\");\n",
        "#pragma once\nint x = @;\n", "X(add, 1)\nX(sub, 2)\n", "0x1, -2,\n3\n",
        "{\"a\", 1},\n{\"b\", 2},\n", "red,\ngreen\n"}) {
    const FileDefinitions definitions = find_definitions(header, kAsCpp);
    EXPECT_EQ(definitions.status, ParseStatus::clean) << header;
    EXPECT_TRUE(definitions.found.empty()) << header;
    const ParsedFunctions parsed = parse_functions(header, kAsCpp);
    EXPECT_TRUE(has_graphs(parsed.status)) << header;
    EXPECT_TRUE(parsed.functions.empty()) << header;
  }
  EXPECT_EQ(find_definitions("Well, no code here", kAsCpp).status, ParseStatus::unparsable);
}

TEST(CReading, BareStatementsAreOneFunction) {
  EXPECT_EQ(cfg("int n = 1;\ncout << n;\nwhile (n)\n--n;", kAsCpp),
            edges("in>1 1>2 2>3 3>4 4>3 3>out"));
}

TEST(CReading, TheBracesOfABodyAreNoLevelOfNesting) {
  for (const Language language : {Language::c, Language::cpp}) {
    for (const char* opening : {"if (a) {", "while (a) {", "if (a) b(); else {", "{"}) {
      const auto status_at = [&](size_t depth) {
        const std::string source =
            "void f() {" + repeated(opening, depth) + "a++;" + repeated("}", depth + 1);
        return parse_fragment(source, {.language = language}).status;
      };
      EXPECT_EQ(status_at(195), ParseStatus::clean) << opening;
      EXPECT_EQ(status_at(205), ParseStatus::oversized) << opening;
    }
  }
}

TEST(CReading, AnyMixOfTokensGivesFunctionsWithinTheFile) {
  const std::vector<std::string_view> pieces = {
      "\n#if A\n", "\n#if 0\n", "\n#else\n", "\n#endif\n", "\n#define B {\n",
      "B",         "{",         "{",         "}",          "}",
      "(",         ")",         "()",        "(a)",        "<",
      ">",         "[",         "]",         ";",          ";",
      ",",         ":",         "::",        "=",          "*",
      "~",         "->",        "<<<",       ">>>",        "\"",
      "\\\n",      "\n",        "\n\n",      "int",        "f",
      "int f() {", "MACRO",     "MACRO(x)",  "class",      "struct s",
      "namespace", "template",  "operator",  "requires",   "try",
      "catch",     "public",    "for",       "if",         "else",
      "case",      "return",    "extern",    "__x__",      "foreach",
      "X_TRY {}",  "X_CATCH"};
  Random random(1);
  for (int round = 0; round < 500; ++round) {
    std::string source;
    for (size_t count = 1 + random.below(30); count > 0; --count) {
      (source += pieces[random.below(pieces.size())]) += ' ';
    }
    const GraphOptions& options = round % 2 == 0 ? kAsC : kAsCpp;
    for (const Definition& one : find_definitions(source, options).found) {
      ASSERT_LE(one.start, one.end) << source;
      ASSERT_LE(one.end, std::ranges::count(source, '\n') + 1) << source;
    }
    for (const Graph& graph : parse_fragment(source, options).views) {
      for (const auto [from, to] : graph.edges) {
        ASSERT_LT(std::max(from, to), graph.nodes.size()) << source;
      }
    }
  }
}

}  // namespace
}  // namespace magnet
