// Graphs worked out from the Java Language Specification.

#include "graphs/edge_lists.h"

namespace magnet {
namespace {

TEST(Flow, BranchesJoinAndOnlyTheLatestWritesArrive) {
  const std::string source = R"(int sign(int n) {
    int s = 9;
    if (n < 0)
      s = -1;
    else if (n > 0)
      s = 1;
    else
      s = 0;
    return s; })";
  EXPECT_EQ(cfg(source), edges("in>2 2>3 3>4 3>5 5>6 5>8 4>9 6>9 8>9 9>out"));
  EXPECT_EQ(dfg(source), edges("in>3 in>5 4>9 6>9 8>9"));
}

TEST(Flow, RecordPatternsMayBeQualifiedAndTheirVariablesFinal) {
  const std::string source = R"(double f(Object o, Shape unit) {
    if (o instanceof Pair<A, B>(geo.Shape.Dot(final int x), var y) && unit.near(0))
      return x;
    switch (o) {
      case Shape.Circle(var r) when unit.holds(r):
        return r;
      case final Shape.Square s:
        return s.side();
      default:
        return 0;
    } })";
  EXPECT_EQ(cfg(source),
            edges("in>2 2>3 2>4 3>out 4>5 4>7 4>10 5>6 5>7 5>10 6>out 7>8 8>out 10>out"));
  EXPECT_EQ(dfg(source), edges("in>2 in>4 in>5 2>3 4>5 4>7 5>6 7>8"));
}

TEST(Flow, AQualifiedThisNamesTheOuterField) {
  const std::string source = R"(class Outer { int n, m; class Inner { int n; void f() {
    n = 1;
    Outer.this.n = 2;
    Outer.this.m = 3;
    use(Inner.this.n);
    use(Outer.this.n);
    use(m); } } })";
  EXPECT_EQ(dfg(source), edges("2>5 3>6 4>7"));
}

TEST(Flow, VarargsMayHaveATypeAnnotation) {
  EXPECT_EQ(dfg("int f(String @a.NonNull ... all) {\n return all.length; }"), edges("in>2"));
}

TEST(Flow, APatternVariableOutlivesAnIfWhoseOtherBranchCannotComplete) {
  const auto reaches = [](const std::string& statement) {
    return dfg("void f(Object o) {\n" + statement + "\n use(s); }").contains("2>3");
  };
  const std::string unless = "if (!(o instanceof String s)) ";
  EXPECT_TRUE(reaches(unless + "while (true) wait();"));
  EXPECT_TRUE(reaches(unless + "try { return; } catch (E e) { throw e; }"));
  EXPECT_TRUE(reaches(unless + "try { a(); } finally { return; }"));
  EXPECT_TRUE(reaches(unless + "switch (k) { case 1: a(); default: return; }"));
  EXPECT_TRUE(reaches("if (o instanceof String s) a(); else if (b) return; else throw e;"));
  EXPECT_FALSE(reaches(unless + "while (true) break;"));
  EXPECT_FALSE(reaches(unless + "try { return; } catch (E e) { a(); }"));
  EXPECT_FALSE(reaches(unless + "switch (k) { case 1: break; default: return; }"));
  EXPECT_FALSE(reaches("if (o instanceof String s) a(); else if (b) a(); else throw e;"));
}

TEST(Flow, APatternVariableHidesAFieldInOneArmOfAConditional) {
  const auto reads_field = [](const std::string& value) {
    return dfg("Object f(Object o) {\n s = 1;\n return " + value + "; }").contains("2>3");
  };
  EXPECT_FALSE(reads_field("o instanceof String s ? s : 0"));
  EXPECT_TRUE(reads_field("o instanceof String s ? 0 : s"));
  EXPECT_TRUE(reads_field("!(o instanceof String s) ? s : 0"));
  EXPECT_FALSE(reads_field("!(o instanceof String s) ? 0 : s"));
}

TEST(Flow, ContinueInAForLoopRunsTheUpdate) {
  const std::string source = R"(void f(int n) {
    for (int i = 0; i < n; i++) {
      if (skip(i))
        continue;
      n -= 2;
    } })";
  EXPECT_EQ(cfg(source), edges("in>2i 2i>2 2>3 2>out 3>4 3>5 4>2u 5>2u 2u>2"));
  EXPECT_EQ(dfg(source), edges("in>2 in>5 5>2 5>5 2i>2 2i>3 2i>2u 2u>2 2u>3 2u>2u"));
}

TEST(Flow, DoWhileRunsItsBodyFirst) {
  const std::string source = R"(int f(int n) {
    do {
      n = next();
      if (odd())
        continue;
      n--;
    } while (n > 0);
    return n; })";
  EXPECT_EQ(cfg(source), edges("in>3 3>4 4>5 4>6 5>7 6>7 7>3 7>8 8>out"));
  EXPECT_EQ(dfg(source), edges("3>6 3>7 6>7 3>8 6>8"));
}

TEST(Flow, AnEndlessLoopIsLeftOnlyByAJump) {
  EXPECT_EQ(cfg(R"(void f() {
    while (true)
      if (done())
        break;
    for (;;); })"),
            edges("in>2 2>3 3>4 3>2 4>5 5>5"));
}

TEST(Flow, LabelledJumpsLeaveOrRepeatTheNamedStatement) {
  EXPECT_EQ(cfg(R"(void f(int[][] rows) {
    all: each: for (int[] row : rows) {
      while (more()) {
        if (a())
          continue all;
        if (b())
          break each;
        block: {
          if (c())
            break block;
          d();
        }
        break;
      }
      e();
    }
    g(); })"),
            edges("in>2 2>3 2>17 3>4 3>15 4>5 4>6 5>2 6>7 6>9 7>17 9>10 9>11 10>13 11>13 13>15 "
                  "15>2 17>out"));
}

TEST(Flow, CasesFallThroughAndAMissingDefaultSkipsTheSwitch) {
  const std::string source = R"(int f(int k, int v) {
    switch (k) {
      case 1: case 2:
        v = 1;
      case 3:
        v += 2;
        break;
      case 4:
        return 0;
    }
    return v; })";
  EXPECT_EQ(cfg(source), edges("in>2 2>4 2>6 2>9 2>11 4>6 6>7 7>11 9>out 11>out"));
  EXPECT_EQ(dfg(source), edges("in>2 in>6 in>11 4>6 6>11"));
}

TEST(Flow, ADefaultMayStandAnywhereAndContinuePassesTheSwitch) {
  EXPECT_EQ(cfg(R"(void f() {
    while (more()) {
      switch (k()) {
        default:
          a();
        case 1:
          continue;
        case 2:
          b();
      };
      c();
    } })"),
            edges("in>2 2>3 2>out 3>5 3>7 3>9 5>7 7>2 9>11 11>2"));
}

TEST(Flow, RulesDoNotFallThrough) {
  EXPECT_EQ(cfg(R"(void f(int k) {
    switch (k) {
      case 1, 2 -> a();
      case 3 -> { b(); }
      case 4 -> throw error();
    }
    c(); })"),
            edges("in>2 2>3 2>4 2>5 2>7 3>7 4>7 5>out 7>out"));
}

TEST(Flow, ASwitchExpressionYieldsToTheStatementThatHoldsIt) {
  const std::string source = R"(int f(Day d, int base) {
    int n = base + switch (d) {
      case MON -> 1;
      case TUE -> {
        while (more())
          yield base;
        yield 3;
      }
    };
    return n; })";
  EXPECT_EQ(cfg(source), edges("in>2S 2S>3 2S>5 5>6 5>7 3>2 6>2 7>2 2>10 10>out"));
  EXPECT_EQ(dfg(source), edges("in>2S in>2 in>6 3>2 6>2 7>2 2>10"));
}

TEST(Flow, ASwitchExpressionInAConditionalOperandMayBeSkipped) {
  EXPECT_EQ(cfg(R"(int f(int k) {
    return k < 0 ? 0 : switch (k) {
      default:
        yield 1;
    }; })"),
            edges("in>2S in>2 2S>4 4>2 2>out"));
}

TEST(Flow, AFailedGuardTriesTheLaterCases) {
  const std::string source = R"(void f(Object o) {
    switch (o) {
      case String s when s.isEmpty() ->
        a(s);
      case Point(int x, var y) ->
        b(y);
      case Object s ->
        c(s);
    } })";
  EXPECT_EQ(cfg(source), edges("in>2 2>3 2>5 2>7 3>4 3>5 3>7 5>6 7>8 4>out 6>out 8>out"));
  EXPECT_EQ(dfg(source), edges("in>2 2>3 2>5 2>7 3>4 5>6 7>8"));
}

TEST(Flow, HandlersSeeTheValuesFromBeforeAndAfterEachStatement) {
  const std::string source = R"(void f() {
    int v = 0;
    try {
      v = read();
      v = read();
    } catch (A | B e) {
      log(v);
    } catch (C e) {
      log(e);
    } })";
  EXPECT_EQ(cfg(source),
            edges("in>2 2>3 3>4 4>5 5>out 3>6 4>6 5>6 3>8 4>8 5>8 6>7 8>9 7>out 9>out"));
  EXPECT_EQ(dfg(source), edges("2>7 4>7 5>7 8>9"));
}

TEST(Flow, JumpsPassThroughFinally) {
  EXPECT_EQ(cfg(R"(void f() {
    while (more()) {
      try {
        if (a())
          break;
        continue;
      } finally {
        b();
      }
    }
    c(); })"),
            edges("in>2 2>3 2>11 3>4 4>5 4>6 3>8 4>8 5>8 6>8 8>2 8>11 8>out 11>out"));
}

TEST(Flow, AReturnRunsEveryEnclosingFinallyAndNothingAfterThem) {
  EXPECT_EQ(cfg(R"(void f() {
    if (a())
      try {
        try {
          return;
        } finally {
          b();
        }
      } finally {
        c();
      }
    d(); })"),
            edges("in>2 2>3 2>12 3>4 3>10 4>5 4>7 5>7 7>10 10>out 12>out"));
}

TEST(Flow, AFinallyThatJumpsDiscardsTheOtherWaysOut) {
  EXPECT_EQ(cfg(R"(void f() {
    while (more())
      try {
        return;
      } finally {
        continue;
      } })"),
            edges("in>2 2>3 2>out 3>4 3>6 4>6 6>2"));
}

TEST(Flow, AThrowGoesOnUntilAHandlerSurelyTakesIt) {
  EXPECT_EQ(cfg(R"(void f(RuntimeException unknown) {
    try {
      try {
        if (a())
          throw new Known();
        throw unknown;
      } catch (Known e) {
      }
    } catch (Other e) {
    } })"),
            edges("in>2 2>3 2>9 3>4 3>7 4>5 4>6 4>7 5>7 6>7 6>9 6>out 7>9 7>out 9>out"));
}

TEST(Flow, ResourcesAreInsideTheTryAndEndWithItsBody) {
  const std::string source = R"(void f(Lock held) {
    try (
        Reader r = open();
        held) {
      use(r);
    } catch (E e) {
      use(r);
    } })";
  EXPECT_EQ(cfg(source), edges("in>2 2>3 3>4 4>5 5>out 2>6 3>6 4>6 5>6 6>7 7>out"));
  EXPECT_EQ(dfg(source), edges("in>4 3>5"));
}

TEST(Flow, AnAssertionMayFailAndMayNotRun) {
  const std::string source = R"(void f(Object lock, int v) {
    synchronized (lock) {
      assert (v = g()) > 0;
      use(v);
    } })";
  EXPECT_EQ(cfg(source), edges("in>2 2>3 3>4 3>out 4>out"));
  EXPECT_EQ(dfg(source), edges("in>2 in>4 3>4"));
}

TEST(Flow, ALambdaMayRunAndItsReturnStaysInside) {
  const std::string source = R"(void f() {
    int limit = 3;
    each(item -> {
      if (item > limit)
        return;
      use(item);
    });
    use(item); })";
  EXPECT_EQ(cfg(source), edges("in>2 2>3 2>3L 3L>4 4>5 4>6 5>3 6>3 3>8 8>out"));
  EXPECT_EQ(dfg(source), edges("2>4 3L>4 3L>6"));
}

TEST(Flow, TheLambdasOfOneStatementAreAlternatives) {
  EXPECT_EQ(cfg(R"(void f() {
    items
      .map(a -> a + 1)
      .reduce((a, b) -> a * b); })"),
            edges("in>2 in>3L in>4L 3L>3 4L>4 3>2 4>2 2>out"));
}

TEST(Flow, AnAnonymousClassCapturesLocalsUnlessItShadowsThem) {
  const std::string source = R"(void f() {
    int seen = 1;
    int hidden = 2;
    int kept = 3;
    start(new Runnable() {
      int hidden;
      public void run() {
        use(seen);
        use(hidden);
        return;
      }
      int copy = kept;
    });
    done(); })";
  EXPECT_EQ(cfg(source), edges("in>2 2>3 3>4 4>5 5>14 14>out"));
  EXPECT_EQ(dfg(source), edges("2>5 4>5"));
  EXPECT_EQ(dfg(source, 1), edges("in>8"));
}

TEST(Flow, ALocalShadowsAFieldOnlyInItsScope) {
  EXPECT_EQ(dfg(R"(class A { int x; void f() {
    x = 1;
    { int x = 2;
      use(x);
      use(this.x); }
    use(x);
    A.x = 3;
    use(x);
    use(other.x, x()); } })"),
            edges("3>4 2>5 2>6 7>8"));
}

TEST(Flow, PatternVariablesAreInScopeWhereTheyMatched) {
  EXPECT_EQ(dfg(R"(void f(Object o) {
    s = field();
    if (o instanceof String s && s.isEmpty())
      use(s);
    else
      use(s);
    use(s);
    if (!(o instanceof Pair(var s, var t)))
      throw error(s);
    use(s); })"),
            edges("in>3 in>8 3>4 2>6 2>7 2>9 8>10"));
}

TEST(Flow, FieldsOfAnObjectAreKeptApart) {
  EXPECT_EQ(dfg(R"(void f(Point p) {
    p.x = 1;
    p.y = 2;
    p.x = 3;
    use(p.x);
    use(p);
    p = other();
    use(p.y); })"),
            edges("in>2 in>3 in>4 in>5 in>6 4>5 3>6 4>6 7>8"));
}

TEST(Flow, WritingAnElementKeepsTheOthers) {
  EXPECT_EQ(dfg(R"(void f() {
    int[] a = make();
    int i = 0;
    a[i++] = 1;
    a[i] = 2;
    a[0] += 3;
    use(a.length);
    a = make();
    use(a[0]); })"),
            edges("2>4 2>5 2>6 2>7 3>4 4>5 4>6 5>6 8>9"));
}

TEST(Flow, AStatementReadsItsOwnEarlierWrite) {
  EXPECT_EQ(dfg(R"(void f(int n, int m) {
    if ((n = read()) > 0 && n < 9)
      use(n);
    int a = 1, b = a;
    boolean c = ready() || (m = 1) > 0;
    use(m, b);
    --(m);
    use(m); })"),
            edges("2>3 4>6 in>6 5>6 in>7 5>7 7>8"));
}

TEST(Flow, ManyDefinitionsOfOneVariableStayApart) {
  std::string source = "void f(int x) {\n";
  Edges expected{"in>2"};
  for (int line = 2; line < 200; ++line) {
    source += "x++;\n";
    expected.insert(fmt::format("{}>{}", line, line + 1));
  }
  EXPECT_EQ(dfg(source + "use(x); }"), expected);
}

TEST(Flow, BasicBlocksMergeStraightRuns) {
  EXPECT_EQ(cfg(R"(void f() {
    a();
    b();
    while (more()) {
      c();
      d();
    }
    e();
    if (g())
      h(); })",
                {.basic_blocks = true}),
            edges("in>2 2>4 4>5 5>4 4>8 8>10 8>out 10>out"));
}

TEST(Calls, AreResolvedByClassNameAndArgumentCount) {
  EXPECT_EQ(calls(R"(class Base { void inherited() {} }
    class A extends Base {
      A() { this(1); }
      A(int n) {}
      void add(int n) {}
      void add(int n, int m) {}
      static void log(String format, Object... rest) {}
      void f(List<A> list, A other) {
        add(1);
        this.add(1, 2);
        list.add(1);
        other.add(1);
        A.log("", 1, 2);
        var made = new A();
        made.inherited();
        super.inherited();
        list.forEach(this::add);
        f(list, other);
      }
      class Inner { void g() { add(1); } } })"),
            edges("3>4 9>5 10>6 12>5 13>7 14>3 15>1 16>1 17>5 17>6 18>8 20>5"));
}

TEST(Calls, ClassesThatExtendEachOtherDoNotHang) {
  EXPECT_EQ(calls("class A extends B { void f() { g(); } } class B extends A {}"), Edges());
}

}  // namespace
}  // namespace magnet
