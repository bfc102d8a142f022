#include "graphs/edge_lists.h"

namespace magnet {
namespace {

const GraphOptions kPython{.language = Language::python};

Edges python_cfg(const std::string& source, size_t function = 0) {
  return edges_of(View::cfg, source, function, kPython);
}

Edges python_dfg(const std::string& source, size_t function = 0) {
  return edges_of(View::dfg, source, function, kPython);
}

TEST(PythonFlow, BranchesAreAlternatives) {
  const char* source = R"(def f(a):
    x = 0
    if a > 1:
        x = 1
    elif a:
        return
    else:
        x = 2
    return x)";
  EXPECT_EQ(python_cfg(source), edges("in>2 2>3 3>4 3>5 4>9 5>6 5>8 6>out 8>9 9>out"));
  EXPECT_EQ(python_dfg(source), edges("in>3 in>5 4>9 8>9"));
}

TEST(PythonFlow, BreakSkipsTheElseOfItsLoop) {
  const char* source = R"(def f(a):
    while a:
        for x in a:
            if x:
                break
            continue
        else:
            break
        a = 1
    else:
        a = 2
    return a)";
  EXPECT_EQ(python_cfg(source),
            edges("in>2 2>3 2>11 3>4 3>8 4>5 4>6 5>9 6>3 8>12 9>2 11>12 12>out"));
}

TEST(PythonFlow, WhileTrueIsLeftOnlyByAJump) {
  EXPECT_EQ(python_cfg("while True:\n if a:\n  sys.exit()\n if b:\n  break\ng()"),
            edges("in>1 1>2 2>3 2>4 3>out 4>5 4>1 5>6 6>out"));
}

TEST(PythonFlow, ALoopsVariableKeepsItsOldValueOnlyPastTheLoop) {
  EXPECT_EQ(python_dfg(R"(def f():
    i = 0
    for i in g():
        use(i)
        i = 1
        use(i)
    return i)"),
            edges("3>4 5>6 2>7 3>7 5>7"));
}

TEST(PythonFlow, HandlersDoNotCoverElseButFinallyDoes) {
  const char* source = R"(def f():
    try:
        x = g()
    except KeyError as e:
        x = e
    else:
        return x
    finally:
        close()
    return x)";
  EXPECT_EQ(python_cfg(source), edges("in>2 2>3 2>4 3>4 3>7 4>5 4>9 5>9 7>9 9>10 9>out 10>out"));
  EXPECT_EQ(python_dfg(source), edges("3>7 4>5 3>10 5>10"));
}

TEST(PythonFlow, RaiseStopsAtAHandlerThatSurelyMatches) {
  const auto escapes = [](const char* handler) {
    return python_cfg(fmt::format("try:\n raise m.OddError(1)\n{}:\n pass", handler))
        .count("2>out");
  };
  EXPECT_EQ(escapes("except"), 0);
  EXPECT_EQ(escapes("except Exception"), 0);
  EXPECT_EQ(escapes("except (KeyError, m.OddError) as e"), 0);
  EXPECT_EQ(escapes("except KeyError"), 1);
}

TEST(PythonFlow, WithBindsItsTargetsAndSuppressSwallows) {
  EXPECT_EQ(python_dfg("with a() as f, b(f) as (g, h):\n use(f)\n use(h)"), edges("1>2 1>3"));
  EXPECT_EQ(python_dfg("x = 0\nwith lock:\n x = g()\nuse(x)"), edges("3>4"));
  EXPECT_EQ(python_dfg("x = 0\nwith suppress(E):\n x = g()\nuse(x)"), edges("1>4 3>4"));
}

TEST(PythonFlow, MatchTakesOneCaseAndAFailedGuardALaterOne) {
  const char* source = R"(def f(a, Point, x):
    match a:
        case Point(x=0, y=y) if y:
            r = y
        case [x, *_] | {"k": x}:
            r = x
        case _:
            r = x
    return r)";
  EXPECT_EQ(python_cfg(source), edges("in>2 2>3 2>5 2>7 3>4 3>5 3>7 4>9 5>6 6>9 7>8 8>9 9>out"));
  EXPECT_EQ(python_dfg(source), edges("in>2 in>3 in>8 2>3 2>5 2>7 3>4 5>6 4>9 6>9 8>9"));
  for (const char* pattern : {"m.RED", "x,", "x if x", "[x]", "None"}) {
    EXPECT_EQ(python_cfg(fmt::format("match a:\n case {}:\n  return\ng()", pattern)).count("1>4"),
              1);
  }
}

TEST(PythonFlow, AComprehensionIsALoopWithNamesOfItsOwn) {
  const char* source = R"(x = g()
ys = [
    (last := y)
    for x in x
    if x
    for y in x]
use(x, ys)
use(last))";
  EXPECT_EQ(python_cfg(source), edges("in>1 1>4 4>5 4>2 5>6 5>4 6>3 6>4 3>6 2>7 7>8 8>out"));
  EXPECT_EQ(python_dfg(source), edges("1>4 4>5 4>6 6>3 3>2 1>7 2>7 3>8"));
}

TEST(PythonFlow, ALambdaIsADetour) {
  const char* source = "k = 1\nz = 2\ng(\n lambda z:\n  z + k)\nuse(z)";
  EXPECT_EQ(python_cfg(source), edges("in>1 1>2 2>3 2>4 4>5 5>3 3>6 6>out"));
  EXPECT_EQ(python_dfg(source), edges("1>5 4>5 2>6"));
}

TEST(PythonFlow, AssignmentsOfEveryForm) {
  EXPECT_EQ(python_dfg("a, (b, *c) = d = g()\na, b = b, a\nc += d\nuse(a)\nuse(c)"),
            edges("1>2 1>3 2>4 3>5"));
  EXPECT_EQ(python_dfg("x = 1\nx: int\na and (x := 2)\nuse(x=0)\nuse(f'{x}')"), edges("1>5 3>5"));
  EXPECT_EQ(python_dfg("import os.path, a as b\nuse(os)\nuse(b)\nuse(a)"), edges("1>2 1>3"));
}

TEST(PythonFlow, AttributesAreApartAndContainersAreChangedInPlace) {
  EXPECT_EQ(python_dfg("p.x = 1\np.y = 2\np.x = 3\nuse(p.x)"), edges("3>4"));
  EXPECT_EQ(python_dfg("a = []\na[0] = 1\na.append(2)\nheappush(a, 3)\na.count(4)\nuse(a[0])"),
            edges("1>2 1>3 1>4 1>5 1>6 2>3 2>4 2>5 2>6 3>4 3>5 3>6 4>5 4>6"));
  EXPECT_EQ(python_dfg("import os\nos.remove(a)\nuse(os)"), edges("1>2 1>3"));
}

TEST(PythonFlow, ANestedFunctionSharesVariablesThroughItsCalls) {
  const char* source = R"(def outer():
    def bump():
        nonlocal total
        own = step
        total += own
    total = 0
    step = 1
    own = 2
    bump()
    return total)";
  EXPECT_EQ(python_dfg(source), edges("2>9 6>9 7>9 6>10 9>10"));
  EXPECT_EQ(python_dfg(source, 1), edges("in>4 in>5 4>5"));
  EXPECT_EQ(calls(source, kPython), edges("9>2"));
}

TEST(PythonFlow, GlobalsReachAFunctionThroughThoseThatCallIt) {
  const char* source = R"(def inner():
    global seen
    seen = n
def main():
    inner()
n = 1
main()
use(seen))";
  EXPECT_EQ(python_dfg(source), edges("4>7 6>7 7>8"));
}

TEST(PythonFlow, ADefEvaluatesItsDecoratorsAndDefaults) {
  const char* source = "size = 1\nn = 2\n@cache(size)\ndef f(a=n):\n return a";
  EXPECT_EQ(python_dfg(source), edges("1>4 2>4"));
}

TEST(PythonFlow, MethodsDoNotSeeTheNamesOfTheirClass) {
  const char* source = "x = 1\nclass A:\n x = 2\n y = x\n def f(self):\n  return x\nuse(x)";
  EXPECT_EQ(python_dfg(source), edges("3>4 1>5 1>7"));
}

TEST(PythonFlow, CallsAreLinkedByScopeAndClass) {
  EXPECT_EQ(calls(R"(def run(): pass
class Base:
    def __init__(self): pass
    def run(self): pass
class Child(Base):
    def go(self, other):
        run()
        self.run()
        other.run()
        Child()
        Base.run(self))",
                  kPython),
            edges("7>1 8>4 10>3 11>4"));
}

TEST(PythonFlow, AYieldGoesOnAndItsValueReachesTheCaller) {
  const char* source = "def g():\n yield 1\n yield 2\nfor x in g():\n pass";
  EXPECT_EQ(python_cfg(source, 1), edges("in>2 2>3 3>out"));
  const Graph dfg = parse_fragment(source, kPython).views[static_cast<size_t>(View::dfg)];
  Edges found;
  for (const auto [from, to] : dfg.edges) found.insert(name_of(dfg, from) + ">" + name_of(dfg, to));
  EXPECT_EQ(found, edges("1>4 2>4 3>4"));
}

}  // namespace
}  // namespace magnet
