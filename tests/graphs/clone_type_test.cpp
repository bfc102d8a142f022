#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "base/random.h"
#include "graphs/fragment.h"

namespace magnet {
namespace {

using Sequence = std::vector<uint32_t>;

CloneSignature signature(const std::string& source) {
  return parse_fragment(source).signature;
}

CloneType type_of(const std::string& a, const std::string& b) {
  return classify_clone(signature(a), signature(b));
}

// Twenty lines, of which `changed` differ from the original's in one token.
std::string variant(int changed) {
  std::string source = "void f() {";
  for (int line = 0; line < 18; ++line) source += line < changed ? "a = b - c;" : "a = b + c;";
  return source + "}";
}

double share_by_table(const Sequence& a, const Sequence& b) {
  std::vector<std::vector<int>> common(a.size() + 1, std::vector<int>(b.size() + 1));
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      common[i + 1][j + 1] =
          a[i] == b[j] ? common[i][j] + 1 : std::max(common[i][j + 1], common[i + 1][j]);
    }
  }
  return common.back().back() / static_cast<double>(std::max(a.size(), b.size()));
}

TEST(CloneType, LayoutAndCommentsLeaveType1) {
  EXPECT_EQ(type_of("int f(int a) { return a+1; }", "int f(int a)\r\n{ // next\r\nreturn a + 1;}"),
            CloneType::t1);
  EXPECT_EQ(type_of("Box() { a(); }", "Box ( ) { /* */ a ( ) ; }"), CloneType::t1);
}

TEST(CloneType, NamesAndLiteralsLeaveType2) {
  EXPECT_EQ(type_of("A f(A a) { return g(a, 1); }", "B h(C c) { return k(d, \"x y\"); }"),
            CloneType::t2);
  EXPECT_EQ(type_of("void f() { g(\"a b\"); }", "void f() { g(\"a  b\"); }"), CloneType::t2);
  const std::string long_text(300, 'a');
  EXPECT_EQ(type_of("g(\"" + long_text + "1\");", "g(\"" + long_text + "2\");"), CloneType::t2);
}

TEST(CloneType, EachBandStartsAtItsBound) {
  const std::vector<std::pair<int, CloneType>> expected = {
      {1, CloneType::vst3}, {2, CloneType::vst3}, {3, CloneType::st3}, {6, CloneType::st3},
      {7, CloneType::mt3},  {10, CloneType::mt3}, {11, CloneType::t4}};
  for (const auto& [changed, type] : expected) {
    EXPECT_EQ(type_of(variant(0), variant(changed)), type) << changed;
  }
}

TEST(CloneType, LinesFollowThePrettyPrinter) {
  const std::vector<std::string> lines = {"void f() {",
                                          "int[] a = {1, 2};",
                                          "for (int i = 0;",
                                          "i < 2; i++)",
                                          "g();",
                                          "if (b) {",
                                          "} else if (c)",
                                          "g();",
                                          "else g();",
                                          "do {",
                                          "} while (b);",
                                          "try {",
                                          "} catch (E e) {",
                                          "} finally {",
                                          "}",
                                          "}"};
  std::string source;
  for (const std::string& line : lines) source += line;
  EXPECT_EQ(signature(source).lines.size(), lines.size());
}

TEST(CloneType, AgreesWithATableDiffInEitherOrder) {
  Random random(1);
  const auto related = [&](Sequence& a, Sequence& b) {
    const uint64_t alphabet = 2 + random.below(40);
    const double noise = 0.6 * random.fraction();
    for (uint64_t left = 1 + random.below(260); left > 0; --left) {
      a.push_back(random.below(alphabet));
      if (random.fraction() > noise) b.push_back(a.back());
      if (random.fraction() < noise) b.push_back(random.below(alphabet));
    }
    b.push_back(alphabet);
  };
  std::set<CloneType> seen;
  for (int round = 0; round < 400; ++round) {
    CloneSignature a;
    CloneSignature b;
    related(a.tokens, b.tokens);
    related(a.lines, b.lines);
    const double share =
        std::min(share_by_table(a.tokens, b.tokens), share_by_table(a.lines, b.lines));
    const CloneType expected = share >= 0.9   ? CloneType::vst3
                               : share >= 0.7 ? CloneType::st3
                               : share >= 0.5 ? CloneType::mt3
                                              : CloneType::t4;
    ASSERT_EQ(classify_clone(a, b), expected) << round;
    ASSERT_EQ(classify_clone(b, a), expected) << round;
    seen.insert(expected);
  }
  EXPECT_EQ(seen.size(), 4);
}

}  // namespace
}  // namespace magnet
