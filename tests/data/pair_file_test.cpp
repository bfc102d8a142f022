#include "data/sources/pair_file.h"

#include "base/random.h"
#include "data/source_fixture.h"
#include "data/sources/text.h"

namespace magnet {
namespace {

class PairFileTest : public testing::Test {
 protected:
  PairFileTest() {
    for (const char* id : {"1", "2", "3", "x y", "p,\"q\"", "#4"}) fragments.add({id, "", {}});
  }

  // Each as "ID|ID|LABEL", and "|TYPE" if the file gives one.
  Strings read(std::string_view content, bool skip_unknown = false) const {
    Strings rows;
    const auto id = [&](uint32_t n) { return n == kUnknownFragment ? "?" : fragments[n].id; };
    read_pair_file(
        {folder.write("pairs.csv", content)}, fragments, skip_unknown, [&](const SourcePair& pair) {
          rows.push_back(fmt::format("{}|{}|{:d}", id(pair.a), id(pair.b), pair.clone));
          if (pair.type == CloneType::none) return;
          rows.back() += fmt::format("|{}", kCloneTypeNames.at(static_cast<size_t>(pair.type)));
        });
    return rows;
  }

  testing::AssertionResult refuses(std::string_view content, std::string_view message) const {
    return is_refused([&] { read(content); }, message);
  }

  TemporaryFolder folder;
  FragmentTable fragments;
};

TEST_F(PairFileTest, EveryWayOfSavingGivesTheSamePairs) {
  for (const char* content : {
           "1,2,1\n2,3,0\n",
           "1\t2\t1\n2\t3\t-1",
           "1;2;TRUE\r\n2;3;FALSE\r\n",
           "1,2,1\r2,3,0\r",
           "  1   2  yes \n2\t3 no\n",
           "'a','b','label'\n'1','2','1'\n'2','3',0\n",
           "a,b,label,type\n1,2,1,NaN\n2,3,0,NaN\n",
           "a,b,label,type\n1,2,1,NULL\n2,3,0,NULL\n",
           "1|2|T\n2|3|F\n",
           "1, 2, 1.0\n2, 3, 0.0\n",
           "1;2;1,00\n2;3;0,00\n",
           "1,2,1,\n2,3,0,\n",
           "1.0,2.0,1\n2.0,3.0,0\n",
           "1,2\xC2\xA0,1\n2,3,0\n",
           "\xEF\xBB\xBF\"a\",\"b\",\"label\"\n\"1\",\"2\",\"1\"\n\"2\",\"3\",\"0\"\n",
           "\n\na,b,label\n\n1,2,1\n,,\n \n2,3,0\n\n",
           ",,\n1,2,1\n2,3,0\n",
           "Label,B,A\n1,2,1\n0,3,2\n",
           ",a,b,label,note\n0,1,2,1,\"two\nlines\"\n1,2,3,0,\n",
           "first,second,same\n1,2,1\n2,3,0\n",
           "Pairs of the second study,,\n\na,b,label\n1,2,1\n2,3,0\n",
           "Pairs of the second study\na b label\n1 2 1\n2 3 0\n",
           "sep=;\na;b;label\n1;2;1\n2;3;0\n",
           "# exported, checked, sorted\n1,2,1\n# more\n2,3,0\n",
           "# a b label\n1 2 1\n2 3 0\n",
           "a,b,label\n1,2,1\na,b,label\n2,3,0\n",
           "a,b,label\n1,2,1\n\uFEFFa,b,label\n2,3,0\n",
           "./code/1.txt\t.\\code\\2.TXT\t1\n2.java\tC:\\x\\3.java\t-1\n",
       }) {
    EXPECT_EQ(read(content), (Strings{"1|2|1", "2|3|0"})) << content;
  }
}

TEST_F(PairFileTest, IdsMayHoldSpacesSeparatorsAndQuotes) {
  EXPECT_EQ(read("x y,\"p,\"\"q\"\"\",1\n#4,1,0\n"), (Strings{"x y|p,\"q\"|1", "#4|1|0"}));
}

TEST_F(PairFileTest, ATypeColumnIsKeptForClonesOnly) {
  EXPECT_EQ(read("a,b,label,type\n1,2,1,Type-1\n1,2,1,vst3\n1,2,1,WT3/4\n1,2,1,2.0\n"
                 "1,2,1,T3\n1,2,1,\n1,2,0,T1\n"),
            (Strings{"1|2|1|T1", "1|2|1|VST3", "1|2|1|T4", "1|2|1|T2", "1|2|1", "1|2|1", "1|2|0"}));
  EXPECT_EQ(read("1 2 1 MT3\n"), Strings{"1|2|1|MT3"});
}

TEST_F(PairFileTest, BigCloneBenchTypesAreBandedByTheSmallerSimilarity) {
  EXPECT_EQ(read("a;b;label;syntactic_type;similarity_line;similarity_token\n"
                 "1;2;1;1;1;1\n1;2;1;2;1;1\n1;2;1;3;1;1\n1;2;1;3;0.9;1\n1;2;1;3;0,95;0,7\n"
                 "1;2;1;3;0.5;0.8\n1;2;1;3;0.9;0.49\n"),
            (Strings{"1|2|1|T1", "1|2|1|T2", "1|2|1|T2", "1|2|1|VST3", "1|2|1|ST3", "1|2|1|MT3",
                     "1|2|1|T4"}));
}

TEST_F(PairFileTest, FaultsAreNamedWithFileAndLine) {
  EXPECT_TRUE(refuses("a,b,label\n\n1,9,1\n", "pairs.csv:3: no fragment has the id \"9\""));
  EXPECT_TRUE(refuses("1,2.5,1\n", "pairs.csv:1: no fragment has the id \"2.5\""));
  EXPECT_TRUE(refuses("1,2,maybe\n", "pairs.csv:1: \"maybe\" is not a label"));
  EXPECT_TRUE(refuses("1,2,1\n1,2,0.5\n", "pairs.csv:2: \"0.5\" is not a label"));
  EXPECT_TRUE(refuses("1,2,1\n1,2,\n", "pairs.csv:2: \"\" is not a label"));
  EXPECT_TRUE(refuses("1,2\n1,2,1\n", "pairs.csv:1: expected the columns a, b, label"));
  EXPECT_TRUE(refuses("1,2,1\n\"1,2,1\n1,2,1\n", "pairs.csv:2: a quote is never closed"));
  EXPECT_TRUE(refuses("1,2,1,T9\n", "pairs.csv:1: \"T9\" is not a clone type"));
  EXPECT_TRUE(refuses("a,b,label,label\n1,2,1,0\n", "pairs.csv:1: two columns are named"));
  EXPECT_TRUE(refuses(std::string_view("\xFF\xFE"
                                       "1\0,\0",
                                       6),
                      "save it as UTF-8"));
}

TEST_F(PairFileTest, ARowMayNotBeWiderThanItsHeader) {
  EXPECT_TRUE(refuses("a,b,label\n1,2,1\n1,3,0,2,3,1\n",
                      "pairs.csv:3: the row has 6 fields and the header 3"));
  EXPECT_EQ(read("a,b,label\n1,2,1,,\n"), Strings{"1|2|1"});
}

TEST_F(PairFileTest, RowsAboveAHeaderAreNeverTakenForATitle) {
  EXPECT_TRUE(refuses("1,2,1\na,b,label\n2,3,0\n", "pairs.csv:2:"));
  EXPECT_TRUE(refuses("1 2 true\na b label\n2 3 false\n", "pairs.csv:2:"));
}

TEST_F(PairFileTest, AMessageEscapesTerminalCodes) {
  EXPECT_TRUE(refuses("1,\x1b[2J,1\n", R"("\x1b[2J")"));
}

TEST_F(PairFileTest, UnknownIdsArePassedOnWhenAsked) {
  EXPECT_EQ(read("8,9,1\n1,9,0\n", true), (Strings{"?|?|1", "1|?|0"}));
}

TEST_F(PairFileTest, MangledFilesAreReadOrRefused) {
  constexpr std::string_view kBytes = "\",; \t|\r\n#.1a\xC2\xA0\\/";
  Random random(1);
  int accepted = 0;
  constexpr int kTrials = 1000;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::string content = "a,b,label,type\n1,\"2\",1,T1\n2,3,0,\n";
    content.erase(0, random.below(2) * (content.find('\n') + 1));
    for (uint64_t edits = random.below(4); edits-- > 0;) {
      content.replace(random.below(content.size() + 1), random.below(5), 1,
                      kBytes[random.below(kBytes.size())]);
    }
    if (!refuses(content, "pairs.csv:")) {
      EXPECT_LE(read(content).size(), 3U) << content;
      ++accepted;
    }
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, kTrials);
}

TEST(NaturalOrder, ComparesNumbersByValueAndTellsAllNamesApart) {
  const Strings ascending = {"", "a", "a2", "a02", "a10", "a10b", "b", "1", "2", "2x", "10"};
  for (size_t i = 0; i < ascending.size(); ++i) {
    for (size_t j = 0; j < ascending.size(); ++j) {
      EXPECT_EQ(natural_less(ascending[i], ascending[j]), i < j) << i << ' ' << j;
    }
  }
}

}  // namespace
}  // namespace magnet
