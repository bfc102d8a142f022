// Graphs worked out from the C and C++ standards.

#include "base/random.h"
#include "graphs/edge_lists.h"

namespace magnet {
namespace {

constexpr GraphOptions kC{.language = Language::c};
constexpr GraphOptions kCpp{.language = Language::cpp};

class BothLanguages : public testing::TestWithParam<Language> {
 protected:
  Edges control(const std::string& source) { return cfg(source, {.language = GetParam()}); }
  Edges data(const std::string& source) {
    return edges_of(View::dfg, source, 0, {.language = GetParam()});
  }
};

INSTANTIATE_TEST_SUITE_P(CFlow, BothLanguages, testing::Values(Language::c, Language::cpp));

TEST_P(BothLanguages, GotoJumpsBothWays) {
  const std::string source = R"(int f(int n) {
    int s = 0;
    again: if (n == 0)
      goto done;
    s += n--;
    goto again;
    done: return s;
  })";
  EXPECT_EQ(control(source), edges("in>2 2>3 3>4 3>5 4>7 5>6 6>3 7>out"));
  EXPECT_EQ(data(source), edges("in>3 in>5 2>5 2>7 5>3 5>5 5>7"));
}

TEST_P(BothLanguages, CasesFallThroughAndMayStandInsideALoop) {
  EXPECT_EQ(control(R"(void f(int n) {
    switch (n % 2) {
      case 0: do { a();
      case 1: b();
      } while (--n > 0);
        break;
      case 2: c();
    }
    d();
  })"),
            edges("in>2 2>3 2>4 2>7 2>9 3>4 4>5 5>3 5>6 6>9 7>9 9>out"));
}

TEST_P(BothLanguages, ContinueInASwitchGoesToTheLoopsUpdate) {
  EXPECT_EQ(control(R"(void f(int n) {
    for (int i = 0; i < n; i++) {
      switch (i) {
        case 1: continue;
        default: break;
      }
      g();
    }
  })"),
            edges("in>2i 2i>2 2>3 2>out 3>4 3>5 4>2u 5>7 7>2u 2u>2"));
}

TEST_P(BothLanguages, AnEndlessLoopIsLeftOnlyByAJump) {
  EXPECT_EQ(control(R"(void f(int n) {
    while (1) {
      if (n)
        break;
      else if (g())
        exit(1);
    }
    h();
  })"),
            edges("in>2 2>3 3>4 3>5 4>8 5>6 5>2 6>out 8>out"));
}

TEST_P(BothLanguages, EitherBranchOfADirectiveMayBeCompiled) {
  const std::string source = R"(int f(void) {
    int x = 0;
#ifdef FAST
    x = 1;
#elif SLOW > 1
    x = 2;
#else
#define UNUSED 1
#endif
    return x;
  })";
  EXPECT_EQ(control(source), edges("in>2 2>3 3>4 3>5 4>10 5>6 5>10 6>10 10>out"));
  EXPECT_EQ(data(source), edges("2>10 4>10 6>10"));
}

TEST_P(BothLanguages, AWriteThroughAPointerMayReachWhatItPointsTo) {
  EXPECT_EQ(data(R"(int f(void) {
    int x = 1;
    int *p = &x;
    *p = 2;
    g(*p);
    return x;
  })"),
            edges("3>4 2>5 3>5 4>5 2>6 4>6"));
}

TEST_P(BothLanguages, CallsWriteWhatTheyAreGivenTheAddressOf) {
  EXPECT_EQ(data(R"(void f(void) {
    int n = 0, m = 0;
    char s[9];
    scanf("%d %s", &n, s);
    change(&m);
    puts(s);
    use(n);
    use(m);
    use(s[0]);
  })"),
            edges("2>5 4>6 4>7 2>8 5>8 4>9"));
}

TEST_P(BothLanguages, MembersAreApartAndInnerNamesHideOuterOnes) {
  EXPECT_EQ(data(R"(int f(struct P *p) {
    p->x = 1;
    p->y = 2;
    { int p = 3;
      g(p); }
    return p->x;
  })"),
            edges("in>2 in>3 in>6 2>6 4>5"));
}

TEST(CFlow, StreamsWriteAndShiftsRead) {
  EXPECT_EQ(edges_of(View::dfg, R"(void f(int a, int b) {
    int& same = b;
    std::cin >> a >> same;
    int c = a >> b;
    cout << c << b;
  })",
                     0, kCpp),
            edges("in>2 3>4 3>5 4>5"));
}

TEST(CFlow, StreamsRowsAndDeducedPointersAreKnownByTheirDeclarations) {
  EXPECT_EQ(edges_of(View::dfg, R"(struct P { int read() {
    int a, b, c, m[2][2];
    std::ifstream file(path);
    file >> a;
    in >> b;
    fill(m[0]);
    auto p = &c;
    *p = 2;
    use(m[1][1]);
    return a + b + c + m[0][0]; }
    std::istringstream in; };)",
                     0, kCpp),
            edges("3>4 7>8 6>9 4>10 5>10 6>10 8>10"));
}

TEST(CFlow, AMethodCalledExitEndsNothing) {
  EXPECT_EQ(cfg("void f() {\n o.exit(1);\n g(); }", kCpp), edges("in>2 2>3 3>out"));
}

TEST(CFlow, ExceptionsLambdasAndRangeLoops) {
  const std::string source = R"(int f(std::vector<int> v) {
    try {
      for (auto [k, x] : v)
        throw x;
    } catch (...) {
      auto g = [&](int y) {
        return y; };
    }
    return 0;
  })";
  EXPECT_EQ(cfg(source, kCpp), edges("in>2 2>3 2>5 3>4 3>5 3>9 4>5 5>6L 5>6 6L>7 7>6 6>9 9>out"));
  EXPECT_EQ(edges_of(View::dfg, source, 0, kCpp), edges("in>3 3>4 6L>7"));
}

TEST(CFlow, CallsReachMethodsTemplatesAndDefaultArguments) {
  EXPECT_EQ(calls(R"(namespace n { template <class T> T twice(T x, int k = 2) { return k * x; } }
    struct S { int get() const { return 1; } S(); };
    S::S() : value(n::twice<int>(1)) {}
    int main() { S s;
      return s.get() + get(1); })",
                  kCpp),
            edges("3>1 5>2"));
}

TEST(CFlow, OldCParsesWhateverTheFileIsCalled) {
  const std::string source = R"(int add(a, new) int a; int new; {
    return a + new;
  })";
  EXPECT_EQ(edges_of(View::dfg, source, 0, kCpp), edges("in>2"));
}

TEST(CFlow, CloneTypesIgnoreLayoutCommentsAndNames) {
  const auto signature = [](const char* source) { return parse_fragment(source, kC).signature; };
  const CloneSignature first = signature("int f(int n) { return n + 1; }");
  EXPECT_EQ(classify_clone(first, signature("\xef\xbb\xbfint f(int n)\r\n{ /* a */ return n+1;}")),
            CloneType::t1);
  EXPECT_EQ(classify_clone(first, signature("int g(int k) { return k + 7; }")), CloneType::t2);
}

TEST(CFlow, ProseIsUnparsableAndDeepNestingIsOversized) {
  EXPECT_EQ(parse_fragment("This is no code, is it?", kC).status, ParseStatus::unparsable);
  EXPECT_EQ(parse_fragment("void f()" + std::string(300, '{') + std::string(300, '}'), kC).status,
            ParseStatus::oversized);
}

TEST(CFlow, DamagedSourceNeverGivesAnEdgeOutOfRange) {
  const std::string whole = R"(template <class T> struct S { S(int a) : b(a) {} int b; };
    int f(int *p, int n, ...) { int a[n], &r = n, (*g)(int) = 0; auto [x, y] = h();
      switch (n) { case 1: goto e; default: cin >> a[1] >> *(p + 1); }
#if A
      for (auto q : a) try { this->b = ({ n++; }); throw [&](int z) { return z; }; } catch (...) {}
#endif
      e: do scanf("%d", &p->v.w); while (n ? p[0]++ : (int) *p); return f(p, n); })";
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    std::string source = whole;
    for (int cut = 0; cut < 3; ++cut) source.erase(random.below(source.size()), random.below(12));
    for (const Graph& graph : parse_fragment(source, round % 2 == 0 ? kC : kCpp).views) {
      for (const auto [from, to] : graph.edges) ASSERT_LT(std::max(from, to), graph.nodes.size());
    }
  }
}

}  // namespace
}  // namespace magnet
