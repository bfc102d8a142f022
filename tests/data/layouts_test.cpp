#include <algorithm>

#include "data/source_fixture.h"

namespace magnet {
namespace {

using Layouts = SourceFixture;

std::string labelled_line(size_t index, std::string_view label, std::string_view code) {
  return fmt::format("{{\"label\": {:?}, \"index\": \"{}\", \"code\": {:?}}}\n", label, index,
                     code);
}

TEST_F(Layouts, PlainTakesTheSplitsThatArePresentAndComputesMissingTypes) {
  write_fragments(3);
  write("fragments/copy.of.0.java", "// a copy\n" + java_method(0));
  write("fragments/._0.java", "litter");
  write("fragments/notes.md", "not code");
  write("test.csv", "a,b,label,type\n0,copy.of.0,1,\n0,1,1,\n0,2,1,MT3\n1,2,0,\n");
  run();
  EXPECT_EQ(pairs_of("test"), (Strings{"0 copy.of.0 T1", "0 1 T2", "0 2 MT3", "1 2 no"}));
  const Dataset data(options.out);
  EXPECT_EQ(data.fragment_count(), 4U);
  EXPECT_EQ(data.splits().size(), 1U);
  EXPECT_EQ(data.split("test").types, (std::array<uint64_t, 6>{1, 1, 0, 0, 1, 0}));
}

TEST_F(Layouts, PairsOptionAddsAndReplacesSplits) {
  write_fragments(3);
  write("train.csv", "0,1,1\n");
  write("test.csv", "a broken file that is never read\n");
  options.splits.pair_files = {{"test", write("new.csv", "1,2,0\n")},
                               {"hard", write("hard.csv", "0,2,1\n")}};
  run();
  EXPECT_EQ(pairs_of("train"), Strings{"0 1 T2"});
  EXPECT_EQ(pairs_of("test"), Strings{"1 2 no"});
  EXPECT_EQ(pairs_of("hard"), Strings{"0 2 T2"});
}

TEST_F(Layouts, AFolderOfSnippetsTakesItsPairsFromAnywhere) {
  write("4_1#11#74.java", java_method(1));
  write("4_2#8#29.java", java_method(2));
  options.splits.pair_files = {
      {"test",
       folder.write("truth.csv", "Truth,fileA,fileB,lang\nF,4_1#11#74.java,4_2#8#29.java,Java\n")}};
  run();
  EXPECT_EQ(pairs_of("test"), Strings{"4_1#11#74 4_2#8#29 no"});
}

TEST_F(Layouts, FoldersBesideAPairFileAreNotTakenForClasses) {
  write_classes(2, 2);
  write("train.csv", "1/0,2/3,1\n");
  run();
  EXPECT_EQ(pairs_of("train"), Strings{"1/0 2/3 T2"});
}

TEST_F(Layouts, JsonLinesMayEndInAnyWay) {
  for (const char* end : {"\n", "\r\n", "\r"}) {
    const std::string lines =
        fmt::format(R"({{"idx": 1, "func": "{1}"}}{0}{0}{{"idx": 2, "func": "{2}"}}{0})", end,
                    java_method(1), java_method(2));
    write("data.jsonl", lines);
    write("test.txt", "1 2 1\n");
    run();
    EXPECT_EQ(pairs_of("test"), Strings{"1 2 T2"});
    write("data.jsonl", lines + "{");
    EXPECT_TRUE(run_is_refused("data.jsonl:4: "));
  }
}

TEST_F(Layouts, AnIdThatWouldBreakATableIsRefused) {
  write("fragments/a\tb.java", java_method(1));
  EXPECT_TRUE(run_is_refused(R"(the id "a\tb" holds a tab or a line break)"));
  write("data.jsonl", R"({"idx": "a\nb", "func": "void f() {}"})");
  EXPECT_TRUE(run_is_refused(R"(the id "a\nb" holds a tab or a line break)"));
}

TEST_F(Layouts, AmbiguousFilesAreRefused) {
  write_fragments(2);
  write("valid.csv", "0,1,1\n");
  const auto second_list = write("dev.tsv", "0,1,0\n");
  EXPECT_TRUE(run_is_refused("are both the split valid"));
  std::filesystem::remove(second_list);
  write("fragments/1.txt", java_method(5));
  EXPECT_TRUE(run_is_refused("have the same id, \"1\""));
}

TEST_F(Layouts, CodeXGlueReadsLinesAndTabbedPairs) {
  write("data.jsonl", fmt::format("\xEF\xBB\xBF{{\"func\": {:?}, \"idx\": \"10\"}}\r\n\r\n"
                                  "{{\"idx\": 20, \"func\": {:?}}}",
                                  java_method(1), java_method(2)));
  write("train.txt", "10\t20\t1\n");
  write("valid.txt", "20\t10\t0\n");
  run();
  EXPECT_EQ(pairs_of("train"), Strings{"10 20 T2"});
  EXPECT_EQ(pairs_of("valid"), Strings{"20 10 no"});
}

TEST_F(Layouts, ABadJsonLineIsNamed) {
  for (const auto& [line, message] : std::vector<std::pair<std::string, std::string>>{
           {R"({"func": "void g() {)", "data.jsonl:2: each line must be one JSON object"},
           {R"({"idx": "2"})", "data.jsonl:2: expected an object with the key \"func\""},
           {R"([1, 2])", "data.jsonl:2: expected an object"},
           {R"({"func": null, "idx": "2"})", "data.jsonl:2: the code must be a string"},
           {R"({"func": "void g() {}", "idx": ""})", "data.jsonl:2: an id or a label must be"},
           {R"({"func": "void g() {}", "idx": 1})", "data.jsonl:2: an earlier line has the id"}}) {
    write("data.jsonl", "{\"func\": \"void f() {}\", \"idx\": \"1\"}\n" + line);
    EXPECT_TRUE(run_is_refused(message));
  }
}

TEST_F(Layouts, LabelledLinesArePairedWithinTheirFile) {
  write("train.jsonl", labelled_line(0, "1", java_method(0)) +
                           labelled_line(1, "2", java_method(1)) +
                           labelled_line(2, "1", java_method(2)));
  write("test.jsonl",
        labelled_line(3, "3", java_method(3)) + labelled_line(4, "3", java_method(4)));
  run();
  EXPECT_EQ(pairs_of("train"), (Strings{"0 2 T2", "0 1 no", "2 1 no"}));
  EXPECT_EQ(pairs_of("test"), Strings{"3 4 T2"});
}

TEST_F(Layouts, FaAstReadsPathsWithEitherSlash) {
  write("bigclonebenchdata/7.txt", java_method(7));
  write("bigclonebenchdata/8.txt", java_method(8));
  write("traindata.txt", "./bigclonebenchdata/7.txt\t./bigclonebenchdata/8.txt\t1\n");
  write("devdata.txt", ".\\bigclonebenchdata\\8.txt\t.\\bigclonebenchdata\\7.txt\t-1\r\n");
  run();
  EXPECT_EQ(pairs_of("train"), Strings{"7 8 T2"});
  EXPECT_EQ(pairs_of("valid"), Strings{"8 7 no"});
}

TEST_F(Layouts, ClassFoldersMayRepeatFileNamesAndHoldNotesAndTheOutput) {
  write("sort/Main.java", java_method(0));
  write("sort/deep/Main.java", java_method(1));
  write("sort/README.txt", "Programs that sort.");
  write("sum/Main.java", java_method(2));
  options.splits.by = SplitBy::given;
  options.out = options.source / "data";
  for (int time = 0; time < 2; ++time) {
    run();
    EXPECT_EQ(pairs_of("all"), (Strings{"sort/Main sort/deep/Main T2", "sort/Main sum/Main no",
                                        "sort/deep/Main sum/Main no"}));
  }
}

TEST_F(Layouts, FoldersNamedAsSplitsAreClassesOnlyOnRequest) {
  write("train/sort/A.java", java_method(0));
  write("test/sort/B.java", java_method(1));
  EXPECT_TRUE(run_is_refused("look like splits"));
  options.layout = "classes";
  run();
  EXPECT_EQ(Dataset(options.out).fragment_class(0), "test");
}

bool has_c_graphs(const std::filesystem::path& folder) {
  return std::ranges::count(Dataset(folder).strings(), "function_definition") > 0;
}

TEST_F(Layouts, CIsKnownByItsFileNames) {
  write("1/1.CPP", "int main() { return 0; }");
  write("2/2.c", "int main() { return 1; }");
  write("2/notes.txt", "Not code.");
  options.graphs.semantic = Semantic::none;
  options.splits.by = SplitBy::given;
  run();
  EXPECT_EQ(pairs_of("all"), Strings{"1/1 2/2 no"});
  EXPECT_TRUE(has_c_graphs(options.out));
}

TEST_F(Layouts, CIsKnownByItsContentUnlessCalledJava) {
  write("train.jsonl", labelled_line(0, "1", "int main() { int n; cin >> n; }") +
                           labelled_line(1, "1", "void main() { printf (\"a\"); }"));
  options.graphs.semantic = Semantic::none;
  run();
  EXPECT_TRUE(has_c_graphs(options.out));
  options.language = Language::java;
  run();
  EXPECT_FALSE(has_c_graphs(options.out));
}

TEST_F(Layouts, JavaThatCallsPrintfIsNotTakenForC) {
  write("train.jsonl", labelled_line(0, "1", "void f() { System.out.printf(\"a\"); }"));
  EXPECT_NO_THROW(run());
}

TEST_F(Layouts, AFolderWithoutCodeIsRefused) {
  EXPECT_TRUE(run_is_refused("is not a folder"));
  write("README.md", "");
  EXPECT_TRUE(run_is_refused("has none of the layouts"));
  write("data.jsonl", "");
  EXPECT_TRUE(run_is_refused("holds no code"));
  EXPECT_FALSE(std::filesystem::exists(options.out));
}

TEST_F(Layouts, BcbExportJoinsReferencesAndCodeRowByRow) {
  const std::string code =
      "FUNCTION_ONE,FUNCTION_TWO,LABEL\n"
      "\"String f() {\n\n  return \"\"a,b\"\";\n}\",\"void g() {\n}\",1\n";
  write("ref/MT3.csv",
        "FUNCTION_ID_ONE,FUNCTION_ID_TWO,FUNCTIONALITY_ID,SYNTACTIC_TYPE,"
        "SIMILARITY_LINE,SIMILARITY_TOKEN\n1,2,30,3,0.6,0.8\n");
  write("ref_neg/MT3.csv",
        "FUNCTION_ID_ONE,FUNCTIONALITY_ID_ONE,FUNCTION_ID_TWO,"
        "FUNCTIONALITY_ID_TWO\n1,30,3,41\n");
  write("raw/MT3.csv", code);
  write("raw_neg/MT3.csv", code);
  run();
  EXPECT_EQ(pairs_of("test"), (Strings{"1 2 MT3", "1 3 no"}));
  EXPECT_EQ(classes_of("test"), (std::set<std::string>{"30", "41"}));
  EXPECT_EQ(std::ranges::count(Dataset(options.out).strings(), "\"a,b\""), 1);
  write("raw/MT3.csv", "FUNCTION_ONE,FUNCTION_TWO,LABEL\n");
  EXPECT_TRUE(run_is_refused("raw/MT3.csv has no row for this pair"));
}

class BigCloneEval : public SourceFixture {
 protected:
  BigCloneEval() {
    write(
        "bcb_reduced/2/selected/A.java",
        "class A {\r\n  int one() {\r\n    return 1;\r\n  }\r\n  int two() { return 2; }\r\n}\r\n");
    write("bcb_reduced/3/default/A.java",
          "class A {\nint three() { return 3; }\nvoid four() {}\n}");
    write("FUNCTIONS.csv", functions);
    write("CLONES.csv",
          header + "1,2,2,tagged-tagged,3,0.75,0.95\n3,4,3,sample-tagged,3,0.1,0.2\n");
    write("FALSE_POSITIVES.csv", header + "1,4,2,sample-tagged,3,0.1,0.2\n");
  }

  std::string functions =
      "\"NAME\",\"TYPE\",\"STARTLINE\",\"ENDLINE\",\"ID\"\nA.java,selected,2,4,1\n"
      "A.java,selected,5,5,2\nA.java,default,2,2,3\nA.java,default,3,3,4\nZ.java,default,1,9,5\n";
  std::string header =
      "FUNCTION_ID_ONE,FUNCTION_ID_TWO,FUNCTIONALITY_ID,TYPE,SYNTACTIC_TYPE,SIMILARITY_LINE,"
      "SIMILARITY_TOKEN\n";
};

TEST_F(BigCloneEval, CutsTheNamedFunctionsByLineAndKeepsTheDatabasesTypes) {
  options.splits.by = SplitBy::given;
  run();
  EXPECT_EQ(pairs_of("all"), (Strings{"1 2 ST3", "3 4 T4", "1 4 no"}));
  const Dataset data(options.out);
  EXPECT_EQ(data.fragment_count(), 4U);
  EXPECT_EQ(data.token_hash(0), parse_fragment("int one() { return 1; }").signature.exact_hash);
  EXPECT_EQ(data.token_hash(2), parse_fragment("int three() { return 3; }").signature.exact_hash);
}

TEST_F(BigCloneEval, InternalClonesAreLeftOutUnlessAskedFor) {
  write("CLONES.csv", "INTERNAL," + header + "FALSE,1,2,2,x,1,1,1\nTRUE,3,4,3,x,2,1,1\n");
  options.splits.by = SplitBy::given;
  run();
  EXPECT_EQ(pairs_of("all"), (Strings{"1 2 T1", "1 4 no"}));
  EXPECT_EQ(Dataset(options.out).fragment_count(), 3U);
  options.include_internal = true;
  run();
  EXPECT_EQ(pairs_of("all"), (Strings{"1 2 T1", "3 4 T2", "1 4 no"}));
}

TEST_F(BigCloneEval, SplitsByFunctionality) {
  options.splits.classes = {{"train", "2"}, {"test", "3"}};
  run();
  EXPECT_EQ(pairs_of("train"), Strings{"1 2 ST3"});
  EXPECT_EQ(pairs_of("test"), Strings{"3 4 T4"});
}

TEST_F(BigCloneEval, AFunctionWithoutItsFileIsAnUnknownId) {
  write("FALSE_POSITIVES.csv", header + "1,5,2,sample-tagged,3,0.1,0.2\n");
  EXPECT_TRUE(run_is_refused("FALSE_POSITIVES.csv:2: no fragment has the id \"5\""));
}

TEST_F(BigCloneEval, ARangePastTheEndOfItsFileIsRefused) {
  write("bcb_reduced/3/default/A.java", "class A {}\n");
  EXPECT_TRUE(run_is_refused("A.java\" ends before line 2"));
}

TEST_F(BigCloneEval, TablesNeedTheirHeaders) {
  write("FUNCTIONS.csv", functions.substr(functions.find('\n') + 1));
  EXPECT_TRUE(run_is_refused("FUNCTIONS.csv needs a header with the columns ID, TYPE"));
}

}  // namespace
}  // namespace magnet
