#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "graphs/definitions.h"
#include "graphs/lowered.h"

namespace magnet {
namespace {

std::string with_names_hidden(Language language, std::string_view source) {
  return *parse_source(source, {.language = language, .hide_names = true}, 1000)
              .text_with_names_hidden;
}

std::vector<std::string> tokens_of_all_views(const ParsedFragment& fragment) {
  std::vector<std::string> tokens;
  for (const Graph& graph : fragment.views) {
    for (const Node& node : graph.nodes) {
      tokens.push_back(fmt::format("{} {}", node.kind, fmt::join(node.tokens, " ")));
    }
  }
  return tokens;
}

TEST(HiddenNames, JavaKeepsTheMembersOfLibrariesAndItsLocals) {
  EXPECT_EQ(
      with_names_hidden(Language::java,
                        "int max(int[] nums, int length, int... size) { int best = "
                        "Math.max(nums.length, list.size()); return this.max(size, length); }"),
      "int f1(int[] p1, int p2, int... p3) { int best = "
      "Math.max(p1.length, list.size()); return this.f1(p3, p2); }");
}

TEST(HiddenNames, AConstructorTakesItsClassAndItsFieldsAlong) {
  EXPECT_EQ(with_names_hidden(Language::java,
                              "class Cache { int size; Cache(int size) { this.size = size; } "
                              "public static void main(String[] a) { new Cache(b.size()); } }"),
            "class f1 { int p1; f1(int p1) { this.p1 = p1; } "
            "public static void main(String[] p2) { new f1(b.size()); } }");
}

TEST(HiddenNames, CCoversPrototypesPointersAndOldStyleLists) {
  EXPECT_EQ(with_names_hidden(Language::c,
                              "int *walk(int);\nint *walk(int next) { return at->next + next; }\n"
                              "int old(n) int n; { return apply(walk, n); }\n"),
            "int *f1(int);\nint *f1(int p1) { return at->next + p1; }\n"
            "int f2(p2) int p2; { return apply(f1, p2); }\n");
}

TEST(HiddenNames, CppCoversScopesAndKeepsTheStandardLibrary) {
  EXPECT_EQ(with_names_hidden(Language::cpp,
                              "int A::min(vector<int>& size, int k = 0) {\n"
                              "  return std::min(size.size(), this->min(size, k)); }\n"),
            "int A::f1(vector<int>& p1, int p2 = 0) {\n"
            "  return std::min(p1.size(), this->f1(p1, p2)); }\n");
}

TEST(HiddenNames, PythonCoversKeywordsAndFormattedStringsAndKeepsImports) {
  EXPECT_EQ(
      with_names_hidden(Language::python,
                        "import math\nclass Tool:\n  def __init__(self, key): self.key = key\n"
                        "  def gcd(self, *rest, key=0):\n"
                        "    return math.gcd(self.gcd(key=key), min(rest, key=f'{key}'))"),
      "import math\nclass f1:\n  def __init__(self, p1): self.p1 = p1\n"
      "  def f2(self, *p2, p1=0):\n"
      "    return math.gcd(self.f2(p1=p1), min(p2, key=f'{p1}'))\n");
}

TEST(HiddenNames, ANeutralNameIsNeverOneThatStays) {
  EXPECT_EQ(with_names_hidden(Language::java, "int g(int p2) { int p1 = f1(); return p1 + p2; }"),
            "int f2(int p2) { int p1 = f1(); return p1 + p2; }");
}

TEST(HiddenNames, GraphsAreThoseOfCodeWithTheNeutralNamesAndTwinsAreNot) {
  const std::vector<std::pair<Language, std::string>> sources = {
      {Language::java, "int down(int n) { n--; return n > 0 ? down(n) : n; }"},
      {Language::c, "int down(int n) { n--; return n > 0 ? down(n) : n; }"},
      {Language::cpp, "struct A { int down(int& n) { n--; return n ? this->down(n) : n; } };"},
      {Language::python, "def down(n):\n  n -= 1\n  return down(n) if n else n\n"}};
  for (const auto& [language, source] : sources) {
    const Semantic semantic = language == Language::java ? Semantic::required : Semantic::none;
    GraphOptions options{.language = language, .semantic = semantic};
    const ParsedFragment original = parse_fragment(source, options);
    const ParsedFragment written = parse_fragment(with_names_hidden(language, source), options);
    options.hide_names = true;
    const ParsedFragment hidden = parse_fragment(source, options);
    EXPECT_EQ(tokens_of_all_views(hidden), tokens_of_all_views(written)) << source;
    EXPECT_NE(tokens_of_all_views(hidden), tokens_of_all_views(original)) << source;
    for (size_t view = 0; view < kViewNames.size(); ++view) {
      EXPECT_EQ(hidden.views[view].edges, original.views[view].edges) << source;
    }
    EXPECT_EQ(hidden.signature.exact_hash, original.signature.exact_hash) << source;
    EXPECT_EQ(find_definitions(source, options).found.at(0).name, "down");
  }
}

}  // namespace
}  // namespace magnet
